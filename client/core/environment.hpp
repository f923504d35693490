// All that the core takes from outside: time, the network, and turns to run in.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <slotwise/options.hpp>

namespace slotwise::core {

class near_cache;
class seat_ledger;

using time_point = std::chrono::steady_clock::time_point;
using duration = std::chrono::nanoseconds;

inline constexpr time_point never = time_point::max();

/// A byte stream to a server. Destroying it closes it, and is allowed inside a listener's call.
class link {
public:
  virtual ~link() = default;

  /// Takes all of `bytes`, and keeps what the network does not accept yet.
  virtual void send(std::string_view bytes) = 0;

  /// Whether bytes are being kept. on_link_progress follows as they leave.
  virtual bool congested() const = 0;

  /// Whether bytes have arrived that the listener has not been given yet. This tells a silent peer
  /// from a loop that was kept busy.
  virtual bool has_input() const = 0;

  /// How many addresses the host resolved to; 0 until it has.
  virtual std::size_t address_count() const = 0;

  /// What the dial is waiting for, to follow "while": "resolving the name".
  virtual std::string_view dial_stage() const = 0;
};

/// Is called from the loop, never from inside dial() or a function of the link.
class link_listener {
public:
  /// A step of the dial is done, or the peer has taken bytes that were kept.
  virtual void on_link_progress() = 0;
  /// The dial is done. `login` is what this connection should authenticate with.
  virtual void on_link_ready(const std::optional<credentials>& login) = 0;
  virtual void on_link_bytes(std::string_view bytes) = 0;
  /// The last call.
  virtual void on_link_failed(errc code, std::string_view cause) = 0;

protected:
  ~link_listener() = default;
};

struct dial_request {
  address endpoint;
  std::string hostname;        ///< What the node announces, for TLS. May be empty.
  std::uint32_t rotation = 0;  ///< Which of the host's addresses to try first.
};

/// The outcome of a refresh.
struct refresh_report {
  std::shared_ptr<const topology> map;  ///< What is in use now; never null.
  std::optional<error> failure;
};

class environment {
public:
  virtual time_point now() = 0;
  virtual std::unique_ptr<link> dial(const dial_request& request, link_listener& listener) = 0;

  /// Asks for engine::turn() once the present event has been handled.
  virtual void request_turn() = 0;
  /// Asks for engine::turn() at `when`, in place of the time asked for before.
  virtual void request_turn_at(time_point when) = 0;

  /// The most threads that have been blocked in the client's calls at once.
  virtual std::size_t calling_threads() { return 1; }
  /// Where the engines of one client count those threads together. Null for a lone engine.
  virtual seat_ledger* shared_seats() { return nullptr; }

  /// The cache that they share, which outlives them. Null if `cache_bytes` is 0.
  virtual near_cache* cache() { return nullptr; }

  /// An engine that makes its own refreshes reports each here.
  virtual void on_refreshed(const refresh_report& /*report*/) {}
  /// One that follows another engine's asks for one here, and gets it by engine::follow().
  virtual void delegate_refresh() {}

protected:
  ~environment() = default;
};

}  // namespace slotwise::core
