// Running functions that may block, such as a name look-up, away from the loop.
#pragma once

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include <slotwise/result.hpp>

#include "net/inbox.hpp"

namespace slotwise::net {

/// A thread that takes none of the application's signals.
template <class Function>
std::thread quiet_thread(Function&& function) {
  struct blocked_signals {
    sigset_t before{};
    blocked_signals() {
      sigset_t all{};
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~blocked_signals() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  } const meanwhile;
  return std::thread(std::forward<Function>(function));
}

/// Each question gets a thread, which nobody ever waits for: one that hangs holds up neither other
/// questions nor closing, as it would in Asio's resolver. Those who ask the same at the same time
/// share the answer. Used on the loop only.
template <class T>
class off_loop {
public:
  using work = std::function<result<T>()>;
  using answer_handler = std::function<void(const result<T>&)>;
  /// The handler is called, on the loop, only while its subscription is kept.
  using subscription = std::shared_ptr<answer_handler>;

  /// Failures of our own get `code`, and call the work `what`.
  off_loop(std::shared_ptr<inbox> loop, errc code, std::string what)
      : loop_(std::move(loop)), code_(code), what_(std::move(what)) {}

  subscription ask(const std::string& question, const work& find_answer, answer_handler handler) {
    auto wanted = std::make_shared<answer_handler>(std::move(handler));
    flight& shared = flights_[question];
    std::erase_if(shared.waiters, [](const auto& each) { return each.expired(); });
    // If all who asked have given up, the thread is stuck, and a new one may do better.
    const bool needs_thread = shared.waiters.empty() && clock::now() >= shared.next_thread_at;
    shared.waiters.push_back(wanted);
    if (needs_thread) start(question, shared, find_answer);
    return wanted;
  }

private:
  using clock = std::chrono::steady_clock;

  // Beyond these few, further threads for one question come ever more seldom, but never stop.
  static constexpr unsigned prompt_threads = 4;
  static constexpr unsigned max_doublings = 6;
  static constexpr unsigned max_threads = 256;

  struct flight {
    std::vector<std::weak_ptr<answer_handler>> waiters;
    unsigned threads = 0;
    clock::time_point next_thread_at;
  };

  void start(const std::string& question, flight& shared, work find_answer) {
    if (++shared.threads >= prompt_threads) {
      const unsigned doublings = std::min(shared.threads - prompt_threads, max_doublings);
      shared.next_thread_at = clock::now() + std::chrono::seconds(1U << doublings);
    }
    auto reply = [this, loop = loop_, question](result<T> answer) {
      loop->add([this, question, answer = std::move(answer)] { finish(question, answer); });
    };
    if (++threads_ > max_threads)
      return reply(error(code_, what_ + " has too many calls under way"));
    try {
      quiet_thread([reply, run = std::move(find_answer), threw = error(code_, what_ + " threw")] {
        try {
          reply(run());
        } catch (...) {  // Its text is left out, since it might hold a secret.
          reply(threw);
        }
      }).detach();
    } catch (const std::system_error& problem) {
      reply(error(code_, "no thread for " + what_ + ": " + problem.code().message()));
    }
  }

  void finish(const std::string& question, const result<T>& answer) {
    --threads_;
    const auto found = flights_.find(question);
    const auto waiters = std::exchange(found->second.waiters, {});
    found->second.next_thread_at = {};
    if (--found->second.threads == 0) flights_.erase(found);
    for (const auto& waiter : waiters) {
      if (const auto handler = waiter.lock()) (*handler)(answer);
    }
  }

  std::shared_ptr<inbox> loop_;
  errc code_;
  std::string what_;
  std::map<std::string, flight> flights_;
  unsigned threads_ = 0;
};

}  // namespace slotwise::net
