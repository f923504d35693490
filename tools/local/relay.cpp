// The relay's poll loop.
#include <slotwise/local/relay.hpp>

#include "tcp.hpp"

#include <slotwise/local/failure.hpp>
#include <slotwise/local/port.hpp>

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <deque>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

namespace slotwise::local {
namespace {

using clock = std::chrono::steady_clock;

constexpr std::size_t buffer_limit_bytes = 1 << 20;
constexpr std::size_t read_bytes = 64 << 10;

bool would_block() { return errno == EAGAIN || errno == EINTR; }

// The bytes on their way in one direction.
class lane {
public:
  bool wants_input() const { return !ended_ && held_bytes_ + read_bytes <= buffer_limit_bytes; }
  bool finished() const { return ended_ && chunks_.empty(); }
  std::size_t received_bytes() const { return received_bytes_; }

  clock::time_point next_due(clock::duration delay) const {
    return chunks_.empty() ? clock::time_point::max() : chunks_.front().arrival + delay;
  }

  void fill_from(int socket) {
    if (!wants_input()) return;
    std::array<char, read_bytes> buffer;
    const ssize_t size = ::recv(socket, buffer.data(), buffer.size(), 0);
    if (size < 0 && would_block()) return;
    ended_ = size <= 0;
    chunks_.push_back({clock::now(), std::string(buffer.data(), ended_ ? 0 : size)});
    held_bytes_ += chunks_.back().bytes.size();
    received_bytes_ += chunks_.back().bytes.size();
  }

  // False if the receiver has gone.
  bool drain_to(int socket, clock::duration delay) {
    while (next_due(delay) <= clock::now()) {
      std::string& bytes = chunks_.front().bytes;
      if (bytes.empty()) {
        ::shutdown(socket, SHUT_WR);
      } else {
        const ssize_t sent = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (sent < 0) return would_block();
        held_bytes_ -= sent;
        if (!bytes.erase(0, sent).empty()) return true;
      }
      chunks_.pop_front();
    }
    return true;
  }

private:
  struct chunk {
    clock::time_point arrival;
    std::string bytes;  // Empty: the end of the stream.
  };

  std::deque<chunk> chunks_;
  std::size_t held_bytes_ = 0;
  std::size_t received_bytes_ = 0;
  bool ended_ = false;
};

struct passage {
  descriptor client;
  descriptor server;
  lane requests;
  lane replies;

  // False when the passage is over.
  bool forward(clock::duration delay) {
    requests.fill_from(client.get());
    replies.fill_from(server.get());
    return requests.drain_to(server.get(), {}) && replies.drain_to(client.get(), delay) &&
           !replies.finished();
  }
};

// The sockets and the moment that the loop waits for.
struct agenda {
  std::vector<pollfd> sockets;
  clock::time_point now = clock::now();
  clock::time_point wake_at = now + std::chrono::hours(1);

  void add(int socket, const lane& from, const lane& to, clock::duration delay) {
    const auto due = to.next_due(delay);
    if (due > now) wake_at = std::min(wake_at, due);
    const int events = (from.wants_input() ? POLLIN : 0) | (due <= now ? POLLOUT : 0);
    if (events != 0) sockets.push_back({.fd = socket, .events = static_cast<short>(events)});
  }

  void wait() {
    const auto nanoseconds = std::chrono::nanoseconds(wake_at - now).count();
    const timespec limit{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
    ::ppoll(sockets.data(), sockets.size(), &limit, nullptr);
  }
};

}  // namespace

class relay::loop {
public:
  struct state {
    std::list<passage> passages;
    clock::duration delay{};
    std::size_t accepted = 0;
    bool black_hole = false;
    bool stopping = false;
  };

  explicit loop(const slotwise::address& target) : target_(resolve(target)) {
    if (!wake_) throw failure("cannot start a relay", errno);
    thread_ = std::jthread([this] { run(); });
  }
  ~loop() {
    with_state([](state& s) { s.stopping = true; });
  }

  slotwise::address address() const { return port_.address(); }

  template <class Action>
  auto with_state(Action action) -> decltype(action(std::declval<state&>())) {
    const std::lock_guard lock(mutex_);
    ::eventfd_write(wake_.get(), 1);
    return action(state_);
  }

private:
  void run() {
    std::unique_lock lock(mutex_);
    while (!state_.stopping) {
      eventfd_t ignored = 0;
      ::eventfd_read(wake_.get(), &ignored);
      accept_all();
      agenda next = forward_all();
      lock.unlock();
      next.wait();
      lock.lock();
    }
  }

  void accept_all() {
    constexpr int flags = SOCK_NONBLOCK | SOCK_CLOEXEC;
    while (descriptor client{::accept4(listener_.get(), nullptr, nullptr, flags)}) {
      ++state_.accepted;
      descriptor server(::socket(target_->ai_family, SOCK_STREAM | flags, 0));
      if (::connect(server.get(), target_->ai_addr, target_->ai_addrlen) != 0 &&
          errno != EINPROGRESS) {
        continue;
      }
      send_promptly(client);
      send_promptly(server);
      state_.passages.push_back({std::move(client), std::move(server)});
    }
  }

  agenda forward_all() {
    if (!state_.black_hole) {
      state_.passages.remove_if([&](passage& p) { return !p.forward(state_.delay); });
    }
    agenda next{{{.fd = wake_.get(), .events = POLLIN}, {.fd = listener_.get(), .events = POLLIN}}};
    if (state_.black_hole) return next;
    for (const passage& p : state_.passages) {
      next.add(p.client.get(), p.requests, p.replies, state_.delay);
      next.add(p.server.get(), p.replies, p.requests, {});
    }
    return next;
  }

  resolved target_;
  reserved_port port_;
  descriptor listener_ = port_.listen();
  descriptor wake_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::mutex mutex_;
  state state_;
  std::jthread thread_;
};

relay::relay(const slotwise::address& target) : loop_(std::make_unique<loop>(target)) {}

relay::~relay() = default;

address relay::address() const { return loop_->address(); }

void relay::set_delay(std::chrono::microseconds delay) {
  loop_->with_state([&](loop::state& s) { s.delay = delay; });
}

void relay::set_black_hole(bool on) {
  loop_->with_state([&](loop::state& s) { s.black_hole = on; });
}

void relay::reset_connections() {
  loop_->with_state([](loop::state& s) {
    for (passage& p : s.passages) close_with_reset(std::move(p.client));
    s.passages.clear();
  });
}

std::size_t relay::connections_accepted() const {
  return loop_->with_state([](loop::state& s) { return s.accepted; });
}

std::size_t relay::connections_open() const {
  return loop_->with_state([](loop::state& s) { return s.passages.size(); });
}

std::size_t relay::bytes_from_target() const {
  return loop_->with_state([](loop::state& s) {
    std::size_t total = 0;
    for (const passage& p : s.passages) total += p.replies.received_bytes();
    return total;
  });
}

}  // namespace slotwise::local
