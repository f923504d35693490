// redis-plus-plus's cluster clients.
#include <sw/redis++/async_redis++.h>
#include <sw/redis++/redis++.h>

#include <future>
#include <utility>

#include "clients/contenders.hpp"

namespace slotwise::bench {
namespace {

sw::redis::ConnectionOptions seed_of(const data_set& data) {
  sw::redis::ConnectionOptions seed;
  seed.host = data.primaries().front().host;
  seed.port = data.primaries().front().port;
  seed.tls.enabled = data.shape().tls;
  seed.tls.cacert = data.authority();
  return seed;
}

// Never destroyed, because its destructor can wait for ever.
const sw::redis::EventLoopSPtr& lasting_loop() {
  static const auto* const loop =
      new sw::redis::EventLoopSPtr(std::make_shared<sw::redis::EventLoop>());
  return *loop;
}

// Callbacks run on the client's own thread, while ours is still filling the window.
class asynchronous final : public pipelining_client {
public:
  explicit asynchronous(const data_set& data)
      : data_(data), cluster_(seed_of(data), {}, sw::redis::Role::MASTER, lasting_loop()) {}

  void pipeline(key_sequence& keys, std::size_t window, std::size_t total) override {
    std::vector<const std::string*> first(window);
    window_ = {&keys, total, total};
    for (auto& key : first) key = window_.take();
    finished_ = {};
    auto done = finished_.get_future();
    for (const std::string* key : first) ask(key);
    done.wait();
  }

private:
  void ask(const std::string* key) {
    if (key == nullptr) return;
    cluster_.get(*key, [this](sw::redis::Future<sw::redis::OptionalString>&& reply) {
      const auto value = reply.get();
      data_.check(value ? value->size() : SIZE_MAX);
      ask(window_.take());
      if (--window_.unanswered == 0) std::exchange(finished_, {}).set_value();
    });
  }

  const data_set& data_;
  sliding_window window_;
  std::promise<void> finished_;
  sw::redis::AsyncRedisCluster cluster_;
};

sw::redis::ConnectionPoolOptions pool_for(std::size_t threads) {
  sw::redis::ConnectionPoolOptions pool;
  pool.size = threads;  // No thread ever waits for a connection.
  return pool;
}

class synchronous final : public blocking_client {
public:
  synchronous(const data_set& data, std::size_t threads)
      : data_(data), cluster_(seed_of(data), pool_for(threads)) {}

  void get(std::size_t /*thread*/, key_sequence& keys) override {
    const auto value = cluster_.get(keys.next());
    data_.check(value ? value->size() : SIZE_MAX);
  }

private:
  const data_set& data_;
  sw::redis::RedisCluster cluster_;
};

}  // namespace

contender with_redis_plus_plus() {
  return {"redis-plus-plus", make_pipelining<asynchronous>, make_blocking<synchronous>, {}, true};
}

}  // namespace slotwise::bench
