// Which clients may have cached which of one worker's keys.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/messages/tracker_board.hpp"
#include "server/storage/key_listener.hpp"

namespace slotwise::server {
class membership;
}

namespace slotwise::messages {

/// Belongs to the worker's thread. It listens to the partition only while some client tracks.
///
/// The store knows an expiring or evicted key only by its digest, so the table is indexed by that,
/// and has the names. For broadcasts it keeps the name of each key that is read or written under a
/// prefix: no other can be in a cache. Whatever it forgets, it first invalidates.
class tracked_keys final : private storage::key_listener {
public:
  tracked_keys(tracker_board& board, const server::membership& cluster, std::size_t worker) noexcept
      : board_(board), cluster_(cluster), worker_(worker) {}

  /// `data` is not used after this has been destroyed.
  void attach(storage::partition& data, std::size_t workers);

  /// Call it after a tracker has joined the board, and before that reads. Until then, and from soon
  /// after the last one has left, there is no need for the calls below but `tick`.
  void engage();
  bool engaged() const noexcept { return engaged_; }

  /// The first two go around an attempt at a command, with its commit. `client` may be null.
  void begin_command(std::shared_ptr<tracker> client, bool tracks_reads);
  void end_command();
  void read(hash_slot slot, std::string_view key);

  /// Broadcasts the changes that no command made. Call it after polling the partition.
  void send_broadcasts();

  /// Does a slice of the work that slots that left, flushes and a lowered limit have made.
  void tick();

  struct figures {
    std::size_t keys = 0;  ///< Those that are kept only for broadcasts too.
    std::size_t readers = 0;
    std::size_t bytes = 0;

    void operator+=(const figures& other) noexcept {
      keys += other.keys;
      readers += other.readers;
      bytes += other.bytes;
    }
  };
  figures held() const noexcept { return flushes_ == board_.flushes() ? held_ : figures(); }

private:
  struct entry {
    std::string name;
    std::vector<std::weak_ptr<tracker>> readers;  // Sorted by owner.
  };
  using table = std::map<std::pair<hash_slot, storage::record_id>, entry>;

  void key_changed(const storage::key_change& change) override;
  void slots_emptied(const storage::emptied_slots& slots) override;

  bool is_broadcast(std::string_view key) const;
  entry& entry_for(const table::key_type& place, std::string_view name);
  void add_reader(entry& key, const std::shared_ptr<tracker>& reader);
  void tell_readers(entry& key, const tracker* writer);
  table::iterator erase(table::iterator key);
  table::iterator give_up(table::iterator key);
  void trim(std::size_t steps);
  void give_up_stale_slots(std::size_t steps);
  void heed_flush();
  void retire_all();

  tracker_board& board_;
  const server::membership& cluster_;
  const std::size_t worker_;
  std::size_t workers_ = 1;
  storage::partition* data_ = nullptr;
  bool engaged_ = false;

  table table_;
  figures held_;
  table::key_type trimmed_to_;
  std::vector<table> retired_;  // Freed bit by bit.
  std::uint64_t flushes_ = 0;
  std::uint64_t views_ = 0;
  std::bitset<slot_count> stale_slots_;

  // Of the present command.
  std::shared_ptr<tracker> client_;
  const tracker* writer_ = nullptr;  // The client, if it has said NOLOOP.
  bool tracks_reads_ = false;
  bool command_has_read_ = false;
  std::vector<std::string> unannounced_;
};

}  // namespace slotwise::messages
