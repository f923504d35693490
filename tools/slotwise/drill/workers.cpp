// Threads that take a drill's calls in turn and block in each, as a service's workers do.
#include "drill/workers.hpp"

#include <condition_variable>
#include <mutex>

namespace slotwise::program::drill {

workers::workers(std::size_t count, getter get, const schedule& calls, clock::time_point origin,
                 scoreboard& score)
    : get_(std::move(get)), calls_(calls), origin_(origin), score_(score) {
  for (std::size_t worker = 0; worker < count; ++worker) {
    threads_.emplace_back([this, worker](const std::stop_token& stop) { work(stop, worker); });
  }
}

workers::~workers() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

void workers::work(const std::stop_token& stop, std::size_t worker) {
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any alarm;
  for (std::uint64_t call = next_++; call < calls_.calls(); call = next_++) {
    const auto due = origin_ + calls_.due(call);
    if (alarm.wait_until(lock, stop, due, [&] { return stop.stop_requested(); })) return;
    if (const auto answer = get_(worker, calls_.key(call))) {
      score_.record_answer(call, clock::now() - due);
    } else {
      score_.record_failure(call, answer.error().message());
    }
  }
}

}  // namespace slotwise::program::drill
