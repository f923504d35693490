// The listening socket, and the limit on clients.
#include "server/net/listener.hpp"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <array>
#include <stdexcept>

#include <slotwise/proto/text.hpp>

#include "server/net/limits.hpp"

namespace slotwise::server {
namespace {

void set_socket_option(const disk::unique_fd& socket, int level, int option, int value) noexcept {
  ::setsockopt(socket.get(), level, option, &value, sizeof value);
}

/// `ask` is getsockname or getpeername. Empty if the client has gone already.
address socket_address(int socket, int (*ask)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  auto* const where = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (ask(socket, where, &size) != 0 ||
      ::getnameinfo(where, size, host.data(), host.size(), port.data(), port.size(),
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return {};
  }
  std::string_view name = host.data();
  constexpr std::string_view mapped = "::ffff:";  // An IPv4 client of a server that binds to `::`.
  if (name.starts_with(mapped) && name.find('.') != std::string_view::npos) {
    name.remove_prefix(mapped.size());
  }
  return {std::string(name), proto::parse_number<std::uint16_t>(port.data()).value_or(0)};
}

disk::unique_fd open_spare() noexcept {
  return disk::unique_fd(::open("/dev/null", O_RDONLY | O_CLOEXEC));
}

}  // namespace

disk::unique_fd listen_on(const settings& config) {
  const auto refuse = [&](const std::string& cause) {
    throw std::runtime_error("cannot listen on " + address(config.bind, config.port).to_string() +
                             ": " + cause + "; check --bind and --port");
  };
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int problem =
      ::getaddrinfo(config.bind.c_str(), std::to_string(config.port).c_str(), &hints, &found);
  if (problem != 0) refuse(::gai_strerror(problem));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> where(found, ::freeaddrinfo);

  disk::unique_fd socket(::socket(where->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!socket) refuse(std::generic_category().message(errno));
  set_socket_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  if (where->ai_family == AF_INET6) set_socket_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  // Accepted sockets inherit these. A peer that has vanished is noticed after 5 minutes.
  set_socket_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  set_socket_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_socket_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 120);
  set_socket_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 60);
  set_socket_option(socket, IPPROTO_TCP, TCP_KEEPCNT, 3);
  if (::bind(socket.get(), where->ai_addr, where->ai_addrlen) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    refuse(std::generic_category().message(errno));
  }
  return socket;
}

void fit_clients_to_open_files(node_state& node, std::size_t workers) {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  if (const rlimit raised{files.rlim_max, files.rlim_max};
      ::setrlimit(RLIMIT_NOFILE, &raised) == 0) {
    files = raised;
  }
  const std::size_t own = 32 + 8 * workers + node.config.devices.size() + limits::refused_clients;
  const std::size_t fitting = files.rlim_cur > own ? files.rlim_cur - own : 1;
  node.live.client_ceiling = fitting;
  if (node.live.max_clients <= fitting) return;
  log::warning("the limit of " + std::to_string(files.rlim_cur) + " open files leaves room for " +
               std::to_string(fitting) + " clients: raise it (ulimit -n, or LimitNOFILE) to " +
               std::to_string(node.live.max_clients + own) + " for all of --max-clients");
  node.live.max_clients = fitting;
}

listener::listener(disk::unique_fd socket, node_state& node, tls_acceptor& tls,
                   worker_pool& workers)
    : socket_(std::move(socket)),
      node_(node),
      tls_(tls),
      workers_(workers),
      spare_(open_spare()),
      thread_([this] { run(); }) {}

listener::~listener() {
  closing_ = true;
  ::shutdown(socket_.get(), SHUT_RDWR);  // Ends the thread's poll.
  thread_.join();
}

void listener::run() {
  pollfd incoming{.fd = socket_.get(), .events = POLLIN};
  while (!closing_) {
    try {
      if (::poll(&incoming, 1, -1) > 0 && !closing_) accept_one();
    } catch (const std::exception& problem) {
      log::refusal("accept", std::string("cannot accept a client: ") + problem.what());
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }
}

void listener::accept_one() {
  const auto accept = [this] {
    return disk::unique_fd(
        ::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  };
  if (!spare_) spare_ = open_spare();
  if (disk::unique_fd socket = accept()) return admit(std::move(socket));
  const int problem = errno;
  if (problem == EAGAIN || problem == ECONNABORTED || closing_) return;
  if ((problem != EMFILE && problem != ENFILE) || !spare_) {
    throw std::system_error(problem, std::generic_category());
  }
  log::refusal("descriptors",
               "refusing a client: no file descriptor is left; raise the limit on open files");
  spare_ = {};
  if (disk::unique_fd socket = accept()) turn_away(std::move(socket));
}

void listener::admit(disk::unique_fd socket) {
  arrival client{.id = next_id_++, .refused = node_.clients >= node_.live.max_clients};
  if (client.refused) {
    log::refusal("clients", "refusing a client: all " + std::to_string(node_.live.max_clients) +
                                " of --max-clients are connected");
    if (workers_.refused_clients >= limits::refused_clients) return turn_away(std::move(socket));
  }
  client.in_node = take_seat(client.refused ? workers_.refused_clients : node_.clients);
  client.peer = socket_address(socket.get(), ::getpeername);
  client.local = socket_address(socket.get(), ::getsockname);
  tls_session session = tls_.begin_session(socket.get());
  client.link = transport(std::move(socket), std::move(session));
  workers_.adopt(std::move(client));
}

// With no room to wait for the client, this is the best that can be done.
void listener::turn_away(disk::unique_fd socket) {
  workers_.count_refused_client();
  if (!node_.config.tls_cert.empty()) return;
  transport link(std::move(socket), nullptr);
  link.send("-" + std::string(too_many_clients_error) + "\r\n");
  link.finish();
}

}  // namespace slotwise::server
