// A command: a value that owns its arguments and knows its reply type, slot and flags.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <slotwise/decode.hpp>
#include <slotwise/detail/request.hpp>
#include <slotwise/text_view.hpp>
#include <slotwise/time_limit.hpp>

namespace slotwise {

namespace detail {
struct access;

/// See command::into.
template <class Buffer>
class [[nodiscard]] command_into {
public:
  command_into(request what, Buffer where) noexcept : command(std::move(what)), buffer(where) {}

  request command;
  Buffer buffer;
};
}  // namespace detail

/// Made by the functions in slotwise::cmd, and run by either client or in a batch, as often as you
/// like. Building one never fails: a command that cannot be sent gives its error when it is run.
template <class T>
class [[nodiscard]] command {
public:
  using value_type = T;

  /// The time that the whole call may take, in place of the client's `timeout`.
  command& timeout(time_limit limit) & {
    request_.overrides.timeout = limit;
    return *this;
  }
  command timeout(time_limit limit) && { return std::move(timeout(limit)); }

  /// The copy that may serve it, in place of the client's `read`. A write ignores this.
  command& read(read_policy policy) & {
    request_.overrides.read = policy;
    return *this;
  }
  command read(read_policy policy) && { return std::move(read(policy)); }

  /// Lets the near cache answer this read of one key, with a reply up to `max_age` old. It then
  /// reads from the primary unless it has a read policy of its own. Needs `options::cache_bytes`.
  command& cached(time_span max_age = time_span::max()) & {
    request_.overrides.allow_cache(max_age);
    return *this;
  }
  command cached(time_span max_age = time_span::max()) && { return std::move(cached(max_age)); }

  /// Is handed to `options::tracer` as the call starts, and never used by the client itself. What
  /// it points to must live until the tracer has returned: through `exec`, `start` or `async_exec`,
  /// or with a lazy token until the operation is awaited or launched.
  command& trace_parent(const void* parent) & {
    request_.overrides.trace_parent = parent;
    return *this;
  }
  command trace_parent(const void* parent) && { return std::move(trace_parent(parent)); }

  /// Promises that running it twice does no harm, so that it is sent again if a connection dies.
  command& idempotent() & {
    request_.mark_idempotent();
    return *this;
  }
  command idempotent() && { return std::move(idempotent()); }

  /// Sends it to the shard of `key`, if it has no key or is not one of Valkey 9.1's commands.
  command& route_by(text_view key) & {
    request_.route_by(key);
    return *this;
  }
  command route_by(text_view key) && { return std::move(route_by(key)); }

  /// For a module's blocking command: gives it a connection of its own, and adds `wait` to its
  /// timeout.
  command& blocks_for(wait_time wait) & {
    request_.block_for(wait);
    return *this;
  }
  command blocks_for(wait_time wait) && { return std::move(blocks_for(wait)); }

  /// Sends it to this node of the topology and no other. A redirect is then an error.
  command& on(address node) & {
    request_.pin_to(std::move(node));
    return *this;
  }
  command on(address node) && { return std::move(on(std::move(node))); }

  /// The same command, with its reply decoded as a `U`. See `decoder`.
  template <class U>
  command<U> as() const& {
    return command<U>(detail::request(request_));
  }
  template <class U>
  command<U> as() && {
    return command<U>(std::move(request_));
  }

  /// The same command, with its reply, a string or null, copied to `buffer`, so that no memory is
  /// allocated for it. Running that gives a `result<std::optional<std::string_view>>`, which points
  /// into the buffer. The buffer must be left alone until the call has ended, and is changed only
  /// if there is a value. A span that is too small gives `errc::unexpected_reply`; a string is
  /// assigned to. It cannot join a batch or a transaction.
  auto into(std::span<char> buffer) const& { return detail::command_into(request_, buffer); }
  auto into(std::span<char> buffer) && { return detail::command_into(std::move(request_), buffer); }
  auto into(std::string& buffer) const& { return detail::command_into(request_, &buffer); }
  auto into(std::string& buffer) && { return detail::command_into(std::move(request_), &buffer); }

  /// The slot of its first key, if it has a key.
  std::optional<hash_slot> slot() const noexcept {
    return request_.has_key() ? std::optional(request_.slot()) : std::nullopt;
  }

private:
  template <class>
  friend class command;
  friend struct detail::access;

  explicit command(detail::request&& request) noexcept : request_(std::move(request)) {}
  explicit command(const proto::command_info* info) : request_(info) {}

  detail::request request_;
};

namespace detail {

/// The library's way into commands and batches.
struct access {
  template <class T, class... Words>
  static command<T> build(const proto::command_info* info, Words&&... words) {
    command<T> built(info);
    (built.request_.add(std::forward<Words>(words)), ...);
    built.request_.seal();
    return built;
  }

  template <class T>
  static command<T> from_sealed(request&& sealed) noexcept {
    return command<T>(std::move(sealed));
  }

  /// Calls a constructor that is not for users.
  template <class Work, class... Parts>
  static Work make(Parts&&... parts) {
    return Work(std::forward<Parts>(parts)...);
  }

  static bool only_reads(const auto& steps) noexcept { return steps.only_reads_; }
  static auto measure_of(const auto& range) noexcept { return range.measure_; }
  static auto& text_of(auto& script) noexcept { return script.text_; }
  static auto& request_of(auto& command) noexcept { return command.request_; }
  static auto& requests_of(auto& batch) noexcept { return batch.requests_; }
  static auto& overrides_of(auto& batch) noexcept { return batch.overrides_; }
};

template <class T, command_name Name, class... Arguments>
command<T> build(Arguments&&... arguments) {
  return access::build<T>(row<Name>(), Name.view(), std::forward<Arguments>(arguments)...);
}

}  // namespace detail

namespace cmd {

/// Any command. Each of `words` is a string, a number, a pair of those, or a range of any of them.
/// If Valkey 9.1 does not have the command, the client asks the server where its keys are. Until it
/// knows, it takes it for a write whose key is its first argument.
template <class T = reply, class... Words>
command<T> call(Words&&... words) {
  return detail::access::build<T>(nullptr, std::forward<Words>(words)...);
}

}  // namespace cmd
}  // namespace slotwise
