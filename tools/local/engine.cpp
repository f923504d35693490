// Finds server programs, and asks each what it is: Valkey also installs itself as redis-server.
#include <slotwise/local/engine.hpp>

#include <slotwise/local/failure.hpp>
#include <slotwise/local/process.hpp>

#include <cstdlib>
#include <sstream>

namespace slotwise::local {
namespace {

namespace fs = std::filesystem;

fs::path path_in(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

std::optional<fs::path> slotwise_server() {
  std::error_code unknown;
  fs::path home = fs::read_symlink("/proc/self/exe", unknown).parent_path();
  if (home.parent_path().filename() == "tests") home = home.parent_path().parent_path() / "bin";
  const auto beside = find_program(home / "slotwise-server");
  return beside ? beside : find_program("slotwise-server");
}

// Reads the version in "Redis server v=7.0.15 sha=..." or "kvrocks version 2.14.0 (commit...".
// Valkey starts the line with "Valkey server" or "Server".
std::optional<engine> identify(const std::string& name) {
  const auto program = find_program(name);
  if (!program) return std::nullopt;
  const std::string banner = run({.arguments = {*program, "--version"}}).output;
  const bool kvrocks = banner.starts_with("kvrocks version ");
  const std::string_view label = kvrocks ? "version " : "erver v=";
  const auto label_at = banner.find(label);
  if (label_at == std::string::npos) return std::nullopt;

  engine found{.program = *program};
  if (banner.starts_with("Redis")) found.family = engine_family::redis;
  if (kvrocks) found.family = engine_family::kvrocks;
  char dot = 0;
  std::istringstream(banner.substr(label_at + label.size())) >> found.major >> dot >> found.minor;
  return kvrocks || found.at_least(7, 0) ? std::optional(found) : std::nullopt;
}

std::optional<engine> first_of(const std::vector<fs::path>& programs, engine_family family,
                               std::optional<int> major = {}) {
  for (const fs::path& name : programs) {
    auto found = identify(name);
    if (found && found->family == family && (!major || found->major == major)) return found;
  }
  return std::nullopt;
}

}  // namespace

fs::path cache_directory() {
  if (auto chosen = path_in("SLOTWISE_CACHE"); !chosen.empty()) return chosen;
  if (auto cache = path_in("XDG_CACHE_HOME"); !cache.empty()) return cache / "slotwise";
  return path_in("HOME") / ".cache/slotwise";
}

std::string engine::name() const {
  const std::string version = std::to_string(major) + '.' + std::to_string(minor);
  switch (family) {
    case engine_family::valkey: return "Valkey " + version;
    case engine_family::redis: return "Redis " + version;
    case engine_family::kvrocks: return "Kvrocks " + version;
    case engine_family::slotwise: break;
  }
  return "slotwise-server";
}

std::optional<engine> find_engine(std::string_view name) {
  const fs::path cache = cache_directory();
  if (name == "slotwise") {
    const auto program = slotwise_server();
    return program ? std::optional(engine{*program, engine_family::slotwise}) : std::nullopt;
  }
  if (name == "kvrocks") {
    return first_of({cache / "kvrocks/bin/kvrocks", "kvrocks"}, engine_family::kvrocks);
  }
  const std::vector<fs::path> programs = {cache / "valkey-9.1/bin/valkey-server",
                                          cache / "redis-8/bin/redis-server", "valkey-server",
                                          "redis-server"};
  if (name.empty() || name == "valkey") {
    auto found = first_of(programs, engine_family::valkey);
    if (found || !name.empty()) return found;
  }
  if (name.empty() || name == "redis") return first_of(programs, engine_family::redis);
  if (name == "redis7" || name == "redis8") {
    return first_of(programs, engine_family::redis, name.back() - '0');
  }
  throw failure("unknown engine '" + std::string(name) +
                "': use slotwise, valkey, redis, redis7, redis8 or kvrocks");
}

engine require_engine(std::string_view name) {
  if (auto found = find_engine(name)) return *found;
  if (name == "slotwise") {
    throw failure("found no slotwise-server beside this program or on PATH: run tools/dev build");
  }
  if (name == "kvrocks") {
    throw failure("found no kvrocks in " + cache_directory().string() +
                  " or on PATH: run tools/dev bench, with micromamba on PATH");
  }
  throw failure("found no " + std::string(name.empty() ? "Valkey or Redis" : name) +
                " server (version 7 or later) in " + cache_directory().string() +
                " or on PATH: install valkey-server or redis-server, or run tools/dev test");
}

}  // namespace slotwise::local
