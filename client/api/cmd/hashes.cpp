// Writing the commands on hashes.
#include <slotwise/cmd/hashes.hpp>

#include "api/cmd/draft.hpp"

namespace slotwise {

bool decoder<field_change>::decode(resp::view from, field_change& to) {
  to = static_cast<field_change>(from.integer());
  return from.kind() == resp::type::integer && from.integer() >= -2 && from.integer() <= 2;
}

namespace cmd {

using detail::draft_of;

command<std::optional<std::string>> hget(text_view key, const word& field) {
  return draft_of<"HGET">(key, field);
}

command<std::vector<std::optional<std::string>>> hmget(text_view key, const word_list& fields) {
  return draft_of<"HMGET">(key, fields);
}

command<std::map<std::string, std::string>> hget_all(text_view key) {
  return draft_of<"HGETALL">(key);
}

command<std::vector<std::string>> hkeys(text_view key) { return draft_of<"HKEYS">(key); }

command<std::vector<std::string>> hvals(text_view key) { return draft_of<"HVALS">(key); }

command<std::int64_t> hlen(text_view key) { return draft_of<"HLEN">(key); }

command<std::int64_t> hstrlen(text_view key, const word& field) {
  return draft_of<"HSTRLEN">(key, field);
}

command<bool> hexists(text_view key, const word& field) { return draft_of<"HEXISTS">(key, field); }

command<bool> hset(text_view key, const word& field, const word& value) {
  return draft_of<"HSET">(key, field, value);
}

command<std::int64_t> hset(text_view key, const pair_list& pairs) {
  return draft_of<"HSET">(key, pairs);
}

command<bool> hset_nx(text_view key, const word& field, const word& value) {
  return draft_of<"HSETNX">(key, field, value);
}

command<std::int64_t> hdel(text_view key, const word_list& fields) {
  return draft_of<"HDEL">(key, fields);
}

command<std::vector<std::optional<std::string>>> hget_del(text_view key, const word_list& fields) {
  return draft_of<"HGETDEL">(key, "FIELDS").add_counted(fields);
}

command<std::int64_t> hincr_by(text_view key, const word& field, std::int64_t amount) {
  return draft_of<"HINCRBY">(key, field, amount);
}

command<double> hincr_by_float(text_view key, const word& field, double amount) {
  return draft_of<"HINCRBYFLOAT">(key, field, amount);
}

command<std::optional<std::string>> hrand_field(text_view key) {
  return draft_of<"HRANDFIELD">(key);
}

command<std::vector<std::string>> hrand_field(text_view key, std::int64_t count) {
  return draft_of<"HRANDFIELD">(key, count);
}

command<std::vector<std::pair<std::string, std::string>>> hrand_field_with_values(
    text_view key, std::int64_t count) {
  return draft_of<"HRANDFIELD">(key, count, "WITHVALUES");
}

command<std::vector<field_change>> hexpire(text_view key, const word_list& fields, time_span ttl,
                                           expire_if condition) {
  return draft_of<"HPEXPIRE">(key, ttl, condition, "FIELDS").add_counted(fields);
}

command<std::vector<field_change>> hexpire_at(text_view key, const word_list& fields,
                                              system_time when, expire_if condition) {
  return draft_of<"HPEXPIREAT">(key, when, condition, "FIELDS").add_counted(fields);
}

command<std::vector<field_change>> hpersist(text_view key, const word_list& fields) {
  return draft_of<"HPERSIST">(key, "FIELDS").add_counted(fields);
}

command<std::vector<time_to_live>> httl(text_view key, const word_list& fields) {
  return draft_of<"HPTTL">(key, "FIELDS").add_counted(fields);
}

command<std::vector<expiry_time>> hexpire_time(text_view key, const word_list& fields) {
  return draft_of<"HPEXPIRETIME">(key, "FIELDS").add_counted(fields);
}

command<std::vector<std::optional<std::string>>> hget_ex(text_view key, const word_list& fields,
                                                         expiry change) {
  return draft_of<"HGETEX">(key).add_expiry_of_read(change).add("FIELDS").add_counted(fields);
}

command<bool> hset_ex(text_view key, const pair_list& pairs, const set_options& options) {
  // The conditions on fields are FNX and FXX.
  return draft_of<"HSETEX">(key).add_for(options, "F").add("FIELDS").add_counted(pairs);
}

}  // namespace cmd
}  // namespace slotwise
