// Threads that take a drill's calls in turn and block in each, as a service's workers do.
#include "drill/workers.hpp"

#include "drill/rest.hpp"

namespace slotwise::program::drill {

workers::workers(std::size_t count, caller make, const schedule& calls, clock::time_point origin,
                 scoreboard& score)
    : make_(std::move(make)), calls_(calls), origin_(origin), score_(score) {
  for (std::size_t worker = 0; worker < count; ++worker) {
    threads_.emplace_back([this, worker](const std::stop_token& stop) { work(stop, worker); });
  }
}

workers::~workers() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

void workers::work(const std::stop_token& stop, std::size_t worker) {
  for (std::uint64_t call = next_++; call < calls_.calls(); call = next_++) {
    const auto due = origin_ + calls_.due(call);
    if (!rest_until(stop, due)) return;
    if (const auto answer = make_(worker, call)) {
      score_.record_answer(call, clock::now() - due);
    } else {
      score_.record_failure(call, answer.error().message());
    }
  }
}

}  // namespace slotwise::program::drill
