// Finding the server programs that this machine has.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace slotwise::local {

enum class engine_family : std::uint8_t { valkey, redis, slotwise, kvrocks };

/// A server program, and what it says it is.
struct engine {
  std::filesystem::path program;
  engine_family family = engine_family::valkey;
  int major = 0;
  int minor = 0;

  /// Such as "Valkey 9.1".
  std::string name() const;

  bool at_least(int major_version, int minor_version) const noexcept {
    return std::pair(major, minor) >= std::pair(major_version, minor_version);
  }
  bool is_valkey(int since_major = 0, int since_minor = 0) const noexcept {
    return family == engine_family::valkey && at_least(since_major, since_minor);
  }
  bool is_slotwise() const noexcept { return family == engine_family::slotwise; }

  bool announces_zones() const noexcept { return is_slotwise() || is_valkey(8, 0); }
  /// In CLUSTER SLOTS.
  bool lists_zones() const noexcept { return is_slotwise() || is_valkey(9, 1); }
  bool migrates_atomically() const noexcept { return is_slotwise() || is_valkey(9, 0); }
};

/// `$SLOTWISE_CACHE`, by default `slotwise` in the user's cache folder: where tools/dev installs.
std::filesystem::path cache_directory();

/// Finds `slotwise`, `valkey`, `redis`, `redis7`, `redis8` or `kvrocks`; an empty name means
/// Valkey, or else Redis. Looks for slotwise-server beside the running program (for a test, in its
/// build's `bin`) and for the others in `cache_directory()`, then on PATH. Valkey and Redis before
/// version 7 are passed over. Throws on any other name.
std::optional<engine> find_engine(std::string_view name = {});

/// As `find_engine`, but throws an error that says how to get the missing server.
engine require_engine(std::string_view name = {});

}  // namespace slotwise::local
