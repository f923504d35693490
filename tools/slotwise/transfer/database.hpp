// The source or the target of a transfer: a client with room for large values, and what its
// servers are and can do.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/client.hpp>

#include "survey/info_report.hpp"
#include "transfer/record.hpp"
#include "transfer/settings.hpp"

namespace slotwise::program::transfer {

/// A reply as its leaves in order, which is the same in RESP2 and RESP3. Null has none.
struct flat_reply {
  word_vector words;

  std::int64_t number() const noexcept { return words.empty() ? 0 : number_in(words.front()); }
};

using request = command<flat_reply>;
using answer = result<flat_reply>;

template <class... Words>
request ask(Words&&... words) {
  return cmd::call<flat_reply>(std::forward<Words>(words)...);
}

enum class side : std::uint8_t { source, target };

/// May be used from any thread.
class database {
public:
  /// `url` is that of `--from` or `--to`. Throws if it cannot connect.
  database(side which, std::string_view url, const job_settings& job);

  client& db() noexcept { return db_; }

  template <class T>
  std::vector<result<T>> run(const batch<T>& requests) {
    return requests.empty() ? std::vector<result<T>>() : db_.exec(requests);
  }

  /// Throws `bad_result_access`.
  flat_reply run(const request& one) { return db_.exec(one).value(); }

  /// `command key` for each key.
  std::vector<answer> run_for_each(std::string_view command, const word_vector& keys);

  /// Returns once the key's shard answers. Throws if it does not within the timeout.
  void await_shard_of(const std::string& key);

  std::uint64_t key_count();
  std::uint32_t number() const noexcept { return number_; }

  /// Every node, the primaries first.
  std::vector<address> nodes() const;

  /// Of the primaries that gave theirs, as of connecting.
  const std::vector<info_report>& reports() const noexcept { return reports_; }

  /// The run ids of those primaries, in order. A restart or a failover changes them.
  word_vector primary_runs() const;

  /// Throws unless the primaries are still those processes, and so have all that they acknowledged.
  void require_same_primaries();

  /// Such as `Redis 7.0.15`.
  std::string engine() const;

  /// How far its clock is ahead of this machine's.
  std::chrono::milliseconds clock_lead() const noexcept { return clock_lead_; }

  /// Unix time by its clock.
  std::int64_t now_ms() const noexcept;

  /// Whether a key with that expiry would be gone by now.
  bool is_past(std::int64_t expires_at_ms) const noexcept;

  bool has_type(std::string_view type) const;
  bool has_field_expiry() const noexcept { return field_expiry_; }
  bool has_memory_usage() const noexcept { return memory_usage_; }

  /// Asks when `key` expires. Before Redis 7 the answer is off by a round trip.
  request ask_expiry(std::string_view key) const;
  /// Sets the expiry from that answer, or notes that the key is gone.
  void take_expiry(record& value, std::int64_t answered) const;

private:
  void probe();

  side side_;
  std::chrono::nanoseconds timeout_;
  std::uint32_t number_ = 0;
  client db_;
  std::vector<info_report> reports_;
  std::chrono::milliseconds clock_lead_{0};
  std::vector<std::string_view> missing_types_;
  bool field_expiry_ = false;
  bool memory_usage_ = false;
  bool expire_time_ = false;
};

/// Whether the server's error begins with `text`.
bool says(const error& failure, std::string_view text) noexcept;

}  // namespace slotwise::program::transfer

template <>
struct slotwise::decoder<slotwise::program::transfer::flat_reply> {
  static bool decode(resp::view from, program::transfer::flat_reply& to);
};
