// A server under test, and what the kernel and its INFO say of it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <slotwise/local/server.hpp>

#include "servers/conditions.hpp"
#include "servers/memory_limit.hpp"

namespace slotwise::bench {

/// What one work asks of slotwise-server.
struct store_shape {
  std::uint64_t capacity_mib = 0;
  std::uint64_t cache_mib = 0;
  bool limits_memory = true;
};

/// An empty server on one core. One that keeps its values on disk is held to the memory limit.
class measured_server {
public:
  measured_server(const local::engine& engine, const conditions& given, const store_shape& shape);

  /// As the option `--servers` spells it.
  const std::string& name() const noexcept { return name_; }
  local::server& process() noexcept { return server_; }

  load_result run(const std::vector<traffic>& mix,
                  std::chrono::duration<double> time = std::chrono::hours(24)) const {
    return run_load(server_.address(), mix, time);
  }

  /// Sends a request for each key of `shape`, in order and pipelined.
  void sweep(traffic shape) const;

  /// Waits until its compaction or cleaning is over, and its files are written.
  void settle();

  /// Freezes it and writes its files, so that work it has put off waits for its own next turn.
  void suspend();
  void resume() noexcept { server_.thaw(); }

  double cpu_seconds() const;
  double resident_bytes() const { return 1024 * kernel_figure("status", "VmRSS"); }
  double disk_read_bytes() const { return kernel_figure("io", "read_bytes"); }

  /// A field of slotwise-server's `INFO storage`; NaN for another engine.
  double storage(std::string_view field);

private:
  double kernel_figure(const char* file, const std::string& field) const;
  void write_out_files() const;

  std::string name_;
  bool ours_;
  std::optional<memory_limit> limit_;
  local::server server_;
};

}  // namespace slotwise::bench
