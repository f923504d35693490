// A value is gone through once in each attempt, and asks for all the pages that it lacks.
#include "server/commands/dumped_values.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "server/commands/stored_values.hpp"
#include "server/dump/payload.hpp"
#include "server/values/hash_value.hpp"
#include "server/values/list_value.hpp"
#include "server/values/set_value.hpp"
#include "server/values/sorted_set_value.hpp"
#include "server/values/stream_value.hpp"
#include "server/values/string_value.hpp"

namespace slotwise::commands {
namespace {
namespace dumped {

static_assert(dump::max_text_bytes <= values::max_text_bytes);

// Gives views of stored texts that last as long as the attempt. They are empty once it is
// incomplete, or the reply has become too large.
class text_gatherer {
public:
  text_gatherer(data_call& call, dump::text_store& store) noexcept
      : call_(call), store_(store), plan_(call) {}

  storage::transaction& data() const noexcept { return call_.data; }

  // Of a text that lies in the transaction's own bytes.
  std::string_view view(const stored_text auto& text) {
    if (!load(text)) return {};
    std::string joined;
    const std::string_view in_place = text.view(joined);
    return joined.empty() ? in_place : store_.emplace_back(std::move(joined));
  }

  // Of one that lasts no longer than its value's object.
  std::string_view keep(const values::blob& text) {
    if (!load(text)) return {};
    text.append_to(store_.emplace_back());
    return store_.back();
  }

  bool check() const { return plan_.check(call_); }

private:
  bool load(const stored_text auto& text) {
    plan_.add(text);
    return plan_.fits() && !call_.data.incomplete();
  }

  data_call& call_;
  dump::text_store& store_;
  reply_plan plan_;
};

dump::content hash_of(text_gatherer& texts, const storage::record& stored) {
  dump::hash_content hash;
  values::hash_value(texts.data(), stored).visit_all([&](const values::hash_field& field) {
    hash.names_and_values.push_back(texts.view(field.name));
    hash.names_and_values.push_back(texts.view(field.value));
  });
  return hash;
}

template <class Value>
dump::texts elements_of(text_gatherer& texts, const storage::record& stored) {
  dump::texts elements;
  Value(texts.data(), stored).visit_all([&](const values::blob& element) {
    elements.push_back(texts.view(element));
  });
  return elements;
}

dump::content sorted_set_of(text_gatherer& texts, const storage::record& stored) {
  dump::sorted_set_content set;
  values::sorted_set_value(texts.data(), stored).visit_all([&](const values::scored_member& each) {
    set.members.push_back(texts.view(each.member));
    set.scores.push_back(each.score);
  });
  return set;
}

dump::entry_id dumped_id(values::stream_id id) noexcept { return {id.ms, id.sequence}; }
values::stream_id stored_id(dump::entry_id id) noexcept { return {id.ms, id.sequence}; }

dump::stream_content::group group_of(text_gatherer& texts, const values::stream_groups& groups,
                                     const values::stream_group& stored) {
  dump::stream_content::group group;
  group.name = texts.keep(groups.name_of(stored));
  group.last_delivered = dumped_id(stored.last_delivered);
  group.entries_read = stored.entries_read;
  std::map<std::uint64_t, std::size_t> place_of_number;
  for (const values::stream_consumer& consumer : groups.consumers(stored)) {
    place_of_number[consumer.number] = group.consumers.size();
    group.consumers.push_back({texts.keep(groups.name_of(stored, consumer.number)),
                               consumer.seen_at, consumer.active_at});
  }
  for (const values::pending_entry& entry : groups.pending(stored, {}, values::all_entries)) {
    const auto owner = place_of_number.find(entry.consumer);
    if (owner == place_of_number.end()) {
      if (!texts.data().incomplete()) texts.data().fail_as_unreadable();
      break;
    }
    group.pending.push_back(
        {dumped_id(entry.id), entry.delivered_at, entry.deliveries, owner->second});
  }
  return group;
}

dump::content stream_of(text_gatherer& texts, const storage::record& stored) {
  const values::stream_value value(texts.data(), stored);
  dump::stream_content stream;
  for (const values::stream_entry& entry : value.first({}, values::all_entries)) {
    values::stream_entry copy = entry;
    copy.packed = values::blob(texts.keep(entry.packed));
    if (copy.packed.size() != entry.packed.size()) continue;
    std::string unused;
    const std::vector<std::string_view> own = value.texts_of(copy, unused);
    stream.entries.push_back({dumped_id(entry.id), own.size()});
    stream.names_and_values.insert(stream.names_and_values.end(), own.begin(), own.end());
  }
  stream.last_id = dumped_id(value.history().last_id);
  stream.max_deleted_id = dumped_id(value.history().max_deleted_id);
  stream.entries_added = value.history().entries_added;
  for (const values::stream_group& group : value.groups().all()) {
    stream.groups.push_back(group_of(texts, value.groups(), group));
  }
  return stream;
}

dump::content content_by_type(text_gatherer& texts, const storage::record& stored) {
  switch (stored.info.type) {
    case storage::value_type::string:
      return dump::string_content{texts.view(values::string_value(texts.data(), stored))};
    case storage::value_type::hash: return hash_of(texts, stored);
    case storage::value_type::list:
      return dump::list_content{elements_of<values::list_value>(texts, stored)};
    case storage::value_type::set:
      return dump::set_content{elements_of<values::set_value>(texts, stored)};
    case storage::value_type::sorted_set: return sorted_set_of(texts, stored);
    case storage::value_type::stream: return stream_of(texts, stored);
  }
  texts.data().fail_as_unreadable();
  return {};
}

// Stops at the first entry for which `use(id, texts)` is false, and says whether there was none.
bool all_entries(const dump::stream_content& stream, auto use) {
  std::span rest(stream.names_and_values);
  for (const auto& [id, text_count] : stream.entries) {
    if (!use(stored_id(id), rest.first(text_count))) return false;
    rest = rest.subspan(text_count);
  }
  return true;
}

void put(storage::transaction& data, std::string_view key, const dump::string_content& string) {
  values::put_string(data, key, string.text, storage::never);
}

void put(storage::transaction& data, std::string_view key, const dump::hash_content& hash) {
  values::hash_value value(data, std::nullopt);
  value.fill(hash.names_and_values.size() / 2, [&](std::size_t index) {
    return std::pair(hash.names_and_values[2 * index], hash.names_and_values[2 * index + 1]);
  });
  value.save(key);
}

// In runs, since a list makes a copy of all that it is given at once.
void put(storage::transaction& data, std::string_view key, const dump::list_content& list) {
  values::list_value value(data, std::nullopt);
  for (std::span rest(list.elements); !rest.empty() && !data.incomplete();) {
    const auto run = rest.first(std::min<std::size_t>(rest.size(), 4096));
    value.insert(value.size(), run);
    rest = rest.subspan(run.size());
  }
  value.save(key);
}

void put(storage::transaction& data, std::string_view key, const dump::set_content& set) {
  values::set_value value(data, std::nullopt);
  value.fill(set.members);
  value.save(key);
}

void put(storage::transaction& data, std::string_view key, const dump::sorted_set_content& set) {
  values::sorted_set_value value(data, std::nullopt);
  value.fill(set.members, set.scores);
  value.save(key);
}

void add_group(values::stream_groups& groups, const dump::stream_content::group& group) {
  const auto stored = groups.add(group.name, stored_id(group.last_delivered), group.entries_read);
  std::vector<std::uint64_t> numbers;
  for (const dump::stream_content::consumer& consumer : group.consumers) {
    values::stream_consumer added = groups.add_consumer(stored, consumer.name, consumer.seen_at);
    added.active_at = consumer.active_at;
    groups.put(added);
    numbers.push_back(added.number);
  }
  for (const dump::stream_content::delivery& entry : group.pending) {
    groups.put(stored,
               {stored_id(entry.id), numbers[entry.owner], entry.delivered_at, entry.count});
  }
}

void put(storage::transaction& data, std::string_view key, const dump::stream_content& stream) {
  values::stream_value value(data, std::nullopt);
  all_entries(stream, [&](values::stream_id id, std::span<const std::string_view> texts) {
    value.append(id, texts);
    return !data.incomplete();
  });
  value.set_history(
      {stored_id(stream.last_id), stored_id(stream.max_deleted_id), stream.entries_added});
  for (const dump::stream_content::group& group : stream.groups) add_group(value.groups(), group);
  value.save(key);
}

}  // namespace dumped
}  // namespace

std::optional<dump::content> content_of(data_call& call, const storage::record& stored,
                                        dump::text_store& store) {
  dumped::text_gatherer texts(call, store);
  dump::content value = dumped::content_by_type(texts, stored);
  if (!texts.check()) return std::nullopt;
  return value;
}

// An entry may share the names of another, so a small payload can stand for a huge stream.
bool is_storable(const dump::content& value) {
  const auto* const stream = std::get_if<dump::stream_content>(&value);
  std::size_t bytes = 0;
  return stream == nullptr ||
         dumped::all_entries(*stream, [&](auto, std::span<const std::string_view> texts) {
           for (const std::string_view text : texts) bytes += text.size();
           return bytes <= storage::max_transaction_bytes && values::stream_value::fits(texts);
         });
}

void put_content(storage::transaction& data, std::string_view key, const dump::content& value) {
  std::visit([&](const auto& held) { dumped::put(data, key, held); }, value);
}

}  // namespace slotwise::commands
