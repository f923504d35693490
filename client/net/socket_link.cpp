// Reading and writing an open link, and closing it.
#include "net/socket_link.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <functional>

#include <asio/bind_allocator.hpp>
#include <asio/post.hpp>

#include <slotwise/detail/recycled.hpp>

namespace slotwise::net {
namespace {

constexpr std::size_t max_encrypt_bytes = std::size_t{256} << 10U;

bool would_block(int problem) { return problem == EAGAIN || problem == EINTR; }

// Asio reuses a handler's memory only for waits that begin inside another handler.
template <class T>
struct recycling_allocator {
  using value_type = T;

  recycling_allocator() = default;
  template <class Other>
  explicit recycling_allocator(const recycling_allocator<Other>& /*other*/) noexcept {}
  bool operator==(const recycling_allocator&) const = default;

  T* allocate(std::size_t count) {
    return static_cast<T*>(detail::recycled::operator new(count * sizeof(T)));
  }
  void deallocate(T* block, std::size_t count) noexcept {
    detail::recycled::operator delete(block, count * sizeof(T));
  }
};

}  // namespace

class socket_link::handle final : public core::link {
public:
  explicit handle(std::shared_ptr<socket_link> opened) : link_(std::move(opened)) {}
  handle(const handle&) = delete;
  handle& operator=(const handle&) = delete;
  ~handle() override { link_->close(); }

  void send(std::string_view bytes) override { link_->send(bytes); }
  bool congested() const override { return !link_->unsent_.empty(); }
  bool has_input() const override { return link_->has_input(); }
  std::size_t address_count() const override { return link_->addresses_.size(); }

  std::string_view dial_stage() const override {
    switch (link_->stage_) {
      case stage::credentials: return "waiting for the credentials provider";
      case stage::resolving: return "resolving the name";
      case stage::connecting: return "waiting for TCP to connect";
      default: return "waiting for the TLS handshake; if the server has no TLS, use valkey://";
    }
  }

private:
  std::shared_ptr<socket_link> link_;
};

std::unique_ptr<core::link> socket_link::dial(network& shared, const core::dial_request& target,
                                              core::link_listener& listener) {
  auto link = std::make_shared<socket_link>(shared, target, listener);
  asio::post(shared.executor, link->while_open(&socket_link::begin));
  return std::make_unique<handle>(std::move(link));
}

socket_link::socket_link(network& shared, core::dial_request target, core::link_listener& listener)
    : shared_(shared), listener_(&listener), socket_(shared.executor), target_(std::move(target)) {}

// Once Asio has waited for a socket to be writable, it goes on asking epoll for that. Each wait for
// input would then wake the loop once for nothing. No wait may be under way.
asio::error_code socket_link::forget_wait_for_room() {
  waited_for_room_ = false;
  asio::error_code problem;
  const asio::ip::tcp protocol = socket_.local_endpoint(problem).protocol();
  if (problem) return problem;
  const int descriptor = socket_.release(problem);
  if (problem) return problem;
  if (socket_.assign(protocol, descriptor, problem); problem) ::close(descriptor);
  return problem;
}

void socket_link::await_input() {
  if (waited_for_room_ && unsent_.empty()) {
    if (const auto problem = forget_wait_for_room()) {
      return fail(errc::connection_lost, problem.message());
    }
  }
  socket_.async_wait(
      asio::socket_base::wait_read,
      asio::bind_allocator(recycling_allocator<char>(), while_open(&socket_link::on_readable)));
}

// One read for each event, so that a flood on one connection starves no other.
void socket_link::on_readable(asio::error_code problem) {
  if (problem) return fail(errc::connection_lost, problem.message());
  const std::span<char> buffer = shared_.receive_buffer();
  const ssize_t got = ::recv(socket_.native_handle(), buffer.data(), buffer.size(), 0);
  if (got > 0) {
    const std::string_view bytes(buffer.data(), static_cast<std::size_t>(got));
    tls_ ? decrypt(bytes) : listener_->on_link_bytes(bytes);
  } else if (got == 0 || !would_block(errno)) {
    std::string cause =
        got == 0 ? "the server closed the connection"
                 : "the connection failed (" + std::generic_category().message(errno) + ")";
    if (stage_ == stage::securing)
      return fail(errc::tls_failed, cause + " during the TLS handshake");
    return fail(errc::connection_lost, cause);
  }
  if (listener_ == nullptr) return;
  if (!shared_.puts_off_waiting) return await_input();
  shared_.put_off = weak_from_this();
}

void socket_link::resume_waiting() { std::invoke(while_open(&socket_link::await_input)); }

void socket_link::decrypt(std::string_view bytes) {
  tls_->feed(bytes);
  if (stage_ == stage::securing && !shake_hands()) return;
  const std::span<char> plain = shared_.decrypt_buffer();
  while (listener_ != nullptr) {
    const auto got = tls_->read(plain);
    send_encrypted();
    if (!got) return fail(errc::tls_failed, got.error().cause());
    if (*got > 0) listener_->on_link_bytes({plain.data(), *got});
    if (*got < plain.size()) return;
  }
}

void socket_link::send(std::string_view bytes) {
  if (!tls_) return transmit(bytes);
  while (!bytes.empty()) {
    const auto piece = bytes.substr(0, max_encrypt_bytes);
    bytes.remove_prefix(piece.size());
    const auto written = tls_->write(piece);
    send_encrypted();
    if (!written) ::shutdown(socket_.native_handle(), SHUT_RDWR);
  }
}

void socket_link::send_encrypted() {
  std::string& encrypted = shared_.encrypt_buffer();
  if (!encrypted.empty()) transmit(encrypted);
  encrypted.clear();
}

void socket_link::transmit(std::string_view bytes) {
  if (unsent_.empty()) {
    bytes.remove_prefix(write_some(bytes));
    if (bytes.empty()) return;
    await_room();
  }
  unsent_.append(bytes);
}

// A failed write is reported by the read that follows, after whatever the server said last.
std::size_t socket_link::write_some(std::string_view bytes) {
  const ssize_t sent = ::send(socket_.native_handle(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (sent >= 0) return static_cast<std::size_t>(sent);
  if (would_block(errno)) return 0;
  ::shutdown(socket_.native_handle(), SHUT_RDWR);
  return bytes.size();
}

void socket_link::await_room() {
  waited_for_room_ = true;
  socket_.async_wait(asio::socket_base::wait_write, while_open(&socket_link::on_writable));
}

void socket_link::on_writable(asio::error_code problem) {
  if (problem) return fail(errc::connection_lost, problem.message());
  const std::size_t sent = write_some(std::string_view(unsent_).substr(unsent_from_));
  unsent_from_ += sent;
  if (unsent_from_ == unsent_.size()) {
    unsent_from_ = 0;
    unsent_.clear();
    unsent_.shrink_to_fit();
  } else {
    await_room();
  }
  if (sent > 0) listener_->on_link_progress();
}

bool socket_link::has_input() {
  const short events = stage_ == stage::connecting || !unsent_.empty() ? POLLIN | POLLOUT : POLLIN;
  pollfd watched{socket_.native_handle(), events, 0};
  return socket_.is_open() && ::poll(&watched, 1, 0) > 0;
}

void socket_link::fail(errc code, std::string_view cause) {
  listener_->on_link_failed(code, cause);
}

void socket_link::close() {
  listener_ = nullptr;
  subscription_.reset();
  if (!socket_.is_open()) return;
  if (tls_ && stage_ == stage::open && unsent_.empty()) {
    tls_->say_goodbye();
    write_some(shared_.encrypt_buffer());
    shared_.encrypt_buffer().clear();
  }
  // A forked child may hold the descriptor too. Closing ours would then tell neither the server
  // nor epoll anything, so both are told first.
  const int descriptor = socket_.native_handle();
  ::shutdown(descriptor, SHUT_RDWR);
  asio::error_code ignored;
  socket_.release(ignored);
  ::close(descriptor);
}

}  // namespace slotwise::net
