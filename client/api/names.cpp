// The names of the public enumerators. They appear in JSON and metric labels, and never change.
#include <slotwise/error.hpp>
#include <slotwise/log.hpp>
#include <slotwise/read_policy.hpp>
#include <slotwise/route.hpp>
#include <slotwise/stats.hpp>
#include <slotwise/trace.hpp>

namespace slotwise {

std::string_view to_string(errc code) noexcept {
  switch (code) {
    case errc::invalid_options: return "invalid_options";
    case errc::invalid_command: return "invalid_command";
    case errc::cross_slot: return "cross_slot";
    case errc::timeout: return "timeout";
    case errc::cancelled: return "cancelled";
    case errc::closed: return "closed";
    case errc::unavailable: return "unavailable";
    case errc::overloaded: return "overloaded";
    case errc::connection_lost: return "connection_lost";
    case errc::no_owner: return "no_owner";
    case errc::redirect_loop: return "redirect_loop";
    case errc::server_error: return "server_error";
    case errc::unexpected_reply: return "unexpected_reply";
    case errc::protocol_error: return "protocol_error";
    case errc::auth_failed: return "auth_failed";
    case errc::tls_failed: return "tls_failed";
    case errc::forked: return "forked";
    case errc::conflict: return "conflict";
  }
  return "invalid";
}

std::string_view to_string(delivery outcome) noexcept {
  switch (outcome) {
    case delivery::not_sent: return "not_sent";
    case delivery::rejected: return "rejected";
    case delivery::executed: return "executed";
    case delivery::unknown: return "unknown";
  }
  return "invalid";
}

std::string_view to_string(read_policy policy) noexcept {
  switch (policy) {
    case read_policy::primary: return "primary";
    case read_policy::replica: return "replica";
    case read_policy::zone: return "zone";
    case read_policy::nearest: return "nearest";
  }
  return "invalid";
}

std::string_view to_string(log_level level) noexcept {
  switch (level) {
    case log_level::debug: return "debug";
    case log_level::info: return "info";
    case log_level::warning: return "warning";
  }
  return "invalid";
}

std::string_view to_string(node_state state) noexcept {
  switch (state) {
    case node_state::healthy: return "healthy";
    case node_state::suspect: return "suspect";
    case node_state::open: return "open";
  }
  return "invalid";
}

std::string_view to_string(node_role role) noexcept {
  switch (role) {
    case node_role::primary: return "primary";
    case node_role::replica: return "replica";
  }
  return "invalid";
}

std::string_view to_string(outcome ending) noexcept {
  switch (ending) {
    case outcome::ok: return "ok";
    case outcome::server_error: return "server_error";
    case outcome::timeout: return "timeout";
    case outcome::refused: return "refused";
    case outcome::failed: return "failed";
    case outcome::cancelled: return "cancelled";
  }
  return "invalid";
}

std::string_view to_string(attempt_reason reason) noexcept {
  switch (reason) {
    case attempt_reason::first: return "first";
    case attempt_reason::redirect: return "redirect";
    case attempt_reason::retry: return "retry";
    case attempt_reason::hedge: return "hedge";
    case attempt_reason::joined: return "joined";
  }
  return "invalid";
}

std::string_view to_string(locality place) noexcept {
  switch (place) {
    case locality::local: return "local";
    case locality::cross_zone: return "cross_zone";
    case locality::unknown: return "unknown";
  }
  return "invalid";
}

}  // namespace slotwise
