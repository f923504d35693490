// Completing an operation that never reaches the engine.
#pragma once

#include <memory>
#include <utility>

#include <asio/any_io_executor.hpp>
#include <asio/post.hpp>

#include <slotwise/detail/milestone.hpp>

#include "net/driver.hpp"

namespace slotwise::net {

/// Calls `finish(abandoned)` from the executor, or when that is destroyed without running it.
template <class Finish>
void finish_later(const asio::any_io_executor& executor, Finish finish) {
  const auto abandon = [](Finish* unrun) { (*std::unique_ptr<Finish>(unrun))(true); };
  std::unique_ptr<Finish, decltype(abandon)> guard(new Finish(std::move(finish)), abandon);
  asio::post(executor, [held = std::move(guard)]() mutable {
    (*std::unique_ptr<Finish>(held.release()))(false);
  });
}

template <class T>
void refuse_in_child(driver& inherited, detail::waiter<T>& waiting) {
  finish_later(inherited.executor(), [&waiting](bool abandoned) {
    abandoned ? waiting.on_abandon() : waiting.on_reached(fork_mark::explanation());
  });
}

}  // namespace slotwise::net
