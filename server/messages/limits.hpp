// The bounds on what messages and tracking hold. docs/server-limits.md lists them.
#pragma once

#include <chrono>
#include <cstddef>

namespace slotwise::messages::limits {

inline constexpr std::size_t mib = std::size_t{1} << 20U;

/// What an item counts for beyond its text, in a queue, a set or a table.
inline constexpr std::size_t item_bytes = 64;

/// Pushes that wait for one client. With more, the next one ends its connection.
inline constexpr std::size_t inbox_bytes = 32 * mib;

/// Messages that wait for one other node. With more, the next ones have them dropped.
inline constexpr std::size_t link_bytes = 64 * mib;

/// A channel and a payload together: a whole request has no more.
inline constexpr std::size_t publication_bytes = 1024 * mib;

/// Messages that wait for their transaction or script to commit.
inline constexpr std::size_t uncommitted_bytes = 64 * mib;

inline constexpr std::size_t inbound_links = 4096;
inline constexpr std::size_t dials_at_once = 48;

/// A link that has carried nothing for this long is closed by its sender.
inline constexpr std::chrono::seconds link_idle_time{30};

/// All workers' tables of tracked keys together.
inline constexpr std::size_t tracked_bytes = 512 * mib;

/// Of one client in broadcast mode. Each is compared with each other when it is added.
inline constexpr std::size_t prefixes = 1024;
inline constexpr std::size_t prefix_bytes = 1024;

}  // namespace slotwise::messages::limits
