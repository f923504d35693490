// A worker's log: frames are appended in memory, and go to the devices behind the commands' backs.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "server/storage/device_io.hpp"
#include "server/storage/open_segment.hpp"
#include "server/storage/partition.hpp"
#include "server/storage/store_parts.hpp"

namespace slotwise::storage {

struct new_record {
  entry what;
  std::string_view body;
  segment_id segment = 0;  ///< Where `log_writer::append` put it.
};

/// No byte of a segment is written before all of the previous one is durable. So only a log's last
/// segment can be torn, and what survives a crash is all that was appended up to some point.
class log_writer {
public:
  log_writer(store_parts& store, std::size_t worker, device_io& io, turn_list& turns) noexcept
      : store_(store), worker_(worker), io_(io), turns_(turns) {}

  /// The free segments that appending these would take, or nothing if one fits in no segment.
  std::optional<std::uint32_t> segments_for(std::span<const new_record> records,
                                            generation origin = generation::none) const noexcept;

  /// Takes them from the pool for the `append` that follows at once.
  bool reserve(claimant who, std::uint32_t segments);

  /// A crash leaves all of them or none, unless they are the cleaner's, from an `origin`.
  void append(std::span<new_record> records, generation origin = generation::none);

  /// Later than every record so far, and earlier than the next.
  log_position position() const noexcept;

  /// The body at `where`, if it is still in memory. Valid until the next poll.
  const char* find(location where) const noexcept;

  frame_number last_frame() const noexcept { return last_; }
  frame_number durable_frame() const noexcept { return durable_; }

  /// Syncs as soon as possible. One sync serves all who ask while another is under way.
  void sync(frame_number frame) noexcept;

  /// The devices are so far behind that writes must wait.
  bool congested() const noexcept { return overdue_ || segments_.size() > max_segments_in_memory; }

  /// Too little is unwritten to be worth a write.
  bool caught_up() const noexcept;

  /// `client_reads` counts the records that clients have needed from a device.
  void tick(std::chrono::steady_clock::time_point now, std::uint64_t client_reads);

  /// Writes until the store fails, or until all is sealed and durable after `close`.
  task<bool> run();
  void close() noexcept { closing_ = true; }

private:
  static constexpr std::size_t max_segments_in_memory = 3;

  struct in_memory {
    std::unique_ptr<open_segment> segment;
    frame_number last_whole{};  // Once sealed: the last frame that ends in it or before.
  };

  struct retiring {
    segment_id id = 0;
    deletions deleting;
    frame_number after{};
  };

  struct unsynced {
    frame_number last{};
    std::chrono::steady_clock::time_point since;
  };

  open_segment* head() const noexcept;
  void seal_head();
  void open_next();
  std::uint32_t write_bytes() const noexcept;
  bool has_work() const noexcept;
  task<int> write_oldest();
  void advance(frame_number durable);

  store_parts& store_;
  std::size_t worker_;
  device_io& io_;
  turn_list& turns_;

  std::deque<in_memory> segments_;  // All but the last are sealed.
  std::vector<std::unique_ptr<open_segment>> unused_;
  std::deque<held_segment> reserved_;
  std::deque<retiring> retiring_;

  frame_number last_{};
  frame_number wanted_{};
  frame_number durable_{};
  frame_number confirmed_{};  // A frame on the device says that this one is durable.
  std::deque<unsynced> unsynced_;
  std::optional<std::chrono::steady_clock::time_point> last_tick_;
  std::chrono::steady_clock::time_point last_busy_;
  std::chrono::steady_clock::time_point readers_until_;
  std::uint64_t client_reads_ = 0;
  bool sparing_reads_ = false;
  bool confirm_ = false;
  bool overdue_ = false;
  bool closing_ = false;
};

}  // namespace slotwise::storage
