// Work that every contender does in turn, on a healthy cluster.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "clients/contenders.hpp"
#include "meters.hpp"
#include "report.hpp"

namespace slotwise::bench {

struct workload {
  std::string name;
  std::string description;
  /// One round of about `time`. Nothing if the contender cannot do this work.
  std::function<std::optional<figures>(const contender&, const data_set&, clock::duration time)>
      run;
  std::vector<std::string> deciding = {};  ///< As in `comparison`.
  bool tls = false;
  std::optional<std::size_t> value_bytes = {};  ///< If the work is about a size of its own.
};

std::vector<workload> all_workloads();

/// One round in which 64 threads call `client`, which was made for that many.
figures call_from_threads(blocking_client& client, const data_set& data, clock::duration time);

}  // namespace slotwise::bench
