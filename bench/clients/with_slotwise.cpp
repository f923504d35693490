// slotwise, with default options but for the near cache, through its public headers.
#include <deque>
#include <stdexcept>
#include <utility>

#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/io_context.hpp>
#include <asio/use_awaitable.hpp>

#include <slotwise/async_client.hpp>
#include <slotwise/client.hpp>

#include "clients/contenders.hpp"

namespace slotwise::bench {
namespace {

using fetched_value = result<std::optional<std::string>>;

std::size_t size_of(const auto& got) { return got && *got ? (*got)->size() : SIZE_MAX; }

class on_own_loop : public pipelining_client {
public:
  explicit on_own_loop(const data_set& data)
      : data_(data), db_(io_.get_executor(), data.settings()) {}

  void pipeline(key_sequence& keys, std::size_t window, std::size_t total) final {
    window_ = {&keys, total, total};
    for (std::size_t i = 0; i < window; ++i) start_one();
    io_.restart();
    io_.run();
  }

protected:
  virtual void start_one() = 0;

  const std::string* next_key() noexcept { return window_.take(); }
  async_client& db() noexcept { return db_; }

  void on_value(const auto& got) {
    data_.check(size_of(got));
    if (--window_.unanswered == 0) io_.stop();
  }

private:
  const data_set& data_;
  asio::io_context io_{1};
  async_client db_;
  sliding_window window_;
};

class with_callbacks final : public on_own_loop {
public:
  explicit with_callbacks(const data_set& data)
      : on_own_loop(data), data_(data), blocking_(client::connect(data.settings()).value()) {}

  void fan_out(key_sequence& keys, std::size_t count) override {
    std::vector<std::string_view> wanted(count);
    for (auto& key : wanted) key = keys.next();
    for (const fetched_value& got : blocking_.mget(wanted)) data_.check(size_of(got));
  }

private:
  void start_one() override {
    const std::string* key = next_key();
    if (key == nullptr) return;
    db().async_exec(cmd::get(*key), [this](const fetched_value& got) {
      on_value(got);
      start_one();
    });
  }

  const data_set& data_;
  client blocking_;
};

class with_coroutines final : public on_own_loop {
public:
  using on_own_loop::on_own_loop;

private:
  void start_one() override { asio::co_spawn(db().get_executor(), keep_asking(), asio::detached); }

  asio::awaitable<void> keep_asking() {
    while (const std::string* key = next_key()) {
      on_value(co_await db().async_exec(cmd::get(*key), asio::use_awaitable));
    }
  }
};

// Each place in the window has a buffer of its own.
class with_own_buffers final : public on_own_loop {
public:
  using on_own_loop::on_own_loop;

private:
  void start_one() override {
    if (idle_.empty()) idle_.push_back(&buffers_.emplace_back());
    std::string* const buffer = idle_.back();
    const std::string* key = next_key();
    if (key == nullptr) return;
    idle_.pop_back();
    db().async_exec(cmd::get(*key).into(*buffer), [this, buffer](const auto& got) {
      on_value(got);
      idle_.push_back(buffer);
      start_one();
    });
  }

  std::deque<std::string> buffers_;
  std::vector<std::string*> idle_;
};

class blocking_with_own_buffers final : public blocking_client {
public:
  blocking_with_own_buffers(const data_set& data, std::size_t threads)
      : data_(data), db_(client::connect(data.settings()).value()), buffers_(threads) {}

  void get(std::size_t thread, key_sequence& keys) override {
    data_.check(size_of(db_.exec(cmd::get(keys.next()).into(buffers_[thread]))));
  }

private:
  const data_set& data_;
  client db_;
  std::vector<std::string> buffers_;
};

class shared_by_threads final : public blocking_client {
public:
  shared_by_threads(const data_set& data, const options& settings)
      : data_(data), db_(client::connect(settings).value()) {}
  shared_by_threads(const data_set& data, std::size_t /*threads*/)
      : shared_by_threads(data, data.settings()) {}

  void get(std::size_t /*thread*/, key_sequence& keys) override {
    data_.check(size_of(db_.get(keys.next())));
  }

private:
  const data_set& data_;
  client db_;
};

class with_near_cache final : public caching_client {
public:
  explicit with_near_cache(const data_set& data)
      : data_(data), db_(client::connect(with_cache(data.settings())).value()) {
    for (std::size_t index = 0; index < data_set::key_count; ++index) get(data.key(index));
  }

  void hit(key_sequence& keys, bool hot, std::size_t total) override {
    for (std::size_t i = 0; i < total; ++i) get(hot ? keys.next_hot() : keys.next());
    if (db_.stats().read().cache.misses > data_set::key_count) {
      throw std::runtime_error("the near cache missed: does the server track keys?");
    }
  }

private:
  static options with_cache(options settings) {
    settings.cache_bytes = std::size_t{4} << 30U;
    settings.cache_max_age = std::chrono::hours(1);
    return settings;
  }

  void get(const std::string& key) { data_.check(size_of(db_.exec(cmd::get(key).cached()))); }

  const data_set& data_;
  client db_;
};

}  // namespace

std::unique_ptr<blocking_client> blocking_slotwise(const data_set& data, const options& settings) {
  return std::make_unique<shared_by_threads>(data, settings);
}

contender with_slotwise() {
  return {.name = "slotwise",
          .pipelining = make_pipelining<with_callbacks>,
          .blocking = make_blocking<shared_by_threads>,
          .caching = [](const data_set& data) { return std::make_unique<with_near_cache>(data); },
          .tls = true};
}

contender with_slotwise_coroutines() {
  return {.name = "slotwise-co_await",
          .pipelining = make_pipelining<with_coroutines>,
          .tls = true,
          .variant = true};
}

contender with_slotwise_into_buffers() {
  return {.name = "slotwise-into",
          .pipelining = make_pipelining<with_own_buffers>,
          .blocking = make_blocking<blocking_with_own_buffers>,
          .tls = true,
          .variant = true};
}

}  // namespace slotwise::bench
