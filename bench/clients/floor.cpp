// The floor: an epoll loop that writes requests encoded beforehand, and only counts reply bytes.
// No client that hands over values can do less.
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <system_error>

#include <slotwise/resp/writer.hpp>

#include "clients/contenders.hpp"

namespace slotwise::bench {
namespace {

template <class Status>
Status checked(Status status) {
  if (status < 0) throw std::system_error(errno, std::generic_category(), "the floor's sockets");
  return status;
}

class floor_client final : public pipelining_client, public blocking_client {
public:
  explicit floor_client(const data_set& data)
      : reply_bytes_(resp::string_bytes(data.value_bytes())), epoll_(checked(epoll_create1(0))) {
    for (const address& node : data.primaries()) connect_to(node);
    for (std::size_t index = 0; index < data_set::key_count; ++index) {
      request& next = requests_.emplace_back(request{.shard = data.shard_of(data.key(index))});
      resp::append_command(next.wire, {"GET", data.key(index)});
    }
  }

  ~floor_client() override {
    for (const link& each : links_) close(each.socket);
    close(epoll_);
  }

  void pipeline(key_sequence& keys, std::size_t window, std::size_t total) override {
    for (std::size_t sent = 0, answered = 0; answered < total; answered += receive()) {
      for (; sent < std::min(total, answered + window); ++sent) {
        const request& next = requests_[keys.next_index()];
        links_[next.shard].unsent += next.wire;
      }
      for (link& each : links_) {
        if (!each.unsent.empty()) {
          checked(send(each.socket, each.unsent.data(), each.unsent.size(), 0));
        }
        each.unsent.clear();
      }
    }
  }

  void get(std::size_t /*thread*/, key_sequence& keys) override { pipeline(keys, 1, 1); }

private:
  struct request {
    std::size_t shard;
    std::string wire;
  };
  struct link {
    int socket;
    std::string unsent;
    std::size_t odd_bytes = 0;
  };

  void connect_to(const address& node) {
    const int made = checked(socket(AF_INET, SOCK_STREAM, 0));
    sockaddr_in peer{.sin_family = AF_INET, .sin_port = htons(node.port)};
    inet_pton(AF_INET, node.host.c_str(), &peer.sin_addr);
    checked(connect(made, reinterpret_cast<const sockaddr*>(&peer), sizeof peer));
    const int on = 1;
    checked(setsockopt(made, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on));
    epoll_event wanted{.events = EPOLLIN, .data = {.u64 = links_.size()}};
    checked(epoll_ctl(epoll_, EPOLL_CTL_ADD, made, &wanted));
    links_.push_back({.socket = made});
  }

  // Waits, and says how many replies came.
  std::size_t receive() {
    constexpr int patience_ms = 10'000;
    std::array<epoll_event, 8> events{};
    const int ready = checked(epoll_wait(epoll_, events.data(), events.size(), patience_ms));
    if (ready == 0) throw std::runtime_error("the floor got fewer bytes than it expected");
    std::size_t replies = 0;
    for (int i = 0; i < ready; ++i) {
      link& from = links_[events[i].data.u64];
      const ssize_t got = checked(recv(from.socket, buffer_.data(), buffer_.size(), 0));
      if (got == 0) throw std::runtime_error("a server closed the floor's connection");
      from.odd_bytes += static_cast<std::size_t>(got);
      replies += from.odd_bytes / reply_bytes_;
      from.odd_bytes %= reply_bytes_;
    }
    return replies;
  }

  std::size_t reply_bytes_;
  int epoll_;
  std::vector<link> links_;
  std::vector<request> requests_;
  std::vector<char> buffer_ = std::vector<char>(std::size_t{128} << 10U);
};

}  // namespace

contender bare_floor() {
  return {"floor", make_pipelining<floor_client>, [](const data_set& data, std::size_t threads) {
            return threads == 1 ? std::make_unique<floor_client>(data) : nullptr;
          }};
}

}  // namespace slotwise::bench
