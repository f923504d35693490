// test_client's templates, for tests that run other work than test_client.cpp lists.
#pragma once

#include "support/test_client.hpp"

#include <slotwise/async_client.hpp>

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>

#include <future>
#include <thread>

namespace slotwise::test {

// The thread ends only if destroying the client lets run() return, so every test checks that too.
struct test_client::async_runner {
  explicit async_runner(options settings) : db(context.get_executor(), std::move(settings)) {}

  asio::io_context context;
  std::jthread thread;
  asio::executor_work_guard<asio::io_context::executor_type> busy{context.get_executor()};
  async_client db;
};

template <class Work>
std::future<detail::result_of<Work>> test_client::start(Work work) {
  if (blocking_) {
    return std::async(std::launch::deferred,
                      [call = blocking_->start(std::move(work))]() mutable { return call.get(); });
  }
  std::promise<detail::result_of<Work>> promise;
  auto future = promise.get_future();
  async_->db.async_exec(std::move(work), [promise = std::move(promise)](auto outcome) mutable {
    promise.set_value(std::move(outcome));
  });
  return future;
}

template <class Work>
detail::result_of<Work> test_client::exec(const Work& work) {
  return blocking_ ? blocking_->exec(work) : start(work).get();
}

}  // namespace slotwise::test
