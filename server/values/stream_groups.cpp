// All of it is in one table. A key starts with the number of the group that owns the cell, and a
// letter for its kind. The groups themselves are the members of owner 0, as consumers are of their
// group. Nothing is counted twice: the table's ranks say how many there are of each.
#include "server/values/stream_groups.hpp"

#include <sodium.h>

#include <algorithm>
#include <array>

namespace slotwise::values {
namespace {

constexpr std::uint64_t owner_of_groups = 0;

// A longer name is told from others with the same start by a digest.
constexpr std::size_t max_name_bytes_in_key = 200;

enum class group_cell : char {
  held = 'h',     // Then a consumer's number and an id that is pending with it. No payload.
  member = 'm',   // Then a name.
  name = 'n',     // Then a member's number.
  pending = 'p',  // Then an id.
};

std::string group_key(std::uint64_t owner, group_cell kind, auto... parts) {
  std::string key;
  append_ordered(key, owner);
  key.push_back(static_cast<char>(kind));
  (append_ordered(key, parts), ...);
  return key;
}

std::string end_of(std::string prefix) {
  ++prefix.back();
  return prefix;
}

std::string member_key(std::uint64_t owner, std::string_view name) {
  std::string key = group_key(owner, group_cell::member);
  key.append(name.substr(0, max_name_bytes_in_key));
  if (name.size() > max_name_bytes_in_key) {
    std::array<unsigned char, crypto_generichash_BYTES> digest{};
    crypto_generichash(digest.data(), digest.size(),
                       reinterpret_cast<const unsigned char*>(name.data()), name.size(), nullptr,
                       0);
    key.append(digest.begin(), digest.end());
  }
  return key;
}

std::string pending_prefix(const stream_group& group, std::uint64_t consumer) {
  return consumer == stream_groups::any_consumer
             ? group_key(group.number, group_cell::pending)
             : group_key(group.number, group_cell::held, consumer);
}

// Of a time or a count that may be -1.
void append_from_minus_one(std::string& out, std::int64_t number) {
  append_varint(out, static_cast<std::uint64_t>(number) + 1);
}

std::int64_t take_from_minus_one(decoder& in) noexcept {
  return static_cast<std::int64_t>(in.varint() - 1);
}

}  // namespace

void stream_groups::open(decoder& root) {
  last_number_ = root.varint();
  table_.open(root);
}

void stream_groups::save(std::string& root) {
  append_varint(root, last_number_);
  table_.save(root);
}

stream_table::ranks stream_groups::members_of(std::uint64_t owner) const {
  const std::string prefix = group_key(owner, group_cell::member);
  return table_.between(prefix, end_of(prefix));
}

std::uint64_t stream_groups::add_name(std::uint64_t owner, std::string_view name) {
  std::string payload;
  pages_.encode(name, payload);
  table_.put({group_key(owner, group_cell::name, ++last_number_), payload});
  return last_number_;
}

blob stream_groups::name_in(std::string_view payload) const {
  decoder in(payload);
  const blob name = pages_.decode(in);
  pages_.expect_end(in);
  return name;
}

blob stream_groups::find_name(std::uint64_t owner, std::uint64_t number) const {
  if (const auto payload = table_.find(group_key(owner, group_cell::name, number))) {
    return name_in(*payload);
  }
  if (!pages_.data().incomplete()) pages_.data().fail_as_unreadable();
  return blob("");
}

void stream_groups::erase_name(std::uint64_t owner, std::uint64_t number) {
  pages_.release(find_name(owner, number));
  table_.erase(group_key(owner, group_cell::name, number));
}

stream_group stream_groups::group_in(tree_cell cell) const {
  decoder in(cell.payload);
  stream_group group{std::string(cell.key), in.varint(), take_id(in), take_from_minus_one(in)};
  pages_.expect_end(in);
  return group;
}

std::uint64_t stream_groups::size() const { return members_of(owner_of_groups).count; }

std::optional<stream_group> stream_groups::find(std::string_view name) const {
  const std::string key = member_key(owner_of_groups, name);
  const auto payload = table_.find(key);
  if (!payload) return std::nullopt;
  return group_in({key, *payload});
}

std::vector<stream_group> stream_groups::all() const {
  std::vector<stream_group> found;
  table_.visit(members_of(owner_of_groups),
               [&](tree_cell cell) { found.push_back(group_in(cell)); });
  return found;
}

blob stream_groups::name_of(const stream_group& group) const {
  return find_name(owner_of_groups, group.number);
}

stream_group stream_groups::add(std::string_view name, stream_id last_delivered,
                                std::int64_t entries_read) {
  stream_group group{member_key(owner_of_groups, name), add_name(owner_of_groups, name),
                     last_delivered, entries_read};
  put(group);
  return group;
}

void stream_groups::put(const stream_group& group) {
  std::string payload;
  append_varint(payload, group.number);
  append_ordered(payload, group.last_delivered);
  append_from_minus_one(payload, group.entries_read);
  table_.put({group.key, payload});
}

void stream_groups::erase(const stream_group& group) {
  const std::string names = group_key(group.number, group_cell::name);
  table_.visit(table_.between(names, end_of(names)),
               [&](tree_cell cell) { pages_.release(name_in(cell.payload)); });
  table_.erase(table_.between(group_key(group.number, group_cell::held),
                              end_of(group_key(group.number, group_cell::pending))));
  erase_name(owner_of_groups, group.number);
  table_.erase(group.key);
}

stream_consumer stream_groups::consumer_in(tree_cell cell) const {
  decoder in(cell.payload);
  stream_consumer consumer{std::string(cell.key), in.varint(), take_from_minus_one(in),
                           take_from_minus_one(in)};
  pages_.expect_end(in);
  return consumer;
}

std::uint64_t stream_groups::count_consumers(const stream_group& group) const {
  return members_of(group.number).count;
}

std::optional<stream_consumer> stream_groups::find_consumer(const stream_group& group,
                                                            std::string_view name) const {
  const std::string key = member_key(group.number, name);
  const auto payload = table_.find(key);
  if (!payload) return std::nullopt;
  return consumer_in({key, *payload});
}

std::vector<stream_consumer> stream_groups::consumers(const stream_group& group) const {
  std::vector<stream_consumer> found;
  table_.visit(members_of(group.number),
               [&](tree_cell cell) { found.push_back(consumer_in(cell)); });
  return found;
}

blob stream_groups::name_of(const stream_group& group, std::uint64_t consumer) const {
  return find_name(group.number, consumer);
}

stream_consumer stream_groups::add_consumer(const stream_group& group, std::string_view name,
                                            storage::unix_ms seen_at) {
  stream_consumer consumer{member_key(group.number, name), add_name(group.number, name), seen_at};
  put(consumer);
  return consumer;
}

void stream_groups::put(const stream_consumer& consumer) {
  std::string payload;
  append_varint(payload, consumer.number);
  append_from_minus_one(payload, consumer.seen_at);
  append_from_minus_one(payload, consumer.active_at);
  table_.put({consumer.key, payload});
}

std::uint64_t stream_groups::erase(const stream_group& group, const stream_consumer& consumer) {
  const std::vector<pending_entry> held = pending(group, {}, all_entries, consumer.number);
  if (pages_.data().incomplete()) return 0;
  for (const pending_entry& entry : held) erase(group, entry.id);
  erase_name(group.number, consumer.number);
  table_.erase(consumer.key);
  return held.size();
}

stream_id stream_groups::id_in(std::string_view key, std::string_view prefix) const {
  decoder in(key);
  if (in.bytes(prefix.size()) != prefix) in.fail();
  const stream_id id = take_id(in);
  pages_.expect_end(in);
  return id;
}

pending_entry stream_groups::pending_in(stream_id id, std::string_view payload) const {
  decoder in(payload);
  const pending_entry entry{id, in.varint(), take_from_minus_one(in), in.varint()};
  pages_.expect_end(in);
  return entry;
}

std::uint64_t stream_groups::count_pending(const stream_group& group,
                                           std::uint64_t consumer) const {
  return table_.between(pending_prefix(group, consumer), id_range{}).count;
}

std::optional<pending_entry> stream_groups::find_pending(const stream_group& group,
                                                         stream_id id) const {
  const auto payload = table_.find(group_key(group.number, group_cell::pending, id));
  if (!payload) return std::nullopt;
  return pending_in(id, *payload);
}

std::vector<pending_entry> stream_groups::pending(const stream_group& group, id_range range,
                                                  std::uint64_t count,
                                                  std::uint64_t consumer) const {
  const std::string prefix = pending_prefix(group, consumer);
  const auto within = table_.between(prefix, range);
  std::vector<pending_entry> found;
  table_.visit({within.first, std::min(within.count, count)}, [&](tree_cell cell) {
    const stream_id id = id_in(cell.key, prefix);
    const auto entry =
        consumer == any_consumer ? pending_in(id, cell.payload) : find_pending(group, id);
    if (entry) found.push_back(*entry);
  });
  return found;
}

id_range stream_groups::pending_ids(const stream_group& group) const {
  const std::string prefix = pending_prefix(group, any_consumer);
  const auto within = table_.between(prefix, id_range{});
  if (within.count == 0) return id_range::none();
  const auto id_at = [&](std::uint64_t rank) {
    stream_id id;
    table_.visit({rank, 1}, [&](tree_cell cell) { id = id_in(cell.key, prefix); });
    return id;
  };
  return {id_at(within.first), id_at(within.first + within.count - 1)};
}

void stream_groups::put(const stream_group& group, const pending_entry& entry) {
  const auto old = find_pending(group, entry.id);
  if (!old || old->consumer != entry.consumer) {
    if (old) table_.erase(group_key(group.number, group_cell::held, old->consumer, entry.id));
    table_.put({group_key(group.number, group_cell::held, entry.consumer, entry.id), {}});
  }
  std::string payload;
  append_varint(payload, entry.consumer);
  append_from_minus_one(payload, entry.delivered_at);
  append_varint(payload, entry.deliveries);
  table_.put({group_key(group.number, group_cell::pending, entry.id), payload});
}

bool stream_groups::erase(const stream_group& group, stream_id id) {
  const auto entry = find_pending(group, id);
  if (!entry) return false;
  table_.erase(group_key(group.number, group_cell::held, entry->consumer, id));
  table_.erase(group_key(group.number, group_cell::pending, id));
  return true;
}

}  // namespace slotwise::values
