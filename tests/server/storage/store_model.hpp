// What a store should hold, and what a crash may take from it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/storage/partition.hpp"

namespace slotwise::test {

/// Stands for a value or a page.
struct fingerprint {
  fingerprint() = default;
  explicit fingerprint(std::string_view bytes)
      : size(bytes.size()), hash(std::hash<std::string_view>()(bytes)) {}
  bool operator==(const fingerprint&) const = default;

  std::size_t size = 0;
  std::size_t hash = 0;
};

struct key_state {
  storage::value_type type = storage::value_type::string;
  storage::unix_ms expires_at = storage::never;
  fingerprint value;
  std::vector<fingerprint> pages;  ///< Of its object. The value's first byte is their number.

  bool operator==(const key_state&) const = default;
};

using key_states = std::map<std::string, key_state>;
using key_changes = std::map<std::string, std::optional<key_state>>;  ///< Nothing: deleted.

std::string describe(const std::optional<key_state>& state);

class store_model {
public:
  explicit store_model(const storage::unix_ms& clock) : clock_(clock) {}

  /// Nothing if the key has expired.
  std::optional<key_state> find(const std::string& key) const;
  key_states live() const;
  key_states live(std::size_t worker) const;

  /// Counts commits, so that a scan can tell which keys have been there since it began.
  std::uint64_t version() const noexcept { return version_; }
  bool present_since(const std::string& key, std::uint64_t version) const;

  void commit(std::size_t worker, storage::frame_number frame, const key_changes& changes);
  /// Deletions that the engine chose, in frames up to `last` and in an order of its own.
  void evict(std::size_t worker, storage::frame_number last, const key_changes& changes);
  void mark_durable(std::size_t worker, storage::frame_number frame);
  void mark_all_durable();

  /// Throws `broken_promise` unless each worker's share of `found` is what it was after some frame
  /// at or after its last durable one. Then goes on from there, with a new number of workers.
  /// Gives the number of commits lost.
  std::uint64_t recover(key_states found, std::size_t workers);

private:
  struct step {
    storage::frame_number frame;
    key_changes undo;
    bool atomic = true;
  };

  std::optional<key_state> unless_expired(std::optional<key_state> state) const;
  std::size_t worker_of(const std::string& key) const;
  std::uint64_t match(std::size_t worker, const key_states& found) const;

  const storage::unix_ms& clock_;
  key_states keys_;
  std::map<std::string, std::uint64_t> created_;
  std::vector<std::deque<step>> at_risk_{1};
  std::uint64_t version_ = 0;
};

}  // namespace slotwise::test
