// Clients that keep a store busy with random work, and the model abreast of it.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/storage/random_command.hpp"
#include "server/storage/running_store.hpp"
#include "server/storage/store_model.hpp"

namespace slotwise::test {

struct client_counts {
  std::uint64_t commits = 0;
  std::uint64_t refused_as_full = 0;
  std::uint64_t durable_replies = 0;
  std::uint64_t flushes = 0;
  std::uint64_t scans = 0;  ///< That reached their end.
};

/// Everything here throws `broken_promise`.
class store_clients {
public:
  /// What the devices are doing wrong, and so which refusals are in order.
  struct excuses {
    bool reads_fail = false;
    bool file_system_is_full = false;
  };

  store_clients(running_store& store, store_model& model, dice& random, const command_mix& mix,
                const storage::unix_ms& clock, client_counts& counts);
  ~store_clients() { store_.after_poll = nullptr; }

  /// Gives each client the chance to begin something, or to go on.
  void step();
  /// Turns until every client has finished.
  void drain();

  excuses excused;

private:
  enum class job : std::uint8_t { command, durability, flush, scan };

  struct client {
    client(storage::partition& owner, std::size_t number, job first, storage::unix_ms now)
        : from(owner), worker(number), doing(first), since(now) {}

    caller from;
    std::size_t worker;
    job doing;
    storage::unix_ms since;
    std::optional<random_command> command;
    storage::frame_number frame{};
    storage::scan_position cursor;
    std::uint64_t scan_version = 0;
    std::map<std::string, int> visits;
  };

  void begin();
  void advance_all();
  /// These say whether the client has finished.
  bool advance(client& one);
  bool run_command(client& one);
  bool await_durability(client& one);
  bool flush(client& one);
  bool scan(client& one);
  bool committed(client& one, storage::frame_number frame, const key_changes& changes);
  bool refused(client& one, storage::outcome result, std::size_t written_bytes);
  void note_evictions(std::size_t worker);

  running_store& store_;
  store_model& model_;
  dice& random_;
  const command_mix& mix_;
  const storage::unix_ms& clock_;
  client_counts& counts_;
  std::uint64_t concurrency_;
  std::uint64_t durable_percent_;
  std::vector<std::uint64_t> evicted_;
  std::list<client> clients_;
};

}  // namespace slotwise::test
