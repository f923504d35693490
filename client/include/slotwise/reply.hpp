// A reply of any shape, for commands that have no type of their own.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <slotwise/resp/view.hpp>
#include <slotwise/text_view.hpp>

namespace slotwise {

/// Owns its contents. An accessor for another type than the reply's gives zero or nothing. A
/// server's error is an `error`, not a reply, unless it is nested in an aggregate.
class reply {
public:
  using type = resp::type;

  /// Null.
  reply() = default;
  explicit reply(resp::view value);

  type kind() const noexcept { return kind_; }
  bool is_null() const noexcept { return kind_ == type::null; }

  /// The bytes of a string, status, error, real or big number.
  const std::string& text() const noexcept { return text_; }

  /// An integer's value, or a boolean's as 0 or 1.
  std::int64_t integer() const noexcept { return integer_; }

  /// An aggregate's elements. A map gives key, value, key, value, as it does in RESP2.
  const std::vector<reply>& elements() const noexcept { return elements_; }

  /// The value under `key` in a map or in the array that stands for one in RESP2, or null.
  const reply* find(text_view key) const noexcept;

  bool operator==(const reply&) const = default;

private:
  type kind_ = type::null;
  std::int64_t integer_ = 0;
  std::string text_;
  std::vector<reply> elements_;
};

}  // namespace slotwise
