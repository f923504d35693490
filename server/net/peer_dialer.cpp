// Look-up, connection, TLS, AUTH, and the command that turns the connection into a link.
#include "server/net/peer_dialer.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <chrono>
#include <stdexcept>

#include <slotwise/proto/text.hpp>
#include <slotwise/resp/writer.hpp>

namespace slotwise::server {
namespace {

class transport_channel final : public replication::channel {
public:
  explicit transport_channel(transport link) noexcept : link_(std::move(link)) {}

  int descriptor() const noexcept override { return link_.descriptor(); }
  bool has_input() const noexcept override { return link_.has_input(); }
  transfer send(std::string_view bytes) override { return outcome_of(link_.send(bytes)); }

  // TLS gives about one record for each call, which is too little for a turn of the loop.
  transfer receive(std::span<char> room) override {
    transfer all;
    for (bool more = true; more;) {
      const transfer got = outcome_of(link_.receive(room.subspan(all.bytes)));
      all = {all.bytes + got.bytes, got.ended};
      more = link_.secure() && got.bytes > 0 && !got.ended && all.bytes < room.size();
    }
    return all;
  }

private:
  static transfer outcome_of(server::transfer moved) {
    if (moved.status == link_status::refused) take_tls_failure();  // Or the next link inherits it.
    return {moved.bytes, moved.status != link_status::fine};
  }

  transport link_;
};

std::string in_resp(const std::vector<std::string>& words) {
  std::string text = "*" + std::to_string(words.size()) + "\r\n";
  for (const std::string& word : words) resp::append_string(text, word);
  return text;
}

/// Blocks. Throws `std::runtime_error` with the cause.
class greeting {
public:
  greeting(const node_info& peer, tls_acceptor& tls, int closing) : closing_(closing) {
    disk::unique_fd socket = connect(peer.endpoint);
    tls_session session = tls.begin_peer_session(socket.get(), peer);
    SSL* const secured = session.get();
    link_ = transport(std::move(socket), std::move(session));
    deadline_ = clock::now() + patience;
    while (!link_.established()) receive();
    if (secured != nullptr) require_certificate_of(peer, secured);
  }

  transport take_over(const std::string& password, const std::vector<std::string>& request) {
    // A node that has no password yet refuses AUTH, and takes the link all the same.
    const std::string verdict = password.empty() ? "" : call(in_resp({"AUTH", password}));
    const std::string reply = call(in_resp(request));
    if (reply == "+OK") return std::move(link_);
    if (reply.starts_with("-NOAUTH") || verdict.starts_with("-WRONGPASS")) {
      throw std::runtime_error("it wants another password: give all nodes the same one");
    }
    throw std::runtime_error("it answers " + proto::printable(reply));
  }

private:
  using clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds patience{2};

  disk::unique_fd connect(const address& place) {
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    const int problem =
        ::getaddrinfo(place.host.c_str(), std::to_string(place.port).c_str(), &hints, &found);
    if (problem != 0) throw std::runtime_error(::gai_strerror(problem));
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> all(found, ::freeaddrinfo);
    for (const addrinfo* each = found;; each = each->ai_next) {
      try {
        return connect(*each);
      } catch (const std::runtime_error&) {
        if (each->ai_next == nullptr) throw;
      }
    }
  }

  disk::unique_fd connect(const addrinfo& to) {
    disk::unique_fd socket(::socket(to.ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                           "socket");
    const int on = 1;
    ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    int problem = ::connect(socket.get(), to.ai_addr, to.ai_addrlen) == 0 ? 0 : errno;
    if (problem == EINPROGRESS) {
      deadline_ = clock::now() + patience;
      wait_for(socket.get(), POLLOUT);
      socklen_t size = sizeof problem;
      ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &problem, &size);
    }
    if (problem != 0) throw std::system_error(problem, std::generic_category());
    return socket;
  }

  void wait_for(int socket, short events) const {
    std::array<pollfd, 2> watched{{{socket, events, 0}, {closing_, POLLIN, 0}}};
    while (watched[0].revents == 0) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline_ - clock::now());
      if (left.count() <= 0) {
        throw std::runtime_error("no answer in " + std::to_string(patience.count()) + " s");
      }
      ::poll(watched.data(), watched.size(), static_cast<int>(left.count()));
      if (watched[1].revents != 0) throw std::runtime_error("this node is stopping");
    }
  }

  static void require_fine(link_status status) {
    if (status == link_status::fine) return;
    throw std::runtime_error("it closed the connection: do both nodes use TLS, or neither?");
  }

  // The other node says nothing unasked, so this cannot read beyond a reply.
  void receive() {
    std::array<char, 512> room{};
    const bool was_established = link_.established();
    const transfer got = link_.receive(room);
    input_.append(room.data(), got.bytes);
    if (got.status == link_status::refused) {
      throw std::runtime_error("TLS failed: " + link_.tls_failure() +
                               "; see --tls-ca and --tls-peer-ca on both nodes");
    }
    if (got.bytes > 0 || link_.established() != was_established) return;
    require_fine(got.status);
    if (link_.has_input()) return;
    wait_for(link_.descriptor(), link_.receive_needs_room() ? POLLOUT : POLLIN);
  }

  std::string call(std::string_view command) {
    constexpr std::size_t max_reply_bytes = 512;
    while (!command.empty()) {
      wait_for(link_.descriptor(), POLLOUT);
      const transfer put = link_.send(command);
      if (put.status != link_status::fine) break;  // Reading tells why.
      command.remove_prefix(put.bytes);
    }
    while (input_.find("\r\n") == std::string::npos && input_.size() < max_reply_bytes) receive();
    input_.resize(std::min(input_.find("\r\n"), input_.size()));
    return std::exchange(input_, {});
  }

  const int closing_;
  clock::time_point deadline_;
  transport link_;
  std::string input_;
};

}  // namespace

std::unique_ptr<replication::channel> make_channel(transport link) {
  return std::make_unique<transport_channel>(std::move(link));
}

peer_dialer::peer_dialer(tls_acceptor& tls, const shared_password& password)
    : tls_(tls), password_(password), closing_(::eventfd(0, EFD_CLOEXEC), "eventfd") {}

peer_dialer::~peer_dialer() { ::eventfd_write(closing_.get(), 1); }

void peer_dialer::dial(const node_info& peer, const std::vector<std::string>& request,
                       const replication::host::dialled& then) {
  constexpr std::size_t max_attempts = 64;
  const std::scoped_lock lock(mutex_);
  attempts_.remove_if([](const attempt& each) { return each.over.load(); });
  if (attempts_.size() >= max_attempts) return then(nullptr, "too many nodes are being dialled");

  attempt& fresh = attempts_.emplace_back();
  try {
    fresh.thread = std::jthread([this, peer, request, then, &fresh] {
      try {
        greeting begun(peer, tls_, closing_.get());
        then(make_channel(begun.take_over(password_.for_peers(), request)), "");
      } catch (const std::exception& problem) {
        then(nullptr, problem.what());
      }
      fresh.over = true;
    });
  } catch (const std::system_error& problem) {
    attempts_.pop_back();
    then(nullptr, std::string("cannot start a thread: ") + problem.what());
  }
}

}  // namespace slotwise::server
