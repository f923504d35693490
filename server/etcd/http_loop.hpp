// HTTP requests and timers on one thread, over libcurl.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "server/etcd/location.hpp"

namespace slotwise::etcd {

using clock = std::chrono::steady_clock;

struct http_reply {
  enum class ending : std::uint8_t { complete, not_sent, tls_refused, broken, too_large };

  ending how = ending::complete;
  long status = 0;
  std::string body;     ///< What `on_line` was not given.
  std::string problem;  ///< Unless it is complete.
};

struct http_post {
  std::string url;
  std::string body;
  std::string token;
  std::chrono::milliseconds limit{0};  ///< 0: it lasts for as long as the peer's kernel answers.
  bool at_most_once = false;  ///< Otherwise it is sent again if a kept connection proves dead.
  std::function<void(std::string_view)> on_line;  ///< Optional.
  std::function<void(http_reply)> on_end;
};

/// Callbacks run inside `turn`, and may call anything else. Only `wake` is for other threads.
class http_loop {
public:
  enum class transfer_id : std::uint64_t { none = 0 };

  /// Of a whole reply, or of one line of a stream.
  static constexpr std::size_t max_reply_bytes = std::size_t{64} << 20U;

  explicit http_loop(credentials tls);
  http_loop(const http_loop&) = delete;
  http_loop& operator=(const http_loop&) = delete;
  ~http_loop();

  transfer_id post(http_post request);

  /// None of its callbacks runs after this.
  void cancel(transfer_id id) { transfers_.erase(id); }

  void after(clock::duration delay, std::function<void()> action);

  /// Waits for something to happen, but not past `until`, and runs the callbacks that are due.
  void turn(clock::time_point until);

  /// Ends the current wait, or else the next.
  void wake() noexcept;

private:
  class transfer;

  void deliver();
  void deliver_lines(transfer_id id, transfer& stream);

  credentials tls_;
  void* multi_ = nullptr;
  std::uint64_t started_ = 0;
  std::map<transfer_id, std::shared_ptr<transfer>> transfers_;
  std::multimap<clock::time_point, std::function<void()>> timers_;
};

}  // namespace slotwise::etcd
