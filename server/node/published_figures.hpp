// The numbers that INFO and the metrics both publish, each listed once.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "server/node/meta_stats.hpp"
#include "server/storage/stats.hpp"

namespace slotwise::server {

template <class Stats>
struct published_figure {
  std::string_view field;   ///< In INFO.
  std::string_view metric;  ///< After `slotwise_server_`. A counter's ends with `_total`.
  std::uint64_t Stats::* value;
  std::string_view help;
};

std::span<const published_figure<storage::partition_stats>> partition_figures() noexcept;
std::span<const published_figure<storage::space_stats>> space_figures() noexcept;
std::span<const published_figure<meta_stats>> meta_figures() noexcept;

}  // namespace slotwise::server
