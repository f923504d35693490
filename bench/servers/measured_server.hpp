// A server under test, and what the kernel and its INFO say of it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <slotwise/local/server.hpp>

#include "meters.hpp"
#include "servers/conditions.hpp"
#include "servers/memory_limit.hpp"

namespace slotwise::bench {

/// What one work asks of slotwise-server.
struct store_shape {
  std::uint64_t capacity_mib = 0;
  std::uint64_t cache_mib = 0;
  bool limits_memory = true;
  std::size_t workers = 1;
  bool on_every_cpu = false;
};

/// As the option `--servers` spells it.
std::string short_name(const local::engine& engine);

/// For `engine` as the benchmark sets it up, but for the memory limit.
local::server_options options_for(const local::engine& engine, const server_conditions& given,
                                  const store_shape& shape);

/// An empty server, usually on one core. One that keeps its values on disk is held to the memory
/// limit.
class measured_server {
public:
  measured_server(const local::engine& engine, const server_conditions& given,
                  const store_shape& shape);

  const std::string& name() const noexcept { return name_; }
  local::server& process() noexcept { return server_; }

  load_result run(const std::vector<traffic>& mix,
                  std::chrono::duration<double> time = std::chrono::hours(24)) const {
    return run_load(server_.address(), mix, time);
  }

  void sweep(const traffic& shape) const { sweep_keys(server_.address(), shape); }

  /// Waits until its compaction or cleaning is over, and its files are written.
  void settle();

  /// Freezes it and writes its files, so that work it has put off waits for its own next turn.
  void suspend();
  void resume() noexcept { server_.thaw(); }

  double cpu_seconds() const { return cpu_seconds_of(server_.pid()); }
  double resident_bytes() const { return 1024 * resident_kib_of(server_.pid()); }
  double disk_read_bytes() const { return kernel_figure(server_.pid(), "io", "read_bytes"); }

  /// A field of slotwise-server's `INFO storage`; NaN for another engine.
  double storage(std::string_view field);

private:
  void write_out_files() const;

  std::string name_;
  bool ours_;
  std::optional<memory_limit> limit_;
  local::server server_;
};

}  // namespace slotwise::bench
