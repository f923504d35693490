// What a pop from one of several keys gives.
#pragma once

#include <string>

#include <slotwise/decode.hpp>

namespace slotwise {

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
