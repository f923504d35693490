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
bool call_worker(worker& target, const std::function<void(worker&)>& work, bool urgent = false) {
  worker::chore chore(std::cref(work));
  std::future<void> done = chore.get_future();
  target.post(std::move(chore), urgent);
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
  least.post(worker::chore([client = std::move(client)](worker& here) mutable {
               here.adopt(std::move(client));
             }),
             true);
}

void worker_pool::count_refused_client() {
  call_worker(
      *workers_.front(), [](worker& first) { ++first.counters().rejected_connections; }, true);
}

bool worker_pool::visit_all(const std::function<void(worker_view&)>& visit) {
  return call_all([&](worker& each) { each.show_to(visit); });
}

bool worker_pool::call_all(const std::function<void(worker&)>& work) {
  return std::ranges::all_of(workers_, [&](const auto& each) { return call_worker(*each, work); });
}

void worker_pool::post(std::size_t index, std::function<void()> work) {
  // A chore would keep an exception to itself, and leave the work half done.
  workers_[index]->post(worker::chore([work = std::move(work)](worker&) noexcept { work(); }));
}

void worker_pool::heed_gate(std::size_t index) { workers_[index]->heed_gate(); }

void worker_pool::wait_for_all(const std::function<bool(worker&)>& condition,
                               std::chrono::steady_clock::time_point deadline) {
  for (;;) {
    bool holds = true;
    call_all([&](worker& each) { holds = holds && condition(each); });
    if (holds || std::chrono::steady_clock::now() >= deadline) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

void worker_pool::close_quiet_clients() {
  call_all([](worker& each) { each.for_each_client(&connection::close_if_quiet); });
}

void worker_pool::drain() {
  if (node_.stopping()) {
    node_.faults.clear();
    call_all([](worker& each) { each.for_each_client(&connection::schedule); });
    wait_for_all([](worker& each) { return !each.has_clients(); },
                 std::chrono::steady_clock::now() + limits::drain_time);
  }
  call_all([](worker& each) { each.for_each_client(&connection::disconnect); });
}

void worker_pool::stop() {
  if (threads_.empty()) return;
  call_all([](worker& each) {
    each.for_each_client(&connection::disconnect);
    if (storage::partition* data = each.runner().data()) data->stop();
  });
  wait_for_all(
      [](worker& each) {
        const storage::partition* data = each.runner().data();
        return !each.has_clients() && (data == nullptr || data->stopped());
      },
      std::chrono::steady_clock::time_point::max());

  call_all([](worker& each) { each.quit(); });
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

}  // namespace slotwise::server
