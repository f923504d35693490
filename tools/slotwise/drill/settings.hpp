// What a drill is asked to do.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>

namespace slotwise::program::drill {

using clock = std::chrono::steady_clock;
using duration = std::chrono::nanoseconds;

struct settings {
  std::string scenario = "slow-shard";

  std::string fault = "auto";
  std::size_t shard = 0;  ///< The one that gets the fault, as `slotwise topology` numbers them.
  duration length = std::chrono::seconds(5);
  duration delay = std::chrono::milliseconds(200);  ///< What the faults that slow add.
  std::uint32_t error_percent = 50;                 ///< Of the commands, for the fault `errors`.

  std::uint32_t rate = 2000;  ///< GETs a second, over all shards.
  std::size_t threads = 0;    ///< Blocking threads that make the calls; 0 for the async client.
  bool compare = false;

  duration within = std::chrono::milliseconds(250);  ///< A later answer counts as none.
  double objective_percent = 99;
};

}  // namespace slotwise::program::drill
