// How each engine is set up for the benchmark, and how its use of the machine is read.
#include "servers/measured_server.hpp"

#include <fcntl.h>

#include <cmath>
#include <thread>

#include <fmt/core.h>

#include <slotwise/local/failure.hpp>
#include <slotwise/local/wait.hpp>
#include <slotwise/proto/text.hpp>

namespace slotwise::bench {
namespace {

using local::engine_family;
using namespace std::chrono_literals;

// Its eight worker threads stay: they are how it overlaps disk reads.
std::vector<std::string> kvrocks_config(const server_conditions& given) {
  return {"rocksdb.compression no",
          "rocksdb.block_size 4096",
          fmt::format("rocksdb.block_cache_size {}", given.cache_mib()),
          fmt::format("rocksdb.write_buffer_size {}", given.scaled_mib(64, 4)),
          "rocksdb.max_write_buffer_number 2",
          "rocksdb.wal_ttl_seconds 0",  // Old logs are kept only for replicas.
          "rocksdb.wal_size_limit_mb 0"};
}

std::vector<std::string> slotwise_flags(const server_conditions& given, const store_shape& shape) {
  std::vector<std::string> flags = given.our_flags;
  const auto unless_given = [&](const std::string& flag, const std::string& value) {
    if (std::ranges::none_of(flags, [&](auto& word) { return word.starts_with(flag); })) {
      flags.insert(flags.end(), {flag, value});
    }
  };
  unless_given("--workers", std::to_string(shape.workers));
  unless_given("--capacity", fmt::format("{}MiB", shape.capacity_mib));
  unless_given("--cache", fmt::format("{}MiB", shape.cache_mib));
  return flags;
}

local::server_options under(const std::optional<memory_limit>& limit,
                            local::server_options options) {
  if (limit) options.launcher = limit->launcher();
  return options;
}

std::optional<memory_limit> limit_for(const local::engine& engine, const server_conditions& given,
                                      const store_shape& shape) {
  const bool on_disk = engine.is_slotwise() || engine.family == engine_family::kvrocks;
  if (!on_disk || given.memory_mib() == 0 || !shape.limits_memory) return std::nullopt;
  return std::optional<memory_limit>(std::in_place, given.memory_mib() * mebibyte);
}

}  // namespace

std::string short_name(const local::engine& engine) {
  return proto::to_lower(engine.name().substr(0, engine.name().find_first_of(" -")));
}

local::server_options options_for(const local::engine& engine, const server_conditions& given,
                                  const store_shape& shape) {
  local::server_options options{.engine = engine, .cpus = {given.cpus.server_cpus.front()}};
  if (shape.on_every_cpu) options.cpus = given.cpus.all_cpus;
  if (engine.family == engine_family::kvrocks) options.config = kvrocks_config(given);
  if (engine.is_slotwise()) options.flags = slotwise_flags(given, shape);
  return options;
}

measured_server::measured_server(const local::engine& engine, const server_conditions& given,
                                 const store_shape& shape)
    : name_(short_name(engine)),
      ours_(engine.is_slotwise()),
      limit_(limit_for(engine, given, shape)),
      server_(under(limit_, options_for(engine, given, shape))) {}

void measured_server::settle() {
  const auto is_idle = [&] {
    write_out_files();
    const double before = cpu_seconds();
    std::this_thread::sleep_for(200ms);
    return cpu_seconds() - before < 0.02;
  };
  if (!local::eventually(is_idle, 5min)) throw local::failure(name_ + " does not come to rest");
}

void measured_server::suspend() {
  server_.freeze();
  write_out_files();
}

void measured_server::write_out_files() const {
  ::syncfs(local::descriptor(::open(server_.directory().c_str(), O_RDONLY | O_CLOEXEC)).get());
}

double measured_server::storage(std::string_view field) {
  if (!ours_) return std::nan("");
  const std::string value = server_.call({"INFO", "storage"}).field(field);
  if (value.empty()) throw local::failure(fmt::format("INFO storage does not give {}", field));
  return std::stod(value);
}

}  // namespace slotwise::bench
