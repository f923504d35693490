// The clients that are compared, behind two small interfaces.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "clients/data_set.hpp"

namespace slotwise::bench {

/// Keeps many GETs in flight from one thread.
class pipelining_client {
public:
  virtual ~pipelining_client() = default;

  /// Makes `total` GETs: `window` at first, and then one for each reply.
  virtual void pipeline(key_sequence& keys, std::size_t window, std::size_t total) = 0;

  /// Fetches `count` keys in the fastest way that the client has.
  virtual void fan_out(key_sequence& keys, std::size_t count) { pipeline(keys, count, count); }
};

class blocking_client {
public:
  virtual ~blocking_client() = default;

  /// `thread` is the caller's number, below the count that the client was made for.
  virtual void get(std::size_t thread, key_sequence& keys) = 0;
};

class caching_client {
public:
  virtual ~caching_client() = default;

  /// Makes `total` GETs one after another, of keys that are all in its near cache: any of them, or
  /// a `hot` few.
  virtual void hit(key_sequence& keys, bool hot, std::size_t total) = 0;
};

/// A factory that is empty stands for something that the contender cannot do.
struct contender {
  std::string name;
  std::function<std::unique_ptr<pipelining_client>(const data_set&)> pipelining;
  std::function<std::unique_ptr<blocking_client>(const data_set&, std::size_t threads)> blocking;
  std::function<std::unique_ptr<caching_client>(const data_set&)> caching;
  bool tls = false;
  bool variant = false;  ///< Another way to use a client that is measured already.
};

/// The counts of one pipeline() run.
struct sliding_window {
  key_sequence* keys = nullptr;
  std::size_t unsent = 0;
  std::size_t unanswered = 0;

  /// The next key to ask for, or null if all have been.
  const std::string* take() noexcept {
    if (unsent == 0) return nullptr;
    --unsent;
    return &keys->next();
  }
};

template <class Client>
std::unique_ptr<pipelining_client> make_pipelining(const data_set& data) {
  return std::make_unique<Client>(data);
}

template <class Client>
std::unique_ptr<blocking_client> make_blocking(const data_set& data, std::size_t threads) {
  return std::make_unique<Client>(data, threads);
}

contender bare_floor();
contender with_slotwise();
contender with_slotwise_coroutines();
contender with_slotwise_into_buffers();
contender with_hiredis();
contender with_libvalkey();
contender with_redis_plus_plus();

/// The blocking client, with other settings than the defaults.
std::unique_ptr<blocking_client> blocking_slotwise(const data_set& data, const options& settings);

/// Those that this build has.
std::vector<contender> all_contenders();

}  // namespace slotwise::bench
