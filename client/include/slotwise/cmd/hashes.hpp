// Commands on hashes. Each is named for the server's command, and its documentation applies.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <slotwise/arguments.hpp>
#include <slotwise/cmd/expiry.hpp>
#include <slotwise/cmd/strings.hpp>
#include <slotwise/command.hpp>
#include <slotwise/text_view.hpp>
#include <slotwise/time_span.hpp>

namespace slotwise {

/// What came of changing one field's expiry.
enum class field_change : std::int8_t {
  no_such_field = -2,
  had_no_expiry = -1,
  condition_not_met = 0,
  changed = 1,
  deleted = 2,  ///< The time had already passed.
};

template <>
struct decoder<field_change> {
  static bool decode(resp::view from, field_change& to);
};

namespace cmd {

command<std::optional<std::string>> hget(text_view key, const word& field);
command<std::vector<std::optional<std::string>>> hmget(text_view key, const word_list& fields);
command<std::map<std::string, std::string>> hget_all(text_view key);
command<std::vector<std::string>> hkeys(text_view key);
command<std::vector<std::string>> hvals(text_view key);
command<std::int64_t> hlen(text_view key);
command<std::int64_t> hstrlen(text_view key, const word& field);
command<bool> hexists(text_view key, const word& field);

/// Whether the field is new.
command<bool> hset(text_view key, const word& field, const word& value);
/// Stores field-value pairs, and tells how many fields are new.
command<std::int64_t> hset(text_view key, const pair_list& pairs);
/// Stores the value only if the field is absent, and tells whether it did.
command<bool> hset_nx(text_view key, const word& field, const word& value);

/// How many of the fields existed.
command<std::int64_t> hdel(text_view key, const word_list& fields);
/// Gives the values, and deletes the fields. From Valkey 9.1 and Redis 8.
command<std::vector<std::optional<std::string>>> hget_del(text_view key, const word_list& fields);

/// These give the new value.
command<std::int64_t> hincr_by(text_view key, const word& field, std::int64_t amount);
command<double> hincr_by_float(text_view key, const word& field, double amount);

/// A random field, or nothing if the key does not exist.
command<std::optional<std::string>> hrand_field(text_view key);
/// Up to `count` different fields; or, if it is negative, that many with repeats.
command<std::vector<std::string>> hrand_field(text_view key, std::int64_t count);
command<std::vector<std::pair<std::string, std::string>>> hrand_field_with_values(
    text_view key, std::int64_t count);

// The expiry of fields, from Valkey 9.0 and Redis 8. A list has an answer for each field.

command<std::vector<field_change>> hexpire(text_view key, const word_list& fields, time_span ttl,
                                           expire_if condition = expire_if::always);
command<std::vector<field_change>> hexpire_at(text_view key, const word_list& fields,
                                              system_time when,
                                              expire_if condition = expire_if::always);
command<std::vector<field_change>> hpersist(text_view key, const word_list& fields);
command<std::vector<time_to_live>> httl(text_view key, const word_list& fields);
command<std::vector<expiry_time>> hexpire_time(text_view key, const word_list& fields);

/// Gives the values, and changes the fields' expiry.
command<std::vector<std::optional<std::string>>> hget_ex(text_view key, const word_list& fields,
                                                         expiry change);
/// Stores all the pairs or none, and tells which. The options are about the fields, not the key.
command<bool> hset_ex(text_view key, const pair_list& pairs, const set_options& options);

}  // namespace cmd
}  // namespace slotwise
