// The faults that any server can be asked for: pauses, a busy script, and dropping its clients.
//
// A paused or busy server reads no command that would call the fault off. So all are made of short
// slices, and are undone by sending no more.
#include <algorithm>
#include <deque>
#include <functional>
#include <limits>
#include <thread>

#include "drill/drilled_cluster.hpp"
#include "drill/fault.hpp"
#include "drill/plan.hpp"
#include "drill/rest.hpp"

namespace slotwise::program::drill {
namespace {

using namespace std::chrono_literals;

command<void> pause_command(duration time, std::string_view what) {
  return cmd::call<void>("CLIENT", "PAUSE",
                         std::chrono::ceil<std::chrono::milliseconds>(time).count(), what);
}

// When a pause ends, the server resumes its clients in the order in which it made them wait. With
// the next slice always sent already, this client is the first of them, and no other gets a turn.
// slotwise-server answers at once instead, and extends the pause.
std::uint64_t keep_paused(const fault_site& site, const std::stop_token& stop,
                          clock::time_point until) {
  constexpr auto slice = 100ms;
  constexpr std::size_t slices_ahead = 2;
  const auto control = site.cluster.control_of(site.node);
  const auto pause = pause_command(slice, "ALL").on(site.node);

  std::deque<pending<result<void>>> sent;
  do {
    const auto began = clock::now();
    while (sent.size() < slices_ahead) sent.push_back(control->start(pause));
    require_done(sent.front().get(), "CLIENT PAUSE");
    sent.pop_front();
    std::this_thread::sleep_until(began + slice / 5);
  } while (!stop.stop_requested() && clock::now() + (slices_ahead * slice) < until);
  // This waits behind the last slice.
  control->exec(cmd::call<void>("PING").on(site.node));
  return 0;
}

// The writes that have piled up go through between two slices, as they do after a slow sync.
std::uint64_t keep_pausing_writes(const fault_site& site, const std::stop_token& stop,
                                  clock::time_point until) {
  constexpr auto gap = 10ms;
  do {
    const duration slice = std::clamp<duration>(until - clock::now(), 1ms, site.wanted.delay);
    require_done(site.cluster.ask(site.node, pause_command(slice, "WRITE")), "CLIENT PAUSE");
    rest_until(stop, clock::now() + slice);
    require_done(site.cluster.ask(site.node, cmd::call<void>("CLIENT", "UNPAUSE")),
                 "CLIENT UNPAUSE");
  } while (rest_until(stop, clock::now() + gap) && clock::now() < until);
  return 0;
}

/// Runs a script that counts to `rounds`, and tells how long that took.
duration spin(const fault_site& site, double rounds) {
  const auto start = clock::now();
  require_done(
      site.cluster.ask(site.node, cmd::call<void>("EVAL", "for i = 1, tonumber(ARGV[1]) do end", 0,
                                                  static_cast<std::int64_t>(rounds))),
      "EVAL");
  return clock::now() - start;
}

// Since Redis 7.2 the time stands still in a script, so a slice is sized by how long the last took.
std::uint64_t keep_busy(const fault_site& site, const std::stop_token& stop,
                        clock::time_point until) {
  constexpr duration slice = 500ms;
  constexpr double most_growth = 16;
  double rounds = 1e6;
  while (!stop.stop_requested() && clock::now() < until) {
    const std::chrono::duration<double> took = spin(site, rounds);
    const duration next = std::clamp<duration>(until - clock::now(), 1ms, slice);
    rounds *= std::min(next / took, most_growth);
  }
  return 0;
}

// The connection that asks is spared, and so are those between the nodes.
std::uint64_t keep_disconnecting(const fault_site& site, const std::stop_token& stop,
                                 clock::time_point until) {
  const auto control = site.cluster.control_of(site.node);
  const auto drop =
      cmd::call<std::int64_t>("CLIENT", "KILL", "TYPE", "normal").idempotent().on(site.node);
  std::uint64_t closed = 0;
  auto next = until - site.wanted.when.length();
  do {
    closed += control->exec(drop).value();
    next = std::max(next + site.wanted.every, clock::now());
  } while (next < until && rest_until(stop, next));
  return closed;
}

}  // namespace

fault make_pause_fault(const fault_site& site) {
  require_done(site.cluster.ask(site.node, pause_command(0ms, "ALL")), "CLIENT PAUSE");
  return {"paused", std::bind_front(&keep_paused, site)};
}

fault make_write_pause_fault(const fault_site& site) {
  require_done(site.cluster.ask(site.node, pause_command(0ms, "WRITE")), "CLIENT PAUSE");
  return {"holding its writes " + format_duration(site.wanted.delay) + " at a time",
          std::bind_front(&keep_pausing_writes, site)};
}

fault make_busy_fault(const fault_site& site) {
  spin(site, 1);
  return {"kept busy by a script", std::bind_front(&keep_busy, site)};
}

fault make_disconnect_fault(const fault_site& site) {
  constexpr auto nobody = std::numeric_limits<std::int64_t>::max();
  require_done(site.cluster.ask(site.node, cmd::call<void>("CLIENT", "KILL", "ID", nobody)),
               "CLIENT KILL");
  return {"dropping its clients every " + format_duration(site.wanted.every),
          std::bind_front(&keep_disconnecting, site)};
}

}  // namespace slotwise::program::drill
