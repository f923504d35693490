// Keys and totals go to standard output. Progress goes to standard error, unless it is JSON.
#include "transfer/report.hpp"

#include <algorithm>
#include <fstream>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <slotwise/proto/quantity.hpp>

#include "json_output.hpp"
#include "seconds.hpp"
#include "terminal.hpp"

namespace slotwise::program::transfer {
namespace {

std::string fate_name(fate what) {
  constexpr std::array<std::string_view, counted_fates> names{
      "copied", "same", "gone", "repaired", "conflict", "different", "failed"};
  return std::string(names.at(static_cast<std::size_t>(what)));
}

std::string_view fate_phrase(fate what) {
  constexpr std::array<std::string_view, counted_fates> phrases{"copied",
                                                                "the same on both sides",
                                                                "expired or deleted meanwhile",
                                                                "repaired",
                                                                "in conflict",
                                                                "different",
                                                                "failed"};
  return phrases.at(static_cast<std::size_t>(what));
}

/// getrusage would count the process that started this one.
std::uint64_t peak_memory_bytes() {
  std::ifstream status("/proc/self/status");
  std::uint64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes * 1024;
}

}  // namespace

report::report(bool as_json, std::vector<fate> shown) : json_(as_json), shown_(std::move(shown)) {}

double report::seconds() const { return in_seconds(std::chrono::steady_clock::now() - started_); }

void report::begin(std::string_view activity, std::uint64_t expected, std::uint64_t done) {
  activity_ = activity;
  begun_at_ = seconds();
  expected_ = expected;
  done_ = done_earlier_ = done;
}

void report::add(const std::string& key, const outcome& end) {
  ++done_;
  if (end.what == fate::uncounted) return;
  ++counts_.at(static_cast<std::size_t>(end.what));
  if (!end.is_problem() && end.what != fate::repaired) return;
  const std::scoped_lock lock(output_);
  if (json_) {
    print_json(
        {{"key", json_bytes(key)}, {"outcome", fate_name(end.what)}, {"reason", end.reason}});
  } else {
    print_line(fmt::format("{} {}: {}", fate_name(end.what), in_quotes(key), escaped(end.reason)));
  }
}

void report::print_progress() {
  const std::uint64_t done = done_;
  const std::uint64_t expected = std::max(expected_, done);
  const double rate = static_cast<double>(done - done_earlier_) / (seconds() - begun_at_);
  const std::scoped_lock lock(output_);
  if (json_) {
    print_json({{"progress",
                 {{"activity", activity_},
                  {"keys", done},
                  {"expected", expected},
                  {"bytes", bytes_.load()},
                  {"seconds", seconds()}}}});
    return;
  }
  std::string line = fmt::format("{}: {} of about {} keys, {}, {:.0f} keys/s", activity_, done,
                                 expected, proto::format_size(bytes_), rate);
  if (rate > 0) {
    line += fmt::format(", {:.0f} s to go", static_cast<double>(expected - done) / rate);
  }
  print_notice(line);
}

exit_status report::finish(bool is_complete) {
  const bool is_good =
      is_complete && count(fate::conflict) + count(fate::different) + count(fate::failed) == 0;
  if (json_) {
    json totals{{"done", true}, {"passed", is_good}};
    for (const fate what : shown_) totals[fate_name(what)] = count(what);
    totals["bytes"] = bytes_.load();
    totals["seconds"] = seconds();
    totals["peak_memory_bytes"] = peak_memory_bytes();
    print_json(totals);
  } else {
    std::string line;
    for (const fate what : shown_) {
      if (count(what) == 0 && what != shown_.front() && what != fate::different) continue;
      line += fmt::format("{} {} {}", line.empty() ? "Keys:" : ",", count(what), fate_phrase(what));
    }
    print_line(
        fmt::format("{}. Read {} in {:.1f} s.", line, proto::format_size(bytes_), seconds()));
  }
  if (count(fate::conflict) > 0) {
    print_notice("keys in conflict were left as the target has them: --replace overwrites them");
  }
  return is_good ? exit_status::done : exit_status::failed;
}

}  // namespace slotwise::program::transfer
