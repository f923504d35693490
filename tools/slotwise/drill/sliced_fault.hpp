// A fault that is made of short slices, so that it ends when no more are sent.
#pragma once

#include <exception>
#include <functional>
#include <stdexcept>
#include <thread>

#include <fmt/core.h>

#include <slotwise/result.hpp>

#include "drill/fault.hpp"

namespace slotwise::program::drill {

/// Lasts while a thread keeps it up.
class sliced_fault final : public fault {
public:
  using routine = std::function<void(const std::stop_token& stop, clock::time_point until)>;

  sliced_fault(std::string effect, bool risks_failover, routine keep_up)
      : effect_(std::move(effect)), risks_failover_(risks_failover), keep_up_(std::move(keep_up)) {}

  std::string effect() const override { return effect_; }
  bool risks_failover() const noexcept override { return risks_failover_; }

  void begin(clock::time_point until) override {
    thread_ = std::jthread([this, until](const std::stop_token& stop) {
      try {
        keep_up_(stop, until);
      } catch (...) {
        failure_ = std::current_exception();
      }
    });
  }

  void end() override {
    thread_ = {};
    if (failure_) std::rethrow_exception(failure_);
  }

private:
  std::string effect_;
  bool risks_failover_;
  routine keep_up_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

inline void require_done(const result<void>& sent, std::string_view command) {
  if (sent) return;
  throw std::runtime_error(
      fmt::format("{} failed, so choose another --fault: {}", command, sent.error().message()));
}

}  // namespace slotwise::program::drill
