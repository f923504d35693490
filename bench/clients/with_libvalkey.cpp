// libvalkey's cluster client.
#include <valkey/adapters/libevent.h>
#include <valkey/cluster.h>
#include <valkey/tls.h>

#include <stdexcept>

#include "clients/event_loop_client.hpp"

namespace slotwise::bench {
namespace {

std::size_t size_of(const void* reply) {
  const auto* typed = static_cast<const valkeyReply*>(reply);
  return typed != nullptr && typed->type == VALKEY_REPLY_STRING ? typed->len : SIZE_MAX;
}

class asynchronous final : public event_loop_client<asynchronous> {
public:
  explicit asynchronous(const data_set& data) : event_loop_client(data) {
    const std::string seed = data.primaries().front().to_string();
    valkeyClusterOptions settings{};
    settings.initial_nodes = seed.c_str();
    settings.options = VALKEY_OPT_BLOCKING_INITIAL_UPDATE;
    if (data.shape().tls) {
      valkeyTLSContextError problem{};
      tls_.reset(valkeyCreateTLSContext(data.authority().c_str(), nullptr, nullptr, nullptr,
                                        nullptr, &problem));
      if (!tls_) throw std::runtime_error("libvalkey cannot start TLS");
      settings.tls = tls_.get();
      settings.tls_init_fn = valkeyInitiateTLSWithContext;
    }
    valkeyClusterOptionsUseLibevent(&settings, loop());
    cluster_.reset(valkeyClusterAsyncConnectWithOptions(&settings));
    if (!cluster_ || cluster_->err != 0) throw std::runtime_error("libvalkey cannot connect");
  }

  void ask(const std::string& key) {
    const auto answered = [](valkeyClusterAsyncContext*, void* reply, void* self) {
      static_cast<asynchronous*>(self)->on_reply(size_of(reply));
    };
    valkeyClusterAsyncCommand(cluster_.get(), answered, this, "GET %b", key.data(), key.size());
  }

private:
  std::unique_ptr<valkeyTLSContext, decltype(&valkeyFreeTLSContext)> tls_{nullptr,
                                                                          valkeyFreeTLSContext};
  std::unique_ptr<valkeyClusterAsyncContext, decltype(&valkeyClusterAsyncFree)> cluster_{
      nullptr, valkeyClusterAsyncFree};
};

// A context is not thread-safe, so each thread has its own.
class synchronous final : public blocking_client {
public:
  synchronous(const data_set& data, std::size_t threads) : data_(data) {
    const std::string seed = data.primaries().front().to_string();
    for (std::size_t thread = 0; thread < threads; ++thread) {
      auto& made = clusters_.emplace_back(valkeyClusterConnect(seed.c_str()), valkeyClusterFree);
      if (!made || made->err != 0) throw std::runtime_error("libvalkey cannot connect");
    }
  }

  void get(std::size_t thread, key_sequence& keys) override {
    const std::string& key = keys.next();
    void* const reply =
        valkeyClusterCommand(clusters_[thread].get(), "GET %b", key.data(), key.size());
    data_.check(size_of(reply));
    freeReplyObject(reply);
  }

private:
  const data_set& data_;
  std::vector<std::unique_ptr<valkeyClusterContext, decltype(&valkeyClusterFree)>> clusters_;
};

}  // namespace

contender with_libvalkey() {
  return {"libvalkey", make_pipelining<asynchronous>, make_blocking<synchronous>, {}, true};
}

}  // namespace slotwise::bench
