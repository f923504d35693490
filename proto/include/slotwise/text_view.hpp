// The parameter type through which commands take a key or another name.
#pragma once

#include <concepts>
#include <string_view>
#include <type_traits>

namespace slotwise {

namespace detail {

template <class T>
concept text = std::convertible_to<const T&, std::string_view> && !std::is_null_pointer_v<T>;

}  // namespace detail

/// Any bytes, which it does not own. Made from whatever converts to a std::string_view, except `0`
/// and `nullptr`: that would take them for a null pointer, and read from it. Nor from
/// `{pointer, size}`, which among members or fields is a list of two.
class text_view {
public:
  /// Empty.
  constexpr text_view() noexcept {}  // Not `= default`: GCC 12 needs this in co_await.

  template <detail::text Text>
  constexpr text_view(const Text& text) : view_(text) {}

  constexpr operator std::string_view() const noexcept { return view_; }

private:
  std::string_view view_;
};

}  // namespace slotwise
