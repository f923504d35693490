// Turning replies into C++ values, the same way in RESP2 and RESP3.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include <slotwise/reply.hpp>
#include <slotwise/resp/view.hpp>
#include <slotwise/result.hpp>
#include <slotwise/text_view.hpp>

namespace slotwise {

namespace detail {

template <class T>
concept other_integer = std::integral<T> && !std::same_as<T, char>;

template <class T>
concept tuple_like = requires { std::tuple_size<T>::value; };

template <class T>
concept container =
    requires(T all, typename T::value_type one) { all.insert(all.end(), std::move(one)); };

template <class T>
inline constexpr bool is_pair = false;
template <class First, class Second>
inline constexpr bool is_pair<std::pair<First, Second>> = true;

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

/// A map's element without the const of its key.
template <class T>
struct assignable : std::type_identity<T> {};
template <class Key, class Value>
struct assignable<std::pair<const Key, Value>> : std::type_identity<std::pair<Key, Value>> {};

bool has_flat_pairs(resp::view from) noexcept;

}  // namespace detail

/// Specialise this to receive your own type from `command::as<T>()`:
///
///     static bool decode(resp::view from, T& to);
///
/// `to` starts as `T()`. Return false, or throw, if the reply does not fit; the call then fails
/// with `errc::unexpected_reply`. It runs on the client's loop, or for a hit of the near cache on
/// the caller's thread, and `from` is valid only meanwhile.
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

template <>
struct decoder<std::uint64_t> {
  static bool decode(resp::view from, std::uint64_t& to);
};

/// A number that is out of the type's range does not fit.
template <detail::other_integer T>
struct decoder<T> {
  static bool decode(resp::view from, T& to) {
    std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t> wide = 0;
    if (!decoder<decltype(wide)>::decode(from, wide) || !std::in_range<T>(wide)) return false;
    to = static_cast<T>(wide);
    return true;
  }
};

/// From a real, an integer, or a string that spells a number.
template <>
struct decoder<double> {
  static bool decode(resp::view from, double& to);
};

template <>
struct decoder<float> {
  static bool decode(resp::view from, float& to);
};

/// From a number of the duration's own units.
template <class Rep, class Period>
struct decoder<std::chrono::duration<Rep, Period>> {
  static bool decode(resp::view from, std::chrono::duration<Rep, Period>& to) {
    Rep count{};
    if (!decoder<Rep>::decode(from, count)) return false;
    to = std::chrono::duration<Rep, Period>(count);
    return true;
  }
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
    if constexpr (std::is_same_v<T, std::string>) {  // A GET's, and quicker made than assigned.
      if (from.is_string()) {
        to.emplace(from.text());
        return true;
      }
    }
    return from.is_null() || decoder<T>::decode(from, to.emplace());
  }
};

/// For decoders: reads an array of exactly as many elements as there are `parts`.
template <class... Parts>
bool decode_elements(resp::view from, Parts&... parts) {
  if (!from.is_aggregate() || from.size() != sizeof...(Parts)) return false;
  [[maybe_unused]] auto element = from.begin();
  return (decoder<Parts>::decode(*element++, parts) && ...);
}

/// For decoders: reads what a map, such as a hash, has under `name`. If it has nothing, that fits
/// only an optional.
template <class T>
bool decode_field(resp::view from, text_view name, T& to) {
  if (const auto found = from.find(name)) return decoder<T>::decode(*found, to);
  return from.is_aggregate() && detail::is_optional<T>;
}

/// A pair, a tuple or a std::array, from an array of that length.
template <detail::tuple_like T>
struct decoder<T> {
  static bool decode(resp::view from, T& to) {
    return std::apply([from](auto&... parts) { return decode_elements(from, parts...); }, to);
  }
};

/// Any container that has `insert`: a sequence, a set or a map, ordered or not. Null leaves it
/// empty. One of pairs, like a map, reads them whether they come nested or one after the other, in
/// which RESP2 and RESP3 differ. One of `char` or `std::byte` takes the bytes of a string.
template <detail::container T>
struct decoder<T> {
  static bool decode(resp::view from, T& to) {
    using element = typename detail::assignable<typename T::value_type>::type;
    if constexpr (std::same_as<element, char> || std::same_as<element, std::byte>) {
      const auto* const first = reinterpret_cast<const element*>(from.text().data());
      to.assign(first, first + from.text().size());
      return from.is_string();
    } else {
      const bool flat = detail::is_pair<element> && detail::has_flat_pairs(from);
      if (flat && from.size() % 2 != 0) return false;
      if constexpr (requires { to.reserve(1); }) to.reserve(flat ? from.size() / 2 : from.size());
      for (auto next = from.begin(); next != from.end();) {
        element value{};
        if (!read(next, flat, value)) return false;
        to.insert(to.end(), std::move(value));
      }
      return from.is_aggregate() || from.is_null();
    }
  }

private:
  template <class Element>
  static bool read(resp::view::iterator& next, [[maybe_unused]] bool flat, Element& to) {
    if constexpr (detail::is_pair<Element>) {
      if (flat) return read(next, false, to.first) && read(next, false, to.second);
    }
    return decoder<Element>::decode(*next++, to);
  }
};

namespace detail {

/// The error for a reply that does not fit. `reason` may be null.
error undecodable(resp::view from, const std::string& node, const char* reason);

/// For command::into: copies the reply to `buffer` and points `to` at it, or gives `to` an error.
void copy_into(result<std::optional<std::string_view>>& to, std::span<char> buffer, resp::view from,
               const std::string& node) noexcept;
void copy_into(result<std::optional<std::string_view>>& to, std::string* buffer, resp::view from,
               const std::string& node) noexcept;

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
