// A drill's load from the asynchronous client.
#include <thread>
#include <utility>

#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>

#include <slotwise/async_client.hpp>

#include "drill/load.hpp"

namespace slotwise::program::drill {
namespace {

class async_load final : public load {
public:
  explicit async_load(const options& connection) : db_(context_.get_executor(), connection) {
    std::optional<result<void>> connected;
    db_.async_connect([&](result<void> outcome) { connected = std::move(outcome); });
    while (!connected) context_.run_one();
    connected->value();
    thread_ = std::jthread([this] { context_.run(); });
  }

  async_load(const async_load&) = delete;
  async_load& operator=(const async_load&) = delete;
  ~async_load() override { context_.stop(); }

  void start(const schedule& calls, clock::time_point origin, scoreboard& score) override {
    calls_ = &calls;
    origin_ = origin;
    score_ = &score;
    asio::post(context_, [this] { make_due_calls(); });
  }

  std::optional<stats_source> stats() const override { return db_.stats(); }

private:
  clock::time_point due(std::uint64_t call) const { return origin_ + calls_->due(call); }

  void make_due_calls() {
    // When the rate is more than this thread can do, replies must still get their turn.
    constexpr std::uint64_t most_at_once = 1000;
    const std::uint64_t end = std::min(next_ + most_at_once, calls_->calls());
    for (const auto now = clock::now(); next_ < end && due(next_) <= now; ++next_) make_call(next_);
    if (next_ == calls_->calls()) return;
    timer_.expires_at(due(next_));
    timer_.async_wait([this](std::error_code cancelled) {
      if (!cancelled) make_due_calls();
    });
  }

  void make_call(std::uint64_t call) {
    db_.async_exec(calls_->command_for(call), [this, call](const auto& value) {
      if (value) {
        score_->record_answer(call, clock::now() - due(call));
      } else {
        score_->record_failure(call, value.error().message());
      }
    });
  }

  asio::io_context context_;
  asio::steady_timer timer_{context_};
  async_client db_;
  const schedule* calls_ = nullptr;
  clock::time_point origin_;
  scoreboard* score_ = nullptr;
  std::uint64_t next_ = 0;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<load> make_async_load(const options& connection) {
  return std::make_unique<async_load>(connection);
}

}  // namespace slotwise::program::drill
