// The keys that clients WATCH.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "server/storage/key_info.hpp"
#include "server/storage/key_listener.hpp"

namespace slotwise::server {
class membership;
}

namespace slotwise::commands {

/// What has become of one client's watched keys. They may be on several workers, and each of those
/// writes here. Only the client keeps it alive.
struct watch_set : std::enable_shared_from_this<watch_set> {
  static constexpr std::size_t max_keys = std::size_t{1} << 20U;
  static constexpr std::size_t bytes_per_key = 96;  ///< In a `watch_table`.

  /// An expired key may not have been deleted yet.
  bool broken_at(storage::unix_ms now) const noexcept { return changed || earliest_expiry < now; }

  /// Whether the shard still has every watched slot. Writes to one that has left go unseen here.
  bool held_by(const server::membership& node) const noexcept;

  /// Whether another worker than this one could break it.
  bool reaches_beyond(std::size_t worker) const noexcept {
    return keys > 0 && (on_several_workers || last_worker != worker);
  }

  static constexpr std::size_t no_worker = std::numeric_limits<std::size_t>::max();

  std::atomic<bool> changed{false};
  std::atomic<storage::unix_ms> earliest_expiry{std::numeric_limits<storage::unix_ms>::max()};
  std::atomic<std::size_t> keys{0};
  std::atomic<std::size_t> last_worker{no_worker};
  std::atomic<bool> on_several_workers{false};
  std::array<std::atomic<std::uint64_t>, slot_count / 64> slots{};  ///< A bit for each.
};

/// One worker's watched keys. No message says that a client has stopped watching: such entries are
/// swept up, faster than new ones come.
class watch_table final : private storage::key_listener {
public:
  watch_table(storage::partition& data, std::size_t worker) noexcept
      : data_(data), worker_(worker) {}

  /// `present` is the key as it is now.
  void add(watch_set& watcher, hash_slot slot, std::string_view key,
           const std::optional<storage::key_info>& present);

  /// Looks at so many entries, going round. Call it now and then.
  void sweep(std::size_t entries);

private:
  using place = std::pair<storage::record_id, std::uintptr_t>;  // The key, and the set's address.

  struct entry {
    std::weak_ptr<watch_set> watcher;
    hash_slot slot{};
    bool existed = false;
  };
  using entry_map = std::map<place, entry>;

  void key_changed(const storage::key_change& change) override;
  void slots_emptied(const storage::emptied_slots& slots) override;
  entry_map::iterator trip(entry_map::iterator watch);

  storage::partition& data_;
  const std::size_t worker_;
  entry_map entries_;
  place swept_to_;
};

}  // namespace slotwise::commands
