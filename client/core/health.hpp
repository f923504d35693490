// A node's circuit breaker: a state machine fed with what its connections observe.
#pragma once

#include <cstdint>
#include <string_view>

#include <slotwise/route.hpp>

#include "core/environment.hpp"

namespace slotwise::core {

class health {
public:
  /// In order of severity.
  enum class ailment : std::uint8_t {
    none,
    stalled,      ///< Owes replies, and has sent nothing for `stall_after`.
    slow,         ///< Stays far slower than its peers.
    refusing,     ///< Answers LOADING, BUSY or the like.
    silent,       ///< Has sent nothing for a whole timeout.
    unreachable,  ///< Cannot be dialled.
  };

  health(duration stall_after, duration timeout) noexcept
      : stall_after_(stall_after), timeout_(timeout) {}

  ailment condition() const noexcept { return condition_; }
  node_state state() const noexcept {
    if (condition_ == ailment::none) return node_state::healthy;
    return condition_ < ailment::silent ? node_state::suspect : node_state::open;
  }

  /// The node has owed replies for `silence` without sending a byte.
  void on_silence(duration silence) noexcept;
  /// The length of silence at which on_silence would next change something, if any.
  std::optional<duration> next_silence_limit() const noexcept;

  void on_bytes() noexcept {
    // It is alive, but only a prompt reply shows that it is well.
    if (condition_ == ailment::silent) condition_ = ailment::stalled;
  }
  void on_prompt_reply() noexcept {
    condition_ = ailment::none;
    slow_replies_ = 0;
  }
  void on_slow_reply(time_point sent) noexcept;
  void on_refusal() noexcept { condition_ = ailment::refusing; }
  void on_unreachable() noexcept { condition_ = ailment::unreachable; }

  /// A new connection works, or there is none left to judge by.
  void reset() noexcept { on_prompt_reply(); }

  /// For messages: "stalled".
  std::string_view describe() const noexcept;

private:
  duration stall_after_;
  duration timeout_;
  time_point first_slow_sent_;
  std::uint32_t slow_replies_ = 0;
  ailment condition_ = ailment::none;
};

}  // namespace slotwise::core
