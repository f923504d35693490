// The asynchronous client in a coroutine. Run it with a connection string: coroutine 127.0.0.1:7000
#include <chrono>
#include <exception>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/use_awaitable.hpp>

#include <slotwise/async_client.hpp>

namespace {

namespace cmd = slotwise::cmd;
using asio::use_awaitable;
using namespace std::chrono_literals;

asio::awaitable<void> greet(slotwise::options settings) {
  slotwise::async_client db(co_await asio::this_coro::executor, std::move(settings));
  (co_await db.async_connect(use_awaitable)).value();  // value() throws if the call failed.
  (co_await db.async_exec(cmd::set("user:1", "ada"), use_awaitable)).value();

  const auto visits = co_await db.async_exec(cmd::incr("visits").timeout(500ms), use_awaitable);
  std::cout << "visit " << visits.value() << '\n';

  const std::vector<std::string> keys{"user:1", "user:2"};
  const auto names = co_await db.async_mget(keys, use_awaitable);  // Any slots, a result for each.
  for (const auto& name : names) {
    std::cout << (name ? name->value_or("(nobody)") : name.error().message()) << '\n';
  }
  co_await db.async_close(use_awaitable);
}

}  // namespace

int main(int argc, char** argv) try {
  auto settings = slotwise::options::parse(argc > 1 ? argv[1] : "127.0.0.1:7000").value();
  asio::io_context context;
  asio::co_spawn(context, greet(std::move(settings)), [](const std::exception_ptr& failure) {
    if (failure) std::rethrow_exception(failure);
  });
  context.run();
} catch (const slotwise::bad_result_access& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
