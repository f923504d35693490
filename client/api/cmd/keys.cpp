// Writing the commands on keys of any type, and reading their times.
#include <slotwise/cmd/keys.hpp>

#include "api/cmd/draft.hpp"

namespace slotwise {
namespace {

constexpr std::int64_t time_of_missing_key = -2;  // And -1 for one that never expires.

}  // namespace

bool decoder<time_to_live>::decode(resp::view from, time_to_live& to) {
  to.exists = from.integer() != time_of_missing_key;
  if (from.integer() >= 0) to.remaining = std::chrono::milliseconds(from.integer());
  return from.kind() == resp::type::integer;
}

bool decoder<expiry_time>::decode(resp::view from, expiry_time& to) {
  time_to_live since_1970;
  if (!decoder<time_to_live>::decode(from, since_1970)) return false;
  to.exists = since_1970.exists;
  if (since_1970.remaining) to.when = expiry_time::time_point(*since_1970.remaining);
  return true;
}

sort_options::sort_options() noexcept = default;

sort_options& sort_options::descending() noexcept {
  descending_ = true;
  return *this;
}

sort_options& sort_options::alpha() noexcept {
  alpha_ = true;
  return *this;
}

sort_options& sort_options::limit(std::int64_t offset, std::int64_t count) noexcept {
  offset_ = offset;
  count_ = count;
  return *this;
}

sort_options& sort_options::by(text_view pattern) {
  patterns_.insert(patterns_.end(), {"BY", std::string(pattern)});
  return *this;
}

sort_options& sort_options::get(text_view pattern) {
  patterns_.insert(patterns_.end(), {"GET", std::string(pattern)});
  return *this;
}

void sort_options::write(detail::draft& to) const {
  to.add(patterns_).add_if(offset_ != 0 || count_ >= 0, "LIMIT", offset_, count_);
  to.add_if(descending_, "DESC").add_if(alpha_, "ALPHA");
}

migrate_options::migrate_options() noexcept = default;

migrate_options& migrate_options::copy() noexcept {
  copy_ = true;
  return *this;
}

migrate_options& migrate_options::replace() noexcept {
  replace_ = true;
  return *this;
}

migrate_options& migrate_options::database(std::int64_t number) noexcept {
  database_ = number;
  return *this;
}

migrate_options& migrate_options::login(text_view user, text_view password) {
  login_ = detail::copy_words({"AUTH2", user, password});
  return *this;
}

void migrate_options::write(detail::draft& to, time_span patience) const {
  to.add(database_, patience).add_if(copy_, "COPY").add_if(replace_, "REPLACE").add(login_);
}

namespace cmd {

using detail::draft_of;

command<bool> del(text_view key) { return draft_of<"DEL">(key); }

command<bool> unlink(text_view key) { return draft_of<"UNLINK">(key); }

command<bool> exists(text_view key) { return draft_of<"EXISTS">(key); }

command<bool> touch(text_view key) { return draft_of<"TOUCH">(key); }

command<std::string> type(text_view key) { return draft_of<"TYPE">(key); }

command<bool> expire(text_view key, time_span ttl, expire_if condition) {
  return draft_of<"PEXPIRE">(key, ttl, condition);
}

command<bool> expire_at(text_view key, system_time when, expire_if condition) {
  return draft_of<"PEXPIREAT">(key, when, condition);
}

command<bool> persist(text_view key) { return draft_of<"PERSIST">(key); }

command<time_to_live> ttl(text_view key) { return draft_of<"PTTL">(key); }

command<expiry_time> expire_time(text_view key) { return draft_of<"PEXPIRETIME">(key); }

command<void> rename(text_view key, text_view new_key) { return draft_of<"RENAME">(key, new_key); }

command<bool> rename_nx(text_view key, text_view new_key) {
  return draft_of<"RENAMENX">(key, new_key);
}

command<bool> copy(text_view key, text_view new_key, if_exists rule) {
  return draft_of<"COPY">(key, new_key).add_if(rule == if_exists::replace, "REPLACE");
}

command<bool> move(text_view key, std::int64_t database) { return draft_of<"MOVE">(key, database); }

command<std::optional<std::string>> dump(text_view key) { return draft_of<"DUMP">(key); }

command<void> restore(text_view key, text_view dumped, time_span ttl, if_exists rule) {
  return draft_of<"RESTORE">(key, ttl, dumped).add_if(rule == if_exists::replace, "REPLACE");
}

command<std::string> migrate(const key_list& keys, const address& destination, time_span patience,
                             const migrate_options& options) {
  return draft_of<"MIGRATE">(destination.host, destination.port, "")
      .add_for(options, patience)
      .add("KEYS", keys);
}

command<std::vector<std::string>> keys(text_view pattern) { return draft_of<"KEYS">(pattern); }

command<std::optional<std::string>> random_key() { return draft_of<"RANDOMKEY">(); }

command<std::vector<std::string>> sort(text_view key, const sort_options& options) {
  return draft_of<"SORT_RO">(key, options);
}

command<std::int64_t> sort_store(text_view destination, text_view key,
                                 const sort_options& options) {
  return draft_of<"SORT">(key, options, "STORE", destination);
}

command<std::optional<std::string>> object_encoding(text_view key) {
  return draft_of<"OBJECT">("ENCODING", key);
}

command<std::optional<std::int64_t>> object_freq(text_view key) {
  return draft_of<"OBJECT">("FREQ", key);
}

command<std::optional<std::chrono::seconds>> object_idle_time(text_view key) {
  return draft_of<"OBJECT">("IDLETIME", key);
}

command<std::optional<std::int64_t>> object_ref_count(text_view key) {
  return draft_of<"OBJECT">("REFCOUNT", key);
}

command<std::optional<std::int64_t>> memory_usage(text_view key) {
  return draft_of<"MEMORY">("USAGE", key);
}

}  // namespace cmd
}  // namespace slotwise
