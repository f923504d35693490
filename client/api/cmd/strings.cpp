// Writing the commands on strings.
#include <slotwise/cmd/strings.hpp>

#include "api/cmd/draft.hpp"

namespace slotwise {

set_options& set_options::if_equal(const word& value) {
  expected_ = value.view();
  condition_ = "IFEQ";
  return *this;
}

set_options& set_options::ttl(time_span time) noexcept {
  expiry_ = time;
  return *this;
}

set_options& set_options::expire_at(system_time when) noexcept {
  expiry_ = when;
  return *this;
}

set_options& set_options::keep_ttl() noexcept {
  expiry_ = expiry::unchanged();
  return *this;
}

void set_options::write(detail::draft& to, std::string_view condition_prefix) const {
  if (!condition_.empty()) to.add(std::string(condition_prefix).append(condition_));
  to.add_if(condition_ == "IFEQ", expected_).add_expiry_of_write(expiry_);
}

bool decoder<std::vector<common_run>>::decode(resp::view from, std::vector<common_run>& to) {
  using ends = std::pair<std::int64_t, std::int64_t>;
  std::vector<std::pair<ends, ends>> matches;
  if (!decode_field(from, "matches", matches)) return false;
  for (const auto& [one, other] : matches) {
    if (one.first < 0 || one.second < one.first || one.second == INT64_MAX) return false;
    to.push_back({one.first, other.first, one.second - one.first + 1});
  }
  return true;
}

namespace cmd {

using detail::draft_of;

// The commonest three are written in place, which spares them the move out of a draft.
command<std::optional<std::string>> get(text_view key) {
  return detail::build<std::optional<std::string>, "GET">(key);
}

command<void> set(text_view key, const word& value) {
  return detail::build<void, "SET">(key, value);
}

command<void> set(text_view key, const word& value, time_span ttl) {
  return detail::build<void, "SET">(key, value, "PX", ttl.milliseconds());
}

command<bool> set(text_view key, const word& value, const set_options& options) {
  return draft_of<"SET">(key, value, options);
}

command<std::optional<std::string>> get_set(text_view key, const word& value) {
  return draft_of<"GETSET">(key, value);
}

command<std::optional<std::string>> get_set(text_view key, const word& value,
                                            const set_options& options) {
  return draft_of<"SET">(key, value, options, "GET");
}

command<std::optional<std::string>> get_del(text_view key) { return draft_of<"GETDEL">(key); }

command<std::optional<std::string>> get_ex(text_view key, expiry change) {
  return draft_of<"GETEX">(key).add_expiry_of_read(change);
}

command<bool> del_if_eq(text_view key, const word& value) {
  return draft_of<"DELIFEQ">(key, value);
}

command<std::string> get_range(text_view key, std::int64_t first, std::int64_t last) {
  return draft_of<"GETRANGE">(key, first, last);
}

command<std::int64_t> set_range(text_view key, std::int64_t offset, const word& bytes) {
  return draft_of<"SETRANGE">(key, offset, bytes);
}

command<std::int64_t> append(text_view key, const word& bytes) {
  return draft_of<"APPEND">(key, bytes);
}

command<std::int64_t> strlen(text_view key) { return draft_of<"STRLEN">(key); }

command<std::int64_t> incr(text_view key) { return draft_of<"INCR">(key); }

command<std::int64_t> incr_by(text_view key, std::int64_t amount) {
  return draft_of<"INCRBY">(key, amount);
}

command<double> incr_by_float(text_view key, double amount) {
  return draft_of<"INCRBYFLOAT">(key, amount);
}

command<std::int64_t> decr(text_view key) { return draft_of<"DECR">(key); }

command<std::int64_t> decr_by(text_view key, std::int64_t amount) {
  return draft_of<"DECRBY">(key, amount);
}

command<std::vector<std::optional<std::string>>> mget(const key_list& keys) {
  return draft_of<"MGET">(keys);
}

command<void> mset(const pair_list& pairs) { return draft_of<"MSET">(pairs); }

command<bool> mset_nx(const pair_list& pairs) { return draft_of<"MSETNX">(pairs); }

command<bool> mset_ex(const pair_list& pairs, const set_options& options) {
  return draft_of<"MSETEX">().add_counted(pairs).add(options);
}

command<std::string> lcs(text_view first_key, text_view second_key) {
  return draft_of<"LCS">(first_key, second_key);
}

command<std::int64_t> lcs_len(text_view first_key, text_view second_key) {
  return draft_of<"LCS">(first_key, second_key, "LEN");
}

command<std::vector<common_run>> lcs_runs(text_view first_key, text_view second_key,
                                          std::int64_t min_length) {
  return draft_of<"LCS">(first_key, second_key, "IDX", "MINMATCHLEN", min_length);
}

}  // namespace cmd
}  // namespace slotwise
