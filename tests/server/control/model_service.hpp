// A model of replication::service: it obeys orders, and copies real data.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "server/control/schema.hpp"

namespace slotwise::test {

using control::time_point;

/// The model has a list of writes in each of a few slots, evenly spaced.
inline constexpr std::size_t sample_count = 8;
constexpr hash_slot sample_slot(std::size_t sample) {
  return static_cast<hash_slot>(sample * (slot_count / sample_count));
}
bool has_sample(const std::vector<slot_range>& slots, std::size_t sample);

/// Immutable, so that copies of a list share it.
struct write_list {
  std::uint32_t last;
  std::shared_ptr<const write_list> earlier;
};

struct model_data {
  std::array<std::shared_ptr<const write_list>, sample_count> samples;
  replication::position at;
  /// The histories that led here, each with the offset at which it began.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> lineage;
};

struct model_disk {
  model_data data;
  replication::copy_state copy = replication::copy_state::empty;
};

/// A message carries the sender's whole state, which stands for the stream up to there.
class model_service {
public:
  using message = std::function<void(model_service& receiver, time_point now)>;

  struct hooks {
    /// It may be lost or late. Those from one sender to one receiver arrive in order.
    std::function<void(const node_id& to, message)> send;
    std::function<void(std::uint32_t write)> confirmed;  ///< As by WAIT 1.
    std::function<std::uint64_t()> random;
  };

  model_service(node_id self, model_disk& disk, hooks world, time_point now);

  void load() { loaded_ = true; }
  void fail() { failed_ = true; }
  void obey(const replication::orders& next, time_point now);
  void tick(time_point now);  ///< Makes all durable, and speaks to its peers.
  void close();
  void crash();
  void hang_up(const node_id& peer);  ///< Its process has ended, and the link was reset.

  bool takes_writes(std::size_t sample) const;
  void write(std::size_t sample, std::uint32_t id, time_point now);

  replication::status status(time_point now) const;
  const model_data& data() const noexcept { return now_.data; }
  bool loaded() const noexcept { return loaded_; }

private:
  struct link {
    time_point heard_at;
    time_point promise_asked_at;
    bool in_sync = false;
    std::uint64_t offset = 0;
    std::uint64_t durable = 0;
  };
  struct copying {
    replication::move_status status;
    std::optional<std::uint64_t> ends_at;  ///< An import's last byte, in this node's stream.
  };

  bool leads() const noexcept { return orders_.what == replication::duty::lead && !failed_; }
  void speak(time_point now);
  void on_stream(const node_id& from, replication::term in_term, const model_data& theirs,
                 time_point asked_at, time_point now);
  void on_answer(const node_id& from, replication::term in_term, link answer);
  void on_slots(const node_id& from, const replication::export_order& move,
                const model_data& theirs, time_point now);
  void set_sample(std::size_t sample, std::shared_ptr<const write_list> list);

  const node_id self_;
  model_disk& disk_;
  const hooks world_;
  model_disk now_;
  replication::orders orders_;
  bool loaded_ = false;
  bool failed_ = false;

  time_point promised_at_;
  time_point heard_at_;
  time_point synced_at_;  ///< With whichever primary it last had.
  int pieces_left_ = 0;

  std::map<std::string, link> links_;
  std::map<std::uint64_t, std::uint32_t> unconfirmed_;  ///< Writes, by offset.
  std::map<replication::move_id, copying> exports_;
  std::map<replication::move_id, copying> imports_;
};

}  // namespace slotwise::test
