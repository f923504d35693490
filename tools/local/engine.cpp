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

fs::path cache_directory() {
  if (auto chosen = path_in("SLOTWISE_CACHE"); !chosen.empty()) return chosen;
  if (auto cache = path_in("XDG_CACHE_HOME"); !cache.empty()) return cache / "slotwise";
  return path_in("HOME") / ".cache/slotwise";
}

// Reads "Redis server v=7.0.15 sha=...". Valkey starts the line with "Valkey server" or "Server".
std::optional<engine> identify(const std::string& name) {
  const auto program = find_program(name);
  if (!program) return std::nullopt;
  const std::string banner = run({.arguments = {*program, "--version"}}).output;
  const auto version_at = banner.find("erver v=");
  if (version_at == std::string::npos) return std::nullopt;

  engine found{.program = *program, .valkey = !banner.starts_with("Redis")};
  char dot = 0;
  std::istringstream(banner.substr(banner.find('=', version_at) + 1)) >> found.major >> dot >>
      found.minor;
  return found.at_least(7, 0) ? std::optional(found) : std::nullopt;
}

template <class Predicate>
std::optional<engine> first_engine(Predicate wanted) {
  const fs::path cache = cache_directory();
  for (const fs::path& name :
       {cache / "valkey-9.1/bin/valkey-server", cache / "redis-8/bin/redis-server",
        fs::path("valkey-server"), fs::path("redis-server")}) {
    if (auto found = identify(name); found && wanted(*found)) return found;
  }
  return std::nullopt;
}

}  // namespace

std::string engine::name() const {
  return (valkey ? "Valkey " : "Redis ") + std::to_string(major) + '.' + std::to_string(minor);
}

std::optional<engine> find_engine(std::string_view name) {
  if (name.empty() || name == "valkey") {
    auto found = first_engine([](const engine& e) { return e.valkey; });
    if (found || !name.empty()) return found;
  }
  if (name.empty() || name == "redis") {
    return first_engine([](const engine& e) { return !e.valkey; });
  }
  if (name == "redis7" || name == "redis8") {
    return first_engine([&](const engine& e) { return !e.valkey && e.major == name.back() - '0'; });
  }
  throw failure("unknown engine '" + std::string(name) + "': use valkey, redis, redis7 or redis8");
}

engine require_engine(std::string_view name) {
  if (auto found = find_engine(name)) return *found;
  throw failure("found no " + std::string(name.empty() ? "Valkey or Redis" : name) +
                " server (version 7 or later) in " + cache_directory().string() +
                " or on PATH: install valkey-server or redis-server, or run tools/dev test");
}

}  // namespace slotwise::local
