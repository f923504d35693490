// Following each call from its start to its end. docs/tracing.md feeds OpenTelemetry with this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <slotwise/error.hpp>
#include <slotwise/topology.hpp>

namespace slotwise {

// No event holds a key, a value or a password. Its views are valid only while the hook runs.

/// A call begins: one command, a batch, or any other work.
struct trace_start {
  /// In lower case, such as `get` or `object|encoding`; `batch` if the commands differ.
  std::string_view command;
  std::size_t commands = 1;
  const void* parent = nullptr;  ///< What the caller gave to `trace_parent()`.
};

enum class attempt_reason : std::uint8_t {
  first,
  redirect,  ///< After MOVED or ASK.
  retry,     ///< After a refusal, a lost connection or a node's silence.
  hedge,     ///< Beside an attempt that is late.
  joined,    ///< Not sent: it shares the reply to another caller's cached read.
};

std::string_view to_string(attempt_reason reason) noexcept;

/// One of the call's commands is written to a connection.
struct trace_attempt {
  attempt_reason reason = attempt_reason::first;
  std::string_view node;  ///< `host:port`
  std::string_view zone;  ///< Empty if unknown.
  node_role role = node_role::primary;
};

/// The call has ended. Its caller is told next.
struct trace_end {
  /// The node of the first failure, or else the last one asked. Empty if it got as far as none.
  std::string_view node;
  std::size_t cache_hits = 0;  ///< Commands that the near cache answered.
  std::size_t failures = 0;    ///< Commands that failed. What follows is about the first.
  std::optional<errc> kind;
  slotwise::delivery delivery = slotwise::delivery::executed;
  /// As error::server_code. The rest of the server's error is left out: it may quote arguments.
  std::string_view server_code;
};

/// What `options::tracer` makes for a call, and the client destroys after on_end(). These run on
/// the client's loop, one at a time and under the rules for hooks. For a call that the near cache
/// answers whole, the blocking client runs on_end() on the caller's thread.
class trace_span {
public:
  virtual ~trace_span() = default;

  virtual void on_attempt(const trace_attempt& /*attempt*/) {}
  /// Left out only if the executor's context is destroyed first.
  virtual void on_end(const trace_end& ending) = 0;
};

}  // namespace slotwise
