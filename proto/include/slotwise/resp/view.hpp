// A parsed RESP value, read in place. For decoders, `type` and the accessors of `view` are
// interface. `token`, `describe`, the constructors that take a token, and all else in
// slotwise::resp and slotwise::proto are not, and may change in any release.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace slotwise::resp {

enum class type : std::uint8_t {
  null,
  status,  ///< A simple string, such as `OK`.
  string,  ///< A bulk string, or a verbatim one without its format prefix.
  error,
  integer,
  boolean,
  real,
  big_number,
  array,
  map,
  set,
  push,
};

/// The type with its article, for messages: "an integer".
std::string_view describe(type kind) noexcept;

/// One value of a message. A message is an array of these in depth-first order.
struct token {
  type kind = type::null;
  std::uint32_t size = 0;  ///< Bytes of text, or elements (two for each entry of a map).
  /// An integer's or boolean's value; where text starts in the message; or, for an aggregate, how
  /// many tokens follow before its next sibling.
  std::int64_t value = 0;

  bool is_aggregate() const noexcept { return kind >= type::array; }
};

/// A value inside a message. Valid while the message's bytes and its parser stay untouched.
class view {
public:
  class iterator {
  public:
    using value_type = view;
    using difference_type = std::ptrdiff_t;

    iterator() = default;
    iterator(const token* at, const char* message) noexcept : at_(at), message_(message) {}

    view operator*() const noexcept { return {at_, message_}; }
    iterator& operator++() noexcept {
      at_ = after(at_);
      return *this;
    }
    iterator operator++(int) noexcept {
      const iterator before = *this;
      ++*this;
      return before;
    }
    bool operator==(const iterator& other) const noexcept { return at_ == other.at_; }

  private:
    const token* at_ = nullptr;
    const char* message_ = nullptr;
  };

  view(const token* at, const char* message) noexcept : at_(at), message_(message) {}

  type kind() const noexcept { return at_->kind; }
  bool is_null() const noexcept { return kind() == type::null; }
  bool is_error() const noexcept { return kind() == type::error; }
  bool is_string() const noexcept { return kind() == type::string || kind() == type::status; }
  bool is_aggregate() const noexcept { return at_->is_aggregate(); }

  /// The bytes of a string, status, error, real or big number. Empty for other types.
  std::string_view text() const noexcept {
    if (is_aggregate() || at_->size == 0) return {};
    return {message_ + at_->value, at_->size};
  }

  /// An integer's value, or a boolean's as 0 or 1. Zero for other types.
  std::int64_t integer() const noexcept {
    return kind() == type::integer || kind() == type::boolean ? at_->value : 0;
  }

  /// An aggregate's elements; a map gives key, value, key, value. Other types have none.
  std::size_t size() const noexcept { return is_aggregate() ? at_->size : 0; }
  iterator begin() const noexcept { return {at_ + 1, message_}; }
  iterator end() const noexcept { return {after(at_), message_}; }

  /// The element at `index`, which must be below size(). Takes time in proportion to `index`.
  view operator[](std::size_t index) const noexcept {
    auto element = begin();
    for (; index > 0; --index) ++element;
    return *element;
  }

  /// The value under `key` in a map, or in the flat array that stands for one in RESP2.
  std::optional<view> find(std::string_view key) const noexcept {
    auto element = begin();
    for (std::size_t entries = size() / 2; entries > 0; --entries, ++element) {
      if ((*element++).text() == key) return *element;
    }
    return std::nullopt;
  }

  /// The text under `key`, or an empty view.
  std::string_view find_text(std::string_view key) const noexcept {
    const auto found = find(key);
    return found ? found->text() : std::string_view();
  }

private:
  static const token* after(const token* at) noexcept {
    return at + 1 + (at->is_aggregate() ? at->value : 0);
  }

  const token* at_;
  const char* message_;
};

}  // namespace slotwise::resp
