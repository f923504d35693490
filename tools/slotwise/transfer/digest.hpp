// A value boiled down to a few words that are equal for equal contents, on any engine and in
// whatever order and pieces it was read.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "transfer/record.hpp"

namespace slotwise::program::transfer {

struct digest {
  struct sum {
    std::uint64_t low = 0;
    std::uint64_t high = 0;

    bool operator==(const sum&) const = default;
  };

  std::string type;  ///< Empty if there is no such key.
  std::int64_t expires_at_ms = 0;
  sum content;
  sum field_expiries;
  sum stream_state;
  std::uint64_t list_length = 0;

  void add(const piece& next);

  /// Takes the type and the expiry, which a large value has only once it has been read.
  void finish(const record& whole);

  /// One number for all of it and the key's name.
  std::uint64_t fingerprint(const std::string& key) const;
};

/// Reads a large value to its end. Throws `bad_result_access`.
digest digest_of(record& value);

/// How the target's key differs from the source's, in words, or empty if it does not.
std::string difference(const digest& source, const digest& target,
                       std::chrono::nanoseconds ttl_tolerance);

}  // namespace slotwise::program::transfer
