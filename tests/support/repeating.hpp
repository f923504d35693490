// Background load for as long as a test needs it.
#pragma once

#include <cstddef>
#include <thread>
#include <vector>

namespace slotwise::test {

/// Calls `step(thread_number)` over and over on several threads, until stopped or destroyed.
class repeating {
public:
  template <class Step>
  repeating(std::size_t threads, const Step& step) {
    for (std::size_t number = 0; number < threads; ++number) {
      threads_.emplace_back([=](const std::stop_token& token) {
        while (!token.stop_requested()) step(number);
      });
    }
  }
  repeating(const repeating&) = delete;
  repeating& operator=(const repeating&) = delete;
  ~repeating() { stop(); }

  /// Returns once every step has.
  void stop() {
    for (std::jthread& thread : threads_) thread.request_stop();
    threads_.clear();
  }

private:
  std::vector<std::jthread> threads_;
};

}  // namespace slotwise::test
