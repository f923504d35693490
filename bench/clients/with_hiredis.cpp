// hiredis. It knows nothing of clusters, so it is given each key's node.
#include <hiredis/adapters/libevent.h>
#include <hiredis/async.h>
#include <hiredis/hiredis.h>
#ifdef SLOTWISE_BENCH_HIREDIS_TLS
#include <hiredis/hiredis_ssl.h>
#endif

#include <stdexcept>

#include "clients/event_loop_client.hpp"

namespace slotwise::bench {
namespace {

std::size_t size_of(const void* reply) {
  const auto* typed = static_cast<const redisReply*>(reply);
  return typed != nullptr && typed->type == REDIS_REPLY_STRING ? typed->len : SIZE_MAX;
}

#ifdef SLOTWISE_BENCH_HIREDIS_TLS
constexpr bool hiredis_has_tls = true;

void secure(redisContext& connection, const data_set& data) {
  redisSSLContextError problem{};
  // The connection keeps what it needs of this.
  const std::unique_ptr<redisSSLContext, decltype(&redisFreeSSLContext)> tls(
      redisCreateSSLContext(data.authority().c_str(), nullptr, nullptr, nullptr, nullptr, &problem),
      redisFreeSSLContext);
  if (!tls || redisInitiateSSLWithContext(&connection, tls.get()) != REDIS_OK) {
    throw std::runtime_error("hiredis cannot start TLS");
  }
}
#else
constexpr bool hiredis_has_tls = false;

void secure(redisContext&, const data_set&) { throw std::logic_error("this hiredis has no TLS"); }
#endif

class asynchronous final : public event_loop_client<asynchronous> {
public:
  explicit asynchronous(const data_set& data) : event_loop_client(data) {
    for (const address& node : data.primaries()) {
      auto& made =
          nodes_.emplace_back(redisAsyncConnect(node.host.c_str(), node.port), redisAsyncFree);
      if (!made || made->err != 0) throw std::runtime_error("hiredis cannot connect");
      if (data.shape().tls) secure(made->c, data);
      redisLibeventAttach(made.get(), loop());
    }
  }

  void ask(const std::string& key) {
    const auto answered = [](redisAsyncContext*, void* reply, void* self) {
      static_cast<asynchronous*>(self)->on_reply(size_of(reply));
    };
    redisAsyncCommand(nodes_[data_.shard_of(key)].get(), answered, this, "GET %b", key.data(),
                      key.size());
  }

private:
  std::vector<std::unique_ptr<redisAsyncContext, decltype(&redisAsyncFree)>> nodes_;
};

// Each thread has its own connection to each node.
class synchronous final : public blocking_client {
public:
  synchronous(const data_set& data, std::size_t threads) : data_(data) {
    for (std::size_t thread = 0; thread < threads; ++thread) {
      for (const address& node : data.primaries()) {
        auto& made = contexts_.emplace_back(redisConnect(node.host.c_str(), node.port), redisFree);
        if (!made || made->err != 0) throw std::runtime_error("hiredis cannot connect");
      }
    }
  }

  void get(std::size_t thread, key_sequence& keys) override {
    const std::string& key = keys.next();
    const auto& context = contexts_[thread * data_.primaries().size() + data_.shard_of(key)];
    void* const reply = redisCommand(context.get(), "GET %b", key.data(), key.size());
    data_.check(size_of(reply));
    freeReplyObject(reply);
  }

private:
  const data_set& data_;
  std::vector<std::unique_ptr<redisContext, decltype(&redisFree)>> contexts_;
};

}  // namespace

contender with_hiredis() {
  return {
      "hiredis", make_pipelining<asynchronous>, make_blocking<synchronous>, {}, hiredis_has_tls};
}

}  // namespace slotwise::bench
