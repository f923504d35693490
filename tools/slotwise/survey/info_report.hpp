// What a node's INFO says, in terms that hold for Valkey, Redis and slotwise-server alike.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <slotwise/address.hpp>
#include <slotwise/decode.hpp>

namespace slotwise::program {

struct replica_lag {
  std::uint64_t bytes = 0;
  std::optional<double> seconds;  ///< Only slotwise-server knows.
};

/// Such as `12 ms, 4 KiB`.
std::string describe(const replica_lag& lag);

/// Memory on Valkey and Redis, and the store on slotwise-server.
struct space_use {
  std::uint64_t used_bytes = 0;
  std::uint64_t limit_bytes = 0;  ///< 0: there is none.

  double percent() const noexcept {
    return limit_bytes == 0
               ? 0
               : 100 * static_cast<double>(used_bytes) / static_cast<double>(limit_bytes);
  }
};

struct key_counts {
  std::uint64_t all = 0;
  std::uint64_t expiring = 0;
  std::uint64_t with_expiring_fields = 0;
};

/// Since the node's start, without the commands that only watch or connect, such as INFO.
struct command_totals {
  std::uint64_t calls = 0;
  std::uint64_t usec = 0;
  std::uint64_t errors = 0;  ///< Redirects too.
};

struct info_report {
  std::string text;
  std::chrono::steady_clock::time_point arrived;

  std::string_view field(std::string_view name) const noexcept;

  /// 0 if there is no such field.
  std::uint64_t number(std::string_view name) const noexcept;

  bool is_slotwise() const noexcept { return !field("slotwise_version").empty(); }

  /// Such as `Valkey 9.1.0`.
  std::string engine() const;

  /// Of a primary's replicas, by the addresses that it knows them under.
  std::map<address, replica_lag> lags() const;

  /// Why it is a replica that is of no use just now, such as `has no link to its primary`, or
  /// empty.
  std::string_view replication_trouble() const noexcept;

  bool fails_to_write() const noexcept;

  space_use space() const;
  key_counts keys() const;
  std::map<std::uint32_t, key_counts> keys_by_database() const;
  command_totals commands() const;
  std::map<std::string, std::uint64_t> calls_by_command() const;

  /// By the node's own clock, if it tells that.
  std::chrono::system_clock::time_point time() const;
};

/// By how much a counter has risen. One that fell was reset, and holds what has come since.
constexpr std::uint64_t rise(std::uint64_t before, std::uint64_t after) noexcept {
  return after >= before ? after - before : after;
}

}  // namespace slotwise::program

template <>
struct slotwise::decoder<slotwise::program::info_report> {
  static bool decode(resp::view from, program::info_report& to);
};
