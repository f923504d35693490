// Work of slotwise alone, on servers that it has to itself and may break.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "clients/client_work.hpp"

namespace slotwise::bench {

struct incident {
  std::string name;
  std::string description;
  /// Adds all its rounds to `results`, or none if it lacks what it `needs`.
  std::function<void(const client_conditions&, comparison& results)> run;
  bool usual = false;
  std::string needs = {};
};

std::vector<incident> all_incidents();

// Those that have a file of their own.
void compare_with_proxy(const client_conditions& given, comparison& results);
void soak(const client_conditions& given, comparison& results);

}  // namespace slotwise::bench
