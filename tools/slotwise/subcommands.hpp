// The program's subcommands: what each is given, and how it ends.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "drill/settings.hpp"

namespace slotwise::program {

enum class exit_status : std::uint8_t { done = 0, failed = 1, wrong_usage = 2 };

/// Ends the program with `wrong_usage`. Any other exception ends it with `failed`.
class usage_error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

struct cli_arguments {
  std::string url;
  std::string node;                  ///< Empty to let the client route.
  std::vector<std::string> command;  ///< Empty to read commands from standard input.
  bool json = false;
};

struct topology_arguments {
  std::string url;
  bool json = false;
};

struct route_arguments {
  std::string url;
  std::vector<std::string> keys;
  bool json = false;
};

struct cluster_up_arguments {
  std::string directory;
  std::uint16_t port = 0;
  std::size_t shards = 3;
  std::size_t replicas = 2;
  std::string engine = "valkey";
  std::chrono::nanoseconds node_timeout = std::chrono::seconds(10);
  bool json = false;
};

struct cluster_down_arguments {
  std::string directory;
  bool json = false;
};

struct drill_arguments {
  std::string url;
  drill::settings settings;
  bool yes = false;
  bool json = false;
};

exit_status run(const cli_arguments& arguments);
exit_status run(const topology_arguments& arguments);
exit_status run(const route_arguments& arguments);
exit_status run(const cluster_up_arguments& arguments);
exit_status run(const cluster_down_arguments& arguments);
exit_status run(const drill_arguments& arguments);

}  // namespace slotwise::program
