// One attempt at a command: its reads, and the writes that take effect together or not at all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include <slotwise/slot.hpp>

#include "server/storage/key_info.hpp"

namespace slotwise::storage {

class partition;
class working_set;
struct key_entry;
struct partition_parts;

struct record {
  key_info info;
  std::string_view value;
};

enum class outcome : std::uint8_t {
  done,
  again,       ///< Nothing happened. Run the command anew when its working set's waiter is resumed.
  full,        ///< No room for the writes.
  too_large,   ///< Over `max_transaction_bytes`.
  unreadable,  ///< A record that it needs is damaged, or the device would not give it.
  read_only,   ///< A write to the devices has failed, or the store is closing.
};

/// A place in a partition's keys: slots ascend, and within a slot the leading bits of the digests.
struct scan_position {
  static constexpr unsigned digest_bits = 48;

  hash_slot slot{};
  std::uint64_t digest = 0;
};

using key_visitor = std::function<void(std::string_view key, value_type type)>;

/// Never waits. A read of something that is not in memory gives nothing and makes the transaction
/// `incomplete`: the command runs on, its writes and its reply are thrown away, and it runs again
/// when all that it missed has been loaded. So commands are plain functions, they need no locks,
/// and whatever changes during a disk read is simply seen by the next attempt.
///
/// It sees its own writes. Views last until it ends. A partition has one transaction at a time.
class transaction {
public:
  /// Every key must be in `slot`, which `owner` owns. `loaded` is the same for each attempt.
  transaction(partition& owner, hash_slot slot, working_set& loaded, unix_ms now) noexcept;
  transaction(const transaction&) = delete;
  transaction& operator=(const transaction&) = delete;
  ~transaction();

  unix_ms now() const noexcept { return now_; }

  /// Random, but the same for each attempt, so that a random choice settles on what was loaded.
  std::uint64_t seed() noexcept;

  /// True once a read has missed or failed. A command may stop early then, and must if it cannot
  /// go on without what it read.
  bool incomplete() const noexcept { return verdict_ != outcome::done; }

  /// Needs no device. An expired key is absent, here and below.
  std::optional<key_info> find(std::string_view key);
  std::optional<record> read(std::string_view key);

  /// What the key and its pages take of the devices, or 0 if it is absent. Needs no device.
  std::uint64_t stored_bytes(std::string_view key);

  /// `value` has at most `max_piece_bytes`. The pages of the key's old object are freed, unless
  /// some key refers to it when the transaction ends. No two keys may then refer to one object.
  void put(std::string_view key, const key_info& info, std::string_view value);

  /// Says whether the key was there. Needs no device.
  bool erase(std::string_view key);

  object_id create_object();

  /// A page that was never written is `unreadable`.
  std::optional<std::string_view> read_page(object_id object, std::uint32_t page);

  /// `bytes` has at most `max_piece_bytes`. Number the pages from 0 without gaps: each number up to
  /// the highest costs memory. To give up a page, write it empty.
  void put_page(object_id object, std::uint32_t page, std::string_view bytes);

  /// For a command that finds a value malformed, although its checksum is right. After a miss it
  /// does nothing: the attempt's own changes may be half made, and the next one will tell.
  void fail_as_unreadable() noexcept {
    if (verdict_ != outcome::again) verdict_ = outcome::unreadable;
  }

  /// Visits about `count` of the partition's keys from `from` to the end of slot `last`, whatever
  /// the transaction's slot, and gives the place to go on from, or nothing at the end. A key that
  /// is there throughout a scan is visited once. Does not see the transaction's own writes.
  std::optional<scan_position> scan(scan_position from, hash_slot last, std::size_t count,
                                    const key_visitor& visit);

  /// Between the commands of a long transaction: gives the next one a `seed` of its own, and ends
  /// all views, so that the memory of writes that were overwritten can be used again.
  void next_command();

  /// Between commands, after a miss: drops the writes and the views, and is no longer `incomplete`,
  /// so that later commands find their own misses in the same attempt. `commit` will give `again`.
  /// False if a read has failed instead, and there is no point in going on.
  bool go_on_guessing() noexcept;
  bool guessing() const noexcept { return guessing_; }

  /// Ends the attempt: applies the writes as one frame, or starts loading what was missed.
  [[nodiscard]] outcome commit();

private:
  void visit_stored(const key_entry& key, const key_visitor& visit);

  partition_parts& parts_;
  working_set& loaded_;
  hash_slot slot_;
  unix_ms now_;
  outcome verdict_ = outcome::done;
  std::uint64_t commands_ = 0;
  bool guessing_ = false;
};

}  // namespace slotwise::storage
