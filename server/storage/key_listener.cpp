// Telling a partition's listeners of its changes.
#include "server/storage/key_listener.hpp"

#include <algorithm>

#include "server/storage/partition_parts.hpp"

namespace slotwise::storage {

void start_listening(partition& data, key_listener& listener) {
  std::vector<key_listener*>& all = data.parts().listeners;
  if (std::ranges::find(all, &listener) == all.end()) all.push_back(&listener);
}

void stop_listening(partition& data, key_listener& listener) noexcept {
  std::erase(data.parts().listeners, &listener);
}

record_id id_of(partition& data, std::string_view key) noexcept {
  return id_of_key(key, data.parts().store.layout.secret);
}

std::optional<value_type> type_of(partition& data, hash_slot slot, record_id id, unix_ms now) {
  const indexed_key key = data.parts().index.find(slot, id);
  return key && !key.expired(now) ? std::optional(key.info.type) : std::nullopt;
}

// Backwards, here and below, so that a listener may leave as it is told.
void partition_parts::announce(const key_change& news) {
  for (std::size_t at = listeners.size(); at-- > 0;) listeners[at]->key_changed(news);
}

void partition_parts::announce(const emptied_slots& news) {
  for (std::size_t at = listeners.size(); at-- > 0;) listeners[at]->slots_emptied(news);
}

void partition_parts::announce_deletions(std::span<const new_record> tombstones,
                                         change_cause cause) {
  if (listeners.empty()) return;
  for (const new_record& each : tombstones) {
    announce(key_change{each.what.slot, each.what.id, std::nullopt, true, cause});
  }
}

void partition_parts::announce_staged() {
  object_id last_object = object_id::none;
  for (const staged_record& staged : batch.records()) {
    const entry& what = staged.what;
    key_change news{what.slot, what.id, std::nullopt, what.deletes()};
    if (what.kind == record_kind::page) {
      const object_id object{what.id.high};
      if (std::exchange(last_object, object) == object) continue;
      const paged_object* const stored = index.find_object(what.slot, object);
      if (stored == nullptr || batch.find(stored->root) != nullptr) continue;  // The root tells.
      news.id = stored->root;
      news.name = batch.owner_of(object);
    } else if (!what.deletes()) {
      news.name = body::split(staged.body).key;
    } else if (what.horizon == generation::none) {
      continue;  // It came and went within the transaction.
    } else if (staged.erased_key.data() != nullptr) {
      news.name = staged.erased_key;
    }
    announce(news);
  }
}

}  // namespace slotwise::storage
