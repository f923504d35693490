// Turning replies into C++ values, the same way in RESP2 and RESP3.
#pragma once

#include <concepts>
#include <cstdint>
#include <exception>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <slotwise/reply.hpp>
#include <slotwise/resp/view.hpp>
#include <slotwise/result.hpp>

namespace slotwise {

/// Specialise this to receive your own type from `command::as<T>()`:
///
///     static bool decode(resp::view from, T& to);
///
/// `to` starts as `T()`. Return false, or throw, if the reply does not fit; the call then fails
/// with `errc::unexpected_reply`. It runs on the client's loop, and `from` is valid only meanwhile.
template <class T>
struct decoder;

template <>
struct decoder<reply> {
  static bool decode(resp::view from, reply& to) {
    to = reply(from);
    return true;
  }
};

template <>
struct decoder<std::string> {
  static bool decode(resp::view from, std::string& to) {
    if (!from.is_string() && from.kind() != resp::type::real &&
        from.kind() != resp::type::big_number) {
      return false;
    }
    to.assign(from.text());
    return true;
  }
};

/// From an integer, or a string that spells one.
template <>
struct decoder<std::int64_t> {
  static bool decode(resp::view from, std::int64_t& to);
};

/// From a real, an integer, or a string that spells a number.
template <>
struct decoder<double> {
  static bool decode(resp::view from, double& to);
};

/// True for a status such as OK and for a number other than zero; false for zero and null.
template <>
struct decoder<bool> {
  static bool decode(resp::view from, bool& to);
};

/// Empty for null.
template <class T>
struct decoder<std::optional<T>> {
  static bool decode(resp::view from, std::optional<T>& to) {
    return from.is_null() || decoder<T>::decode(from, to.emplace());
  }
};

template <class T>
struct decoder<std::vector<T>> {
  static bool decode(resp::view from, std::vector<T>& to) {
    to.reserve(from.size());
    for (const resp::view element : from) {
      T value{};
      if (!decoder<T>::decode(element, value)) return false;
      to.push_back(std::move(value));
    }
    return from.is_aggregate();
  }
};

template <class Key, class Value>
struct decoder<std::map<Key, Value>> {
  static bool decode(resp::view from, std::map<Key, Value>& to) {
    if (!from.is_aggregate() || from.size() % 2 != 0) return false;
    for (auto element = from.begin(); element != from.end();) {
      Key key{};
      if (!decoder<Key>::decode(*element++, key)) return false;
      if (!decoder<Value>::decode(*element++, to[std::move(key)])) return false;
    }
    return true;
  }
};

namespace detail {

/// The error for a reply that does not fit. `reason` may be null.
error undecodable(resp::view from, const std::string& node, const char* reason);

/// Decodes into `to`, which holds `T()`, or replaces it with an error.
template <class T>
void decode_into(result<T>& to, resp::view from, const std::string& node) noexcept {
  if constexpr (!std::is_void_v<T>) {
    try {
      if (!decoder<T>::decode(from, *to)) to = undecodable(from, node, nullptr);
    } catch (const std::exception& thrown) {
      to = undecodable(from, node, thrown.what());
    } catch (...) {
      to = undecodable(from, node, "the decoder threw");
    }
  }
}

}  // namespace detail
}  // namespace slotwise
