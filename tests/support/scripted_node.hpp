// A fake node, for the faults that a real server cannot be made to show.
#pragma once

#include <slotwise/local/port.hpp>

#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace slotwise::test {

/// RESP for a bulk string, and for an array of values that are encoded already.
std::string bulk(std::string_view text);
std::string array_of(const std::vector<std::string>& values);

/// Acts as a RESP3 cluster node until told otherwise. GET gives the node's id, so that a test can
/// see who answered; SET gives OK, and other commands on keys are unknown. Thread-safe.
class scripted_node {
public:
  struct request {
    std::vector<std::string> words;
    std::chrono::steady_clock::time_point time;
    int socket = -1;  ///< For a script that answers piece by piece.
  };

  /// Gives the bytes to answer with. Runs on the connection's own thread, and may block it.
  using script = std::function<std::string(const request&)>;

  explicit scripted_node(std::string id);
  scripted_node(const scripted_node&) = delete;
  scripted_node& operator=(const scripted_node&) = delete;
  ~scripted_node() { stop(); }

  const std::string& id() const noexcept { return id_; }
  slotwise::address address() const { return {host_, port_.number()}; }

  /// `command` is a name in capitals, such as `GET` or `CLUSTER SLOTS`.
  void on(const std::string& command, script action);
  void on(const std::string& command, const std::string& bytes);

  /// Answers with `bytes` this many times, and then as before.
  void on_next(int times, const std::string& command, const std::string& bytes);

  std::vector<request> received(const std::string& command) const;
  std::size_t count(const std::string& command) const { return received(command).size(); }

  /// Ends every connection, and refuses new ones.
  void stop();

  /// Stops, and listens again on the same port of another loopback address.
  void move_to(const std::string& host);

private:
  struct connection {
    local::descriptor socket;
    std::jthread thread;
  };

  void accept_all();
  void serve(int socket);
  std::string answer(const request& asked);

  std::string id_;
  std::string host_;
  local::reserved_port port_;
  local::descriptor listener_;
  std::list<connection> connections_;  // The acceptor's, until it has been joined.
  std::jthread acceptor_;

  mutable std::mutex mutex_;
  std::map<std::string, script> scripts_;
  std::map<std::string, std::vector<request>> received_;
};

}  // namespace slotwise::test
