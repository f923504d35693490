// Commands on hashes. Each is named for the server's command, and its documentation applies.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/command.hpp>

namespace slotwise::cmd {

inline command<std::optional<std::string>> hget(std::string_view key, std::string_view field) {
  return detail::build<std::optional<std::string>, "HGET">(key, field);
}

template <detail::argument_range Fields>
command<std::vector<std::optional<std::string>>> hmget(std::string_view key, Fields&& fields) {
  return detail::build<std::vector<std::optional<std::string>>, "HMGET">(key, fields);
}

inline command<std::map<std::string, std::string>> hget_all(std::string_view key) {
  return detail::build<std::map<std::string, std::string>, "HGETALL">(key);
}

/// Whether the field is new.
inline command<bool> hset(std::string_view key, std::string_view field, std::string_view value) {
  return detail::build<bool, "HSET">(key, field, value);
}

/// Stores field-value pairs, and tells how many fields are new.
template <detail::argument_range Pairs>
command<std::int64_t> hset(std::string_view key, Pairs&& pairs) {
  return detail::build<std::int64_t, "HSET">(key, pairs);
}

/// Stores the value only if the field is absent, and tells whether it did.
inline command<bool> hset_nx(std::string_view key, std::string_view field, std::string_view value) {
  return detail::build<bool, "HSETNX">(key, field, value);
}

/// Whether the field existed.
inline command<bool> hdel(std::string_view key, std::string_view field) {
  return detail::build<bool, "HDEL">(key, field);
}

/// How many of the fields existed.
template <detail::argument_range Fields>
command<std::int64_t> hdel(std::string_view key, Fields&& fields) {
  return detail::build<std::int64_t, "HDEL">(key, fields);
}

inline command<bool> hexists(std::string_view key, std::string_view field) {
  return detail::build<bool, "HEXISTS">(key, field);
}

inline command<std::int64_t> hincr_by(std::string_view key, std::string_view field,
                                      std::int64_t amount) {
  return detail::build<std::int64_t, "HINCRBY">(key, field, amount);
}

inline command<double> hincr_by_float(std::string_view key, std::string_view field, double amount) {
  return detail::build<double, "HINCRBYFLOAT">(key, field, amount);
}

inline command<std::vector<std::string>> hkeys(std::string_view key) {
  return detail::build<std::vector<std::string>, "HKEYS">(key);
}

inline command<std::vector<std::string>> hvals(std::string_view key) {
  return detail::build<std::vector<std::string>, "HVALS">(key);
}

inline command<std::int64_t> hlen(std::string_view key) {
  return detail::build<std::int64_t, "HLEN">(key);
}

inline command<std::int64_t> hstrlen(std::string_view key, std::string_view field) {
  return detail::build<std::int64_t, "HSTRLEN">(key, field);
}

/// A random field, or nothing if the key does not exist.
inline command<std::optional<std::string>> hrand_field(std::string_view key) {
  return detail::build<std::optional<std::string>, "HRANDFIELD">(key);
}

}  // namespace slotwise::cmd
