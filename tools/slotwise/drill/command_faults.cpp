// The faults that any server can be asked for: CLIENT PAUSE and a busy script.
//
// Neither can be called off, because a paused or busy server reads no command that would do it.
// So both are made of short slices, and are undone by sending no more.
#include <algorithm>
#include <deque>
#include <functional>

#include <slotwise/client.hpp>

#include "drill/fault.hpp"
#include "drill/sliced_fault.hpp"

namespace slotwise::program::drill {
namespace {

using namespace std::chrono_literals;

result<void> ask_for_pause(client& control, const address& node) {
  return control.exec(cmd::call<void>("CLIENT", "PAUSE", 0, "ALL").on(node));
}

// When a pause ends, the server resumes its clients in the order in which it made them wait. With
// the next slice always sent already, this client is the first of them, and no other gets a turn.
// slotwise-server answers at once instead, and extends the pause.
void keep_paused(client& control, const address& node, const std::stop_token& stop,
                 clock::time_point until) {
  constexpr auto slice = 100ms;
  constexpr std::size_t slices_ahead = 2;
  const auto pause = cmd::call<void>("CLIENT", "PAUSE", slice.count(), "ALL").on(node);

  std::deque<pending<result<void>>> sent;
  do {
    const auto began = clock::now();
    while (sent.size() < slices_ahead) sent.push_back(control.start(pause));
    require_done(sent.front().get(), "CLIENT PAUSE");
    sent.pop_front();
    std::this_thread::sleep_until(began + slice / 5);
  } while (!stop.stop_requested() && clock::now() + (slices_ahead * slice) < until);
  // This waits behind the last slice.
  control.exec(cmd::call<void>("PING").on(node));
}

/// Runs a script that counts to `rounds`, and tells how long that took.
duration spin(client& control, const address& node, double rounds) {
  const auto start = clock::now();
  require_done(control.exec(cmd::call<void>("EVAL", "for i = 1, tonumber(ARGV[1]) do end", 0,
                                            static_cast<std::int64_t>(rounds))
                                .on(node)),
               "EVAL");
  return clock::now() - start;
}

// Since Redis 7.2 the time stands still in a script, so a slice is sized by how long the last took.
void keep_busy(client& control, const address& node, const std::stop_token& stop,
               clock::time_point until) {
  constexpr duration slice = 500ms;
  constexpr double most_growth = 16;
  double rounds = 1e6;
  while (!stop.stop_requested() && clock::now() < until) {
    const std::chrono::duration<double> took = spin(control, node, rounds);
    const duration next = std::clamp<duration>(until - clock::now(), 1ms, slice);
    rounds *= std::min(next / took, most_growth);
  }
}

}  // namespace

std::unique_ptr<fault> make_pause_fault(const fault_target& target) {
  require_done(ask_for_pause(target.control, target.node), "CLIENT PAUSE");
  // A paused node still answers its peers.
  return std::make_unique<sliced_fault>(
      "paused", /*risks_failover=*/false,
      std::bind_front(&keep_paused, std::ref(target.control), target.node));
}

std::unique_ptr<fault> make_busy_fault(const fault_target& target) {
  spin(target.control, target.node, 1);
  return std::make_unique<sliced_fault>(
      "kept busy by a script", /*risks_failover=*/true,
      std::bind_front(&keep_busy, std::ref(target.control), target.node));
}

}  // namespace slotwise::program::drill
