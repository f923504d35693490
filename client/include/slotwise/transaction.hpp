// MULTI and EXEC as one command.
#pragma once

#include <array>
#include <tuple>
#include <utility>
#include <vector>

#include <slotwise/batch.hpp>
#include <slotwise/command.hpp>
#include <slotwise/decode.hpp>

namespace slotwise {

/// For an element of a reply that may be an error, and then fails alone.
template <class T>
struct decoder<result<T>> {
  static bool decode(resp::view from, result<T>& to) {
    if (from.is_error()) {
      to = error(errc::server_error, from.text(), {}, delivery::rejected);
    } else {
      detail::decode_into(to, from, {});
    }
    return true;
  }
};

namespace cmd {

/// Runs the commands with nothing in between, or runs none of them. Their keys must share a slot.
/// The server undoes nothing: a command that fails as it runs, say with WRONGTYPE, has an error of
/// its own in the tuple, and the others take effect. The commands' own timeout(), read() and
/// idempotent() are dropped: set them on the transaction.
template <class... Ts>
command<std::tuple<result<Ts>...>> transaction(command<Ts>... commands) {
  const std::array<detail::request, sizeof...(Ts)> parts{
      std::move(detail::access::request_of(commands))...};
  return detail::access::from_sealed<std::tuple<result<Ts>...>>(
      detail::request::transaction_of(parts));
}

/// The same for any number of commands. The batch's timeout and trace parent are kept.
template <class T>
command<std::vector<result<T>>> transaction(const batch<T>& commands) {
  auto whole = detail::request::transaction_of(detail::access::requests_of(commands));
  whole.overrides.timeout = detail::access::overrides_of(commands).timeout;
  whole.overrides.trace_parent = detail::access::overrides_of(commands).trace_parent;
  return detail::access::from_sealed<std::vector<result<T>>>(std::move(whole));
}

}  // namespace cmd
}  // namespace slotwise
