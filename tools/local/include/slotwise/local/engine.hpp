// Finding the Valkey and Redis server programs that this machine has.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace slotwise::local {

/// A server program, and what it says it is.
struct engine {
  std::filesystem::path program;
  bool valkey = false;  ///< Otherwise Redis.
  int major = 0;
  int minor = 0;

  /// Such as "Valkey 9.1".
  std::string name() const;

  bool at_least(int major_version, int minor_version) const noexcept {
    return std::pair(major, minor) >= std::pair(major_version, minor_version);
  }
  bool announces_zones() const noexcept { return valkey && at_least(8, 0); }
  bool lists_zones() const noexcept { return valkey && at_least(9, 1); }  ///< In CLUSTER SLOTS.
  bool migrates_atomically() const noexcept { return valkey && at_least(9, 0); }
};

/// Finds `valkey`, `redis`, `redis7` or `redis8`; an empty name means Valkey, or else Redis.
/// Looks in `valkey-9.1/bin` and `redis-8/bin` under `$SLOTWISE_CACHE` (by default `slotwise` in
/// the user's cache folder), then on PATH. Versions before 7 are passed over. Throws on any other
/// name.
std::optional<engine> find_engine(std::string_view name = {});

/// As `find_engine`, but throws an error that says how to get the missing server.
engine require_engine(std::string_view name = {});

}  // namespace slotwise::local
