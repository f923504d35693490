// slotwise, with default options but for the near cache, through its public headers.
#include <stdexcept>
#include <utility>

#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/io_context.hpp>
#include <asio/use_awaitable.hpp>

#include <slotwise/async_client.hpp>
#include <slotwise/client.hpp>

#include "contenders.hpp"

namespace slotwise::bench {
namespace {

using value = result<std::optional<std::string>>;

std::size_t size_of(const value& got) { return got && *got ? (*got)->size() : SIZE_MAX; }

class on_own_loop : public pipelining_client {
public:
  explicit on_own_loop(const data_set& data)
      : data_(data), db_(io_.get_executor(), options::parse(data.url()).value()) {}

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

  void on_value(const value& got) {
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
      : on_own_loop(data), data_(data), blocking_(client::connect(data.url()).value()) {}

  void fan_out(key_sequence& keys, std::size_t count) override {
    std::vector<std::string_view> wanted(count);
    for (auto& key : wanted) key = keys.next();
    for (const value& got : blocking_.mget(wanted)) data_.check(size_of(got));
  }

private:
  void start_one() override {
    const std::string* key = next_key();
    if (key == nullptr) return;
    db().async_exec(cmd::get(*key), [this](const value& got) {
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

class shared_by_threads final : public blocking_client {
public:
  shared_by_threads(const data_set& data, std::size_t /*threads*/)
      : data_(data), db_(client::connect(data.url()).value()) {}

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
      : data_(data),
        db_(client::connect(data.url() + "?cache_bytes=4GiB&cache_max_age=1h").value()) {
    for (std::size_t index = 0; index < data_set::key_count; ++index) get(data.key(index));
  }

  void hit(key_sequence& keys, bool hot, std::size_t total) override {
    for (std::size_t i = 0; i < total; ++i) get(hot ? keys.next_hot() : keys.next());
    if (db_.stats().read().cache.misses > data_set::key_count) {
      throw std::runtime_error("the near cache missed: does the server track keys?");
    }
  }

private:
  void get(const std::string& key) { data_.check(size_of(db_.exec(cmd::get(key).cached()))); }

  const data_set& data_;
  client db_;
};

}  // namespace

contender with_slotwise() {
  return {"slotwise", make_pipelining<with_callbacks>, make_blocking<shared_by_threads>,
          [](const data_set& data) { return std::make_unique<with_near_cache>(data); }};
}

contender with_slotwise_coroutines() {
  return {"slotwise-co_await", make_pipelining<with_coroutines>, {}};
}

}  // namespace slotwise::bench
