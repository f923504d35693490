// slotwise-server: a Valkey-compatible cluster node that keeps its values on SSD.
#include <cstdlib>
#include <exception>

#include "server/cluster/description.hpp"
#include "server/net/lifecycle.hpp"
#include "server/node/read_settings.hpp"

int main(int argc, char** argv) {
  using namespace slotwise::server;
  constexpr int wrong_usage = 2;
  try {
    const auto given = read_settings(argc, argv);
    if (const int* status = std::get_if<int>(&given)) return *status;
    const auto& config = std::get<settings>(given);
    log::set_level(config.log_level);
    return config.check ? check(config) : serve(config);
  } catch (const topology_error& problem) {
    log::error(problem.what());
    return wrong_usage;
  } catch (const std::exception& problem) {
    log::error(problem.what());
    return EXIT_FAILURE;
  }
}
