// An entry's key is its id. Its payload is the mark of its batch, the number of its texts, and a
// blob of them all, each after its size.
#include "server/values/stream_value.hpp"

#include <algorithm>
#include <cassert>

#include "server/values/encoding.hpp"

namespace slotwise::values {
namespace {

std::string entry_key(stream_id id) {
  std::string key;
  append_ordered(key, id);
  return key;
}

}  // namespace

stream_value::stream_value(storage::transaction& data, const std::optional<storage::record>& stored)
    : pages_(data), exists_(stored.has_value()) {
  if (!stored) return;
  info_ = stored->info;
  decoder root(stored->value);
  pages_.open(info_.object, root);
  history_ = {take_id(root), take_id(root), root.varint()};
  newest_ = {root.fixed<std::uint8_t>(), root.varint(), root.varint()};
  entries_.open(root);
  groups_.open(root);
  pages_.expect_end(root);
}

bool stream_value::fits(std::span<const std::string_view> texts) noexcept {
  constexpr std::size_t max_size_bytes = 5;
  std::size_t bytes = 0;
  for (const std::string_view text : texts) bytes += max_size_bytes + text.size();
  return bytes <= max_text_bytes;
}

stream_entry stream_value::entry_in(tree_cell cell) const {
  decoder key(cell.key);
  decoder payload(cell.payload);
  payload.fixed<std::uint8_t>();
  stream_entry entry{take_id(key), payload.varint(), pages_.decode(payload)};
  if (entry.text_count > entry.packed.size() || entry.text_count % 2 != 0) {
    payload.fail();
    entry.text_count = 0;
  }
  pages_.expect_end(key);
  pages_.expect_end(payload);
  return entry;
}

std::vector<stream_entry> stream_value::entries_at(stream_table::ranks ranks) const {
  std::vector<stream_entry> found;
  entries_.visit(ranks, [&](tree_cell cell) { found.push_back(entry_in(cell)); });
  return found;
}

std::optional<stream_entry> stream_value::find(stream_id id) const {
  const std::string key = entry_key(id);
  const auto payload = entries_.find(key);
  if (!payload) return std::nullopt;
  return entry_in({key, *payload});
}

std::vector<stream_entry> stream_value::first(id_range range, std::uint64_t count) const {
  const auto within = entries_.between("", range);
  return entries_at({within.first, std::min(count, within.count)});
}

std::vector<stream_entry> stream_value::last(id_range range, std::uint64_t count) const {
  const auto within = entries_.between("", range);
  count = std::min(count, within.count);
  std::vector<stream_entry> found = entries_at({within.first + within.count - count, count});
  std::ranges::reverse(found);
  return found;
}

stream_id stream_value::first_id() const {
  const std::vector<stream_entry> oldest = entries_at({0, 1});
  return oldest.empty() ? stream_id{} : oldest.front().id;
}

std::uint64_t stream_value::count_below(stream_id id) const {
  return entries_.between("", entry_key(id)).count;
}

std::vector<std::string_view> stream_value::texts_of(const stream_entry& entry,
                                                     std::string& joined) const {
  decoder in(entry.packed.view(joined));
  if (pages_.data().incomplete()) return {};
  std::vector<std::string_view> texts(entry.text_count);
  for (std::string_view& text : texts) text = in.sized();
  pages_.expect_end(in);
  return texts;
}

void stream_value::append(stream_id id, std::span<const std::string_view> texts) {
  assert(id > history_.last_id && texts.size() % 2 == 0 && fits(texts));
  std::string packed;
  for (const std::string_view text : texts) append_sized(packed, text);
  if (size() == 0 || newest_.entries >= max_batch_entries ||
      newest_.bytes + packed.size() >= max_batch_bytes) {
    newest_ = {.mark = static_cast<std::uint8_t>(newest_.mark + 1)};
  }
  ++newest_.entries;
  newest_.bytes += packed.size();

  std::string payload;
  append_fixed(payload, newest_.mark);
  append_varint(payload, texts.size());
  pages_.encode(packed, payload);
  entries_.put({entry_key(id), payload});
  history_.last_id = id;
  ++history_.entries_added;
}

bool stream_value::erase(stream_id id) {
  const auto entry = find(id);
  if (!entry) return false;
  pages_.release(entry->packed);
  entries_.erase(entry_key(id));
  history_.max_deleted_id = std::max(history_.max_deleted_id, id);
  return true;
}

// Only the batch of the first entry that stays can reach back among them.
std::uint64_t stream_value::in_whole_batches(std::uint64_t count) const {
  if (count == 0 || count >= size()) return std::min(count, size());
  const std::uint64_t before = std::min(count, max_batch_entries - 1);
  std::string marks;
  entries_.visit({count - before, before + 1},
                 [&](tree_cell cell) { marks.append(cell.payload.substr(0, 1)); });
  if (marks.size() != before + 1) return 0;
  const std::size_t other = marks.find_last_not_of(marks.back());
  return count - before + (other == std::string::npos ? 0 : other + 1);
}

void stream_value::trim(std::uint64_t count) {
  entries_.visit({0, count}, [&](tree_cell cell) { pages_.release(entry_in(cell).packed); });
  entries_.erase(stream_table::ranks{0, count});
}

void stream_value::set_history(const stream_history& history) noexcept {
  history_ = history;
  history_changed_ = true;
}

void stream_value::save(std::string_view key) {
  const bool changed = history_changed_ || entries_.changed() || groups_.table_.changed();
  if (!changed || pages_.data().incomplete()) return;
  std::string root;
  pages_.save(root);
  append_ordered(root, history_.last_id);
  append_ordered(root, history_.max_deleted_id);
  append_varint(root, history_.entries_added);
  append_fixed(root, newest_.mark);
  append_varint(root, newest_.entries);
  append_varint(root, newest_.bytes);
  entries_.save(root);
  groups_.save(root);
  info_.object = pages_.object();
  pages_.data().put(key, info_, root);
}

}  // namespace slotwise::values
