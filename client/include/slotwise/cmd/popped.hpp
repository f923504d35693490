// What a pop from one of several keys gives, and how long a blocking command waits.
#pragma once

#include <chrono>
#include <string>

#include <slotwise/decode.hpp>

namespace slotwise {

/// A wait without a limit. As on the server it is zero, so a wait that you compute from a deadline
/// must be kept from reaching zero.
inline constexpr std::chrono::milliseconds wait_forever{0};

template <class T>
struct popped {
  std::string key;  ///< Where it came from.
  T value{};

  bool operator==(const popped&) const = default;
};

template <class T>
struct decoder<popped<T>> {
  static bool decode(resp::view from, popped<T>& to) {
    if constexpr (detail::is_pair<T>) {
      // BZPOPMIN gives a member and its score beside the key, not nested.
      if (from.size() == 3) return decode_elements(from, to.key, to.value.first, to.value.second);
    }
    return decode_elements(from, to.key, to.value);
  }
};

}  // namespace slotwise
