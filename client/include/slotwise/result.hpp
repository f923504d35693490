// A value, or the error that stands in its place.
#pragma once

#include <concepts>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

#include <slotwise/error.hpp>

namespace slotwise {

/// Reads like std::expected, except that misuse is never undefined: `*`, `->` and value() throw
/// bad_result_access on an error, and error() throws std::bad_variant_access on a value.
template <class T>
class [[nodiscard]] result {
public:
  using value_type = T;

  /// Holds `T()`.
  result() = default;

  template <class U = T>
    requires(std::convertible_to<U, T> && !std::same_as<std::remove_cvref_t<U>, result> &&
             !std::same_as<std::remove_cvref_t<U>, slotwise::error>)
  result(U&& value) : state_(std::in_place_index<0>, std::forward<U>(value)) {}

  result(slotwise::error failure) noexcept : state_(std::in_place_index<1>, std::move(failure)) {}

  bool has_value() const noexcept { return state_.index() == 0; }
  /// Tests for success, not the value: a `result<bool>` that holds false is true. Use `r && *r`.
  explicit operator bool() const noexcept { return has_value(); }

  T& value() & { return checked(*this); }
  const T& value() const& { return checked(*this); }
  /// By value, so that `for (auto& x : *db.exec(...))` does not dangle.
  T value() && { return std::move(checked(*this)); }

  T& operator*() & { return value(); }
  const T& operator*() const& { return value(); }
  T operator*() && { return std::move(value()); }
  T* operator->() { return &value(); }
  const T* operator->() const { return &value(); }

  template <class U = T>
  T value_or(U&& fallback) const& {
    return has_value() ? value() : static_cast<T>(std::forward<U>(fallback));
  }
  template <class U = T>
  T value_or(U&& fallback) && {
    return has_value() ? std::move(value()) : static_cast<T>(std::forward<U>(fallback));
  }

  const slotwise::error& error() const& { return std::get<1>(state_); }
  /// By value, so that `const auto& why = db.exec(...).error()` does not dangle.
  slotwise::error error() const&& { return error(); }

private:
  template <class Self>
  static auto& checked(Self& self) {
    if (auto* held = std::get_if<0>(&self.state_)) return *held;
    throw bad_result_access(self.error());
  }

  std::variant<T, slotwise::error> state_;
};

/// Success, or an error. May be ignored: `db->set(key, value);` is a legitimate way to fill a
/// cache.
template <>
class result<void> {
public:
  using value_type = void;

  result() = default;
  result(slotwise::error failure) noexcept : failure_(std::move(failure)) {}

  bool has_value() const noexcept { return !failure_; }
  explicit operator bool() const noexcept { return has_value(); }

  void value() const {
    if (!has_value()) throw bad_result_access(error());
  }
  void operator*() const { value(); }

  const slotwise::error& error() const& {
    if (!failure_) throw std::bad_variant_access();
    return *failure_;
  }
  slotwise::error error() const&& { return error(); }

private:
  std::optional<slotwise::error> failure_;
};

}  // namespace slotwise
