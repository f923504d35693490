// The log, written by spdlog.
#include "server/node/log.hpp"

#include <array>
#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <slotwise/proto/text.hpp>

namespace slotwise::server::log {
namespace {

constexpr std::chrono::seconds refusal_interval{10};

std::atomic<level> least_level{level::info};

spdlog::logger& standard_error() {
  static spdlog::logger logger = [] {
    spdlog::logger made("", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
    made.set_level(spdlog::level::trace);
    return made;
  }();
  return logger;
}

}  // namespace

void set_level(level least) noexcept { least_level.store(least, std::memory_order_relaxed); }

level current_level() noexcept { return least_level.load(std::memory_order_relaxed); }

void write(level which, std::string_view text) {
  constexpr std::array levels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                 spdlog::level::err};
  if (!enabled(which)) return;
  const std::string line = proto::readable(text);
  standard_error().log(levels.at(static_cast<std::size_t>(which)), spdlog::string_view_t(line));
}

void refusal(std::string_view kind, std::string_view text) {
  struct history {
    std::chrono::steady_clock::time_point quiet_until;
    std::uint64_t left_out = 0;
  };
  static std::mutex mutex;
  static std::map<std::string_view, history> kinds;

  const auto now = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex);
  history& past = kinds[kind];
  if (now < past.quiet_until) {
    ++past.left_out;
    return;
  }
  const std::uint64_t left_out = std::exchange(past, {now + refusal_interval}).left_out;
  lock.unlock();

  std::string line(text);
  if (left_out > 0) line += " (and " + std::to_string(left_out) + " like it, not logged)";
  warning(line);
}

}  // namespace slotwise::server::log
