// Starting the workers, reaching them from outside, and stopping them without a loss.
#include "server/net/worker_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstdlib>

#include "server/net/worker.hpp"

namespace slotwise::server {
namespace {

void run_worker(worker& self) {
  ::pthread_setname_np(::pthread_self(), ("worker-" + std::to_string(self.index())).c_str());
  try {
    self.run();
  } catch (const std::exception& problem) {
    // Its partition may be half changed. What is on the devices is whole, as after any crash.
    log::error(std::string("stopping at once, because a worker failed: ") + problem.what());
    std::_Exit(EXIT_FAILURE);
  }
}

/// False if `target` has quit. Throws what `work` throws.
bool call_worker(worker& target, const std::function<void(worker&)>& work) {
  worker::chore chore(std::cref(work));
  std::future<void> done = chore.get_future();
  target.post(std::move(chore));
  try {
    done.get();
  } catch (const std::future_error&) {
    return false;
  }
  return true;
}

}  // namespace

worker_pool::worker_pool(node_state& node, std::size_t count) : node_(node) {
  for (std::size_t index = 0; index < count; ++index) {
    workers_.push_back(std::make_unique<worker>(node, index, workers_));
  }
  for (const auto& each : workers_) threads_.emplace_back(run_worker, std::ref(*each));
}

worker_pool::~worker_pool() { stop(); }

void worker_pool::attach(storage::store& store, disk::device_set& devices) {
  call_all([&](worker& each) { each.attach(store, devices.make_queue()); });
}

void worker_pool::adopt(arrival client) {
  worker& least = **std::ranges::min_element(workers_, {},
                                             [](const auto& each) { return each->seated.load(); });
  client.in_worker = take_seat(least.seated);
  // If the worker cannot take the client, the exception ends in the chore and the socket is closed.
  least.post(worker::chore(
      [client = std::move(client)](worker& here) mutable { here.adopt(std::move(client)); }));
}

void worker_pool::count_refused_client() {
  call_worker(*workers_.front(), [](worker& first) { ++first.counters().rejected_connections; });
}

bool worker_pool::visit_all(const std::function<void(worker_view&)>& visit) {
  return call_all([&](worker& each) { each.show_to(visit); });
}

bool worker_pool::call_all(const std::function<void(worker&)>& work) {
  return std::ranges::all_of(workers_, [&](const auto& each) { return call_worker(*each, work); });
}

bool worker_pool::holds_for_all(const std::function<bool(worker&)>& condition) {
  bool holds = true;
  call_all([&](worker& each) { holds = holds && condition(each); });
  return holds;
}

void worker_pool::stop() {
  using clock = std::chrono::steady_clock;
  if (threads_.empty()) return;
  const auto wait_for = [this](const auto& condition, clock::time_point deadline) {
    while (!holds_for_all(condition) && clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  };

  if (node_.stopping()) {
    node_.faults.clear();
    call_all([](worker& each) { each.for_each_client(&connection::schedule); });
    wait_for([](worker& each) { return !each.has_clients(); }, clock::now() + limits::drain_time);
  }
  call_all([](worker& each) {
    each.for_each_client(&connection::disconnect);
    if (storage::partition* data = each.runner().data()) data->stop();
  });
  wait_for(
      [](worker& each) {
        const storage::partition* data = each.runner().data();
        return !each.has_clients() && (data == nullptr || data->stopped());
      },
      clock::time_point::max());

  call_all([](worker& each) { each.quit(); });
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

}  // namespace slotwise::server
