// A Lua 5.1 state in which scripts can reach nothing but their host, and leave nothing behind.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "server/commands/reply_writer.hpp"
#include "server/node/log.hpp"

namespace slotwise::scripts {

/// The server, as one running script sees it. None of these may use the interpreter.
class host {
public:
  /// Runs a command. It writes one whole reply, unless it calls `stop`.
  virtual void call(std::span<const std::string_view> words, commands::reply_writer& reply) = 0;

  /// The last command lacked a record, so neither its reply nor the attempt counts.
  virtual bool missed() const noexcept = 0;

  /// Called every few microseconds of Lua code, to `stop` a script that has run too long.
  virtual void check_in() = 0;

  virtual void log(server::log::level level, std::string_view text) = 0;
  virtual std::uint64_t seed() = 0;

  /// Ends the script in a way that it cannot catch, with this reply. The first reason counts.
  void stop(std::string error) {
    if (!stopped()) stop_error_ = std::move(error);
  }
  bool stopped() const noexcept { return !stop_error_.empty(); }
  const std::string& stop_error() const noexcept { return stop_error_; }

protected:
  ~host() = default;

private:
  std::string stop_error_;
};

struct invocation {
  std::string_view sha;  ///< The code is compiled once for each.
  std::string_view code;
  std::span<const std::string_view> keys;
  std::span<const std::string_view> arguments;
  std::size_t memory_bytes = 0;  ///< For its values, and as much again for its reply.
  commands::protocol version = commands::protocol::resp2;
  bool only_compile = false;
};

struct session;

/// Belongs to one thread. It takes no memory until the first script.
class interpreter {
public:
  interpreter() noexcept;
  ~interpreter();

  /// Says whether the script could be compiled.
  bool run(const invocation& script, host& server);

  /// Of the last `run`, in RESP. Empty for a script that was only compiled.
  std::string_view reply() const noexcept { return reply_; }

  /// Gives back what an unusually large reply took.
  void trim();

private:
  std::unique_ptr<session> session_;
  std::string reply_;
};

}  // namespace slotwise::scripts
