// A worker in a consumer group, which handles every job at least once, even if another worker dies.
//
//   stream_consumer 127.0.0.1:7000 WORKER [CLAIM_AFTER_SECONDS]
//   slotwise cli 127.0.0.1:7000 XADD jobs '*' task resize
//
// It ends after a job whose task is `stop`.
#include <chrono>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/steady_timer.hpp>
#include <asio/use_awaitable.hpp>

#include <slotwise/async_client.hpp>

namespace {

namespace cmd = slotwise::cmd;
using asio::use_awaitable;
using slotwise::result;
using slotwise::stream_entry;
using namespace std::chrono_literals;

constexpr std::string_view stream = "jobs";
constexpr std::string_view group = "workers";
constexpr int jobs_at_a_time = 16;

class worker {
public:
  worker(slotwise::async_client& db, std::string name, std::chrono::seconds claim_after)
      : db_(db), name_(std::move(name)), claim_after_(claim_after) {}

  asio::awaitable<void> run() {
    co_await join_group();
    while (!stopped_) {
      const auto jobs = co_await fetch();
      if (jobs) {
        for (const stream_entry& job : *jobs) co_await handle(job);
      } else {
        co_await recover(jobs.error());
      }
    }
    co_await db_.async_close(use_awaitable);
  }

private:
  asio::awaitable<void> join_group() {
    const auto options = slotwise::xgroup_options().make_stream();
    const auto made = co_await db_.async_exec(
        cmd::xgroup_create(stream, group, slotwise::stream_id(), options), use_awaitable);
    if (!made && made.error().server_code() != "BUSYGROUP") made.value();  // Throws.
  }

  // First what somebody took and never acknowledged, which includes a reply that we lost.
  asio::awaitable<result<std::vector<stream_entry>>> fetch() {
    auto claimed = co_await db_.async_exec(
        cmd::xauto_claim(stream, group, name_, claim_after_, claim_from_, jobs_at_a_time),
        use_awaitable);
    if (!claimed) co_return claimed.error();
    claim_from_ = claimed->next;
    if (!claimed->entries.empty()) co_return std::move(claimed->entries);

    const auto options = slotwise::xread_options().count(jobs_at_a_time).block(2s);
    auto read = co_await db_.async_exec(
        cmd::xread_group(stream, group, name_, slotwise::stream_position::undelivered(), options),
        use_awaitable);
    if (!read) co_return read.error();
    co_return std::move((*read)[std::string(stream)]);
  }

  // If the acknowledgement is lost, the job is claimed and done again: make that harmless.
  asio::awaitable<void> handle(const stream_entry& job) {
    if (const std::string* const task = job.find("task")) {
      std::cout << job.id.to_string() << ' ' << *task << std::endl;
      stopped_ = stopped_ || *task == "stop";
    }
    const auto done =
        co_await db_.async_exec(cmd::xack(stream, group, job.id).idempotent(), use_awaitable);
    if (!done) std::cerr << done.error() << '\n';
  }

  // The client finds its own way through a failover, so all that is needed is not to spin.
  asio::awaitable<void> recover(slotwise::error failure) {
    std::cerr << failure << '\n';
    asio::steady_timer pause(db_.get_executor(), 200ms);
    co_await pause.async_wait(use_awaitable);
    if (failure.server_code() == "NOGROUP") co_await join_group();
  }

  slotwise::async_client& db_;
  std::string name_;
  std::chrono::seconds claim_after_;
  slotwise::stream_id claim_from_;
  bool stopped_ = false;
};

}  // namespace

int main(int argc, char** argv) try {
  asio::io_context context;
  slotwise::async_client db(
      context.get_executor(),
      slotwise::options::parse(argc > 1 ? argv[1] : "127.0.0.1:7000").value());
  worker consumer(db, argc > 2 ? argv[2] : "worker-1",
                  std::chrono::seconds(argc > 3 ? std::atoi(argv[3]) : 60));
  asio::co_spawn(context, consumer.run(), [](const std::exception_ptr& failure) {
    if (failure) std::rethrow_exception(failure);
  });
  context.run();
} catch (const slotwise::bad_result_access& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
