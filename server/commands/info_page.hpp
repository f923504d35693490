// The text of INFO as it is written, and the sections that have files of their own.
#pragma once

#include <chrono>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "server/node/node_report.hpp"

namespace slotwise::commands {

class info_page {
public:
  info_page(server::node_state& shared, const server::node_report& gathered) noexcept
      : node(shared), report(gathered) {}

  void field(std::string_view name, const auto& value) {
    fmt::format_to(std::back_inserter(text), "{}:{}\r\n", name, value);
  }
  void flag(std::string_view name, bool value) { field(name, value ? 1 : 0); }
  void decimal(std::string_view name, double value, int places = 2) {
    field(name, fmt::format("{:.{}f}", value, places));
  }

  /// With a second field for people, as in `1.50M`.
  void bytes(std::string_view name, std::uint64_t count) {
    constexpr std::string_view units = "BKMGTP";
    auto scaled = static_cast<double>(count);
    std::size_t unit = 0;
    for (; scaled >= 1024 && unit + 1 < units.size(); ++unit) scaled /= 1024;
    field(name, count);
    field(std::string(name) + "_human",
          fmt::format("{:.{}f}{}", scaled, unit == 0 ? 0 : 2, units[unit]));
  }

  server::node_state& node;
  const server::node_report& report;
  const std::chrono::steady_clock::time_point now = std::chrono::steady_clock::now();
  std::string text;
};

void write_replication(info_page& out);
void write_sync_counts(info_page& out);

}  // namespace slotwise::commands
