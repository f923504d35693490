// What the links of one loop share.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <asio/any_io_executor.hpp>

#include "core/environment.hpp"
#include "net/fork_mark.hpp"
#include "net/off_loop.hpp"

namespace slotwise::net {

class socket_link;
class tls_context;

class network {
public:
  using address_list = std::vector<std::string>;

  /// `settings` must outlive it.
  network(asio::any_io_executor loop, const options& chosen, const std::shared_ptr<inbox>& mail);
  ~network();

  const asio::any_io_executor executor;
  const options& settings;
  const fork_mark process;

  /// Called with each answer of the credentials provider that a dial gets.
  std::function<void(const credentials&)> on_credentials;

  // See driver::put_off_waiting.
  bool puts_off_waiting = false;
  std::weak_ptr<socket_link> put_off;

  off_loop<address_list>::subscription resolve(const std::string& host,
                                               off_loop<address_list>::answer_handler handler);
  off_loop<credentials>::subscription ask_credentials(
      off_loop<credentials>::answer_handler handler);

  /// Null without TLS. Reloads changed files first.
  tls_context* tls();
  /// The names for which a node's certificate is accepted.
  std::vector<std::string> certificate_names(const core::dial_request& target) const;

  // Bytes are dealt with before the next event, so one set of buffers serves every link.
  std::span<char> receive_buffer() noexcept { return {buffers_.get(), buffer_bytes}; }
  std::span<char> decrypt_buffer() noexcept {
    return {buffers_.get() + buffer_bytes, buffer_bytes};
  }
  std::string& encrypt_buffer() noexcept { return encrypted_; }

private:
  static constexpr std::size_t buffer_bytes = std::size_t{128} << 10U;

  using resolver = decltype(options::resolver);
  using provider = decltype(options::credentials_provider);

  // Shared with the threads that call them, which may outlive us.
  std::shared_ptr<const resolver> resolver_;
  std::shared_ptr<const provider> provider_;
  off_loop<address_list> lookups_;
  off_loop<credentials> logins_;
  std::unique_ptr<tls_context> tls_;
  std::unique_ptr<char[]> buffers_;
  std::string encrypted_;
};

}  // namespace slotwise::net
