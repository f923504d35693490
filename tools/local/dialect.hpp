// What differs between the engines when a server is started.
#pragma once

#include <slotwise/local/server.hpp>

#include <string>
#include <vector>

namespace slotwise::local {

/// The ports that a server has besides the one for clients. 0: none.
struct side_ports {
  std::uint16_t bus = 0;
  std::uint16_t plain = 0;
  std::uint16_t metrics = 0;
};

struct dialect {
  bool has_bus = false;         ///< The nodes of a cluster talk to each other on a second port.
  bool has_plain_port = false;  ///< It can listen without TLS beside its TLS port.
  bool has_metrics = false;

  /// Writes the server's settings into its directory, and gives the arguments that start it.
  std::vector<std::string> (*prepare)(const server_options& options, const side_ports& ports);
};

const dialect& dialect_of(engine_family family) noexcept;

}  // namespace slotwise::local
