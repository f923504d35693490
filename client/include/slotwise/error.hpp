// Why a call failed, where, and whether it may have run.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <type_traits>

namespace slotwise {

/// docs/errors.md says what each one asks of the caller. The numbers never change.
enum class errc : std::uint8_t {
  invalid_options = 1,    ///< A connection string or an option is wrong.
  invalid_command = 2,    ///< The command cannot be sent as it is.
  cross_slot = 3,         ///< Its keys lie in different slots.
  timeout = 4,            ///< The deadline passed.
  cancelled = 5,          ///< The caller gave up.
  closed = 6,             ///< The client is closed.
  unavailable = 7,        ///< The node cannot be reached, or cannot serve just now.
  overloaded = 8,         ///< A limit of the node's bulkhead is reached.
  connection_lost = 9,    ///< The connection ended before the reply.
  no_owner = 10,          ///< No node is known to hold the key's slot.
  redirect_loop = 11,     ///< Nodes kept pointing at each other.
  server_error = 12,      ///< The server answered with an error.
  unexpected_reply = 13,  ///< The reply is not of the type that was asked for.
  protocol_error = 14,    ///< The peer sent something that is not RESP, or is over a limit.
  auth_failed = 15,       ///< Credentials were refused, or could not be had.
  tls_failed = 16,        ///< The TLS handshake or certificate check failed.
  forked = 17,            ///< The client belongs to the parent process.
  conflict = 18,          ///< A watched key kept changing.
};

/// Whether a failed command took effect.
enum class delivery : std::uint8_t {
  not_sent,  ///< No attempt can have run.
  rejected,  ///< The server answered with an error.
  executed,  ///< It ran, but the reply could not be decoded.
  unknown,   ///< Some attempt may have run. Outranks `not_sent` and `rejected`.
};

/// The enumerator's name.
std::string_view to_string(errc code) noexcept;
std::string_view to_string(delivery outcome) noexcept;

const std::error_category& error_category() noexcept;

inline std::error_code make_error_code(errc code) noexcept {
  return {static_cast<int>(code), error_category()};
}

/// Immutable and cheap to copy. Never holds a password.
class error {
public:
  /// With a `node`, message() starts with its address.
  error(errc code, std::string_view cause, std::string_view node = {},
        slotwise::delivery outcome = slotwise::delivery::not_sent);

  /// Moving copies, so an error that was moved from is unchanged.
  // NOLINTNEXTLINE(performance-move-constructor-init)
  error(error&& other) noexcept : details_(other.details_) {}
  error& operator=(error&& other) noexcept { return *this = other; }
  error(const error&) noexcept = default;
  error& operator=(const error&) noexcept = default;
  ~error() = default;

  std::error_code code() const noexcept { return make_error_code(kind()); }

  /// code() as an enumerator, for use in a switch.
  errc kind() const noexcept;

  /// The node and the cause, with the server's own text if it sent any.
  const std::string& message() const noexcept;

  /// message() without the node. For `errc::server_error`, exactly what the server said.
  std::string_view cause() const noexcept;

  /// The first word of the server's error, such as `WRONGTYPE`. Empty unless delivery() is
  /// `rejected` and that word is in capitals.
  std::string_view server_code() const noexcept;

  /// `host:port` of the node concerned, or empty if the call got as far as none.
  const std::string& node() const noexcept;

  slotwise::delivery delivery() const noexcept;

private:
  struct details;
  std::shared_ptr<const details> details_;
};

/// Writes the message.
std::ostream& operator<<(std::ostream& out, const error& failure);

namespace detail {
/// What a call gets from a client that is closed.
error client_closed(delivery outcome = delivery::not_sent);
}  // namespace detail

/// Thrown when the value of a failed result is asked for.
class bad_result_access : public std::runtime_error {
public:
  explicit bad_result_access(const slotwise::error& failure)
      : std::runtime_error(failure.message()), error_(failure) {}

  const slotwise::error& error() const noexcept { return error_; }

private:
  slotwise::error error_;
};

}  // namespace slotwise

template <>
struct std::is_error_code_enum<slotwise::errc> : std::true_type {};
