// What the two C clients share: a libevent loop, and a callback that keeps the window full.
#pragma once

#include <event2/event.h>

#include <memory>

#include "clients/contenders.hpp"

namespace slotwise::bench {

/// `Derived` has `void ask(const std::string& key)`, and passes each reply's size to on_reply.
template <class Derived>
class event_loop_client : public pipelining_client {
public:
  void pipeline(key_sequence& keys, std::size_t window, std::size_t total) final {
    window_ = {&keys, total, total};
    for (std::size_t i = 0; i < window; ++i) ask_next();
    while (window_.unanswered > 0) event_base_loop(loop(), EVLOOP_ONCE);
  }

protected:
  event_base* loop() const noexcept { return loop_.get(); }

  void on_reply(std::size_t bytes) {
    data_.check(bytes);
    --window_.unanswered;
    ask_next();
  }

private:
  friend Derived;

  explicit event_loop_client(const data_set& data) : data_(data) {}

  void ask_next() {
    if (const std::string* key = window_.take()) static_cast<Derived&>(*this).ask(*key);
  }

  const data_set& data_;
  std::unique_ptr<event_base, decltype(&event_base_free)> loop_{event_base_new(), event_base_free};
  sliding_window window_;
};

}  // namespace slotwise::bench
