// One server of the model: what ails it, and how it answers.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/message.hpp>
#include <slotwise/resp/parser.hpp>

#include "sim/model/layout.hpp"
#include "sim/model/world.hpp"

namespace slotwise::sim {

class cluster;
class wire;

/// What a server remembers about one connection.
struct session {
  std::uint64_t id = 0;
  resp::parser parser;
  bool resp3 = false;
  bool readonly = false;
  bool asking = false;

  std::optional<std::vector<std::vector<std::string>>> queued;  ///< Set between MULTI and EXEC.
  bool doomed = false;                                          ///< A command could not be queued.
  bool watching = false;
  std::optional<std::uint64_t> read_for;  ///< The call whose read has come since WATCH.
  std::optional<std::uint64_t> last_run;
  bool caching = false;
  std::set<topic> topics;
  std::map<std::string, std::int64_t> tracked;  ///< With the value that each key had then.
};

/// A numbered command has reached a server.
struct arrival {
  std::uint64_t call = 0;
  std::uint64_t connection = 0;
  std::size_t server = 0;
  std::string refusal;  ///< The error that it got. Empty if it ran.
  bool on_replica = false;
};

struct ailments {
  bool down = false;     ///< Dials are refused.
  bool frozen = false;   ///< Accepts connections, and reads nothing.
  bool cut_off = false;  ///< No packet passes either way.
  bool muted = false;    ///< Runs commands, but its replies do not get out.
  bool full = false;     ///< Is at its client limit.
  duration lag{};        ///< Added to every reply.
  std::string refusal;   ///< Its answer to every command with a key, such as LOADING.
  std::size_t shards_known = SIZE_MAX;  ///< Its maps leave out the rest.
};

/// Keeps no values. A command that has a word with `#N` in it is call N, and the reply repeats N,
/// so that a reply can be told from every other, and each run of each call can be counted.
class server {
public:
  using words = std::span<const std::string_view>;

  server(cluster& home, std::size_t number);

  /// Takes the whole commands off `input`, and appends their replies to `out`. Returns how long
  /// those must be held back, because a command blocks.
  duration serve(session& client, std::string_view& input, std::string& out);

  /// Ignores a layout older than the one that it has.
  void learn(const std::shared_ptr<const layout>& news);

  void attach(const std::shared_ptr<wire>& connection);
  std::vector<std::shared_ptr<wire>> connections();
  /// Changes its ailments, and lets the traffic flow that they no longer hold up.
  void set(ailments now);
  const ailments& ails() const noexcept { return ails_; }
  bool in_touch() const noexcept { return !ails_.down && !ails_.frozen && !ails_.cut_off; }

  std::size_t index() const noexcept { return index_; }
  const layout& view() const noexcept { return *view_; }
  const node_info& info() const { return view_->members[index_]; }

  std::vector<time_point> dials;
  std::vector<time_point> topology_queries;

private:
  duration execute(session& client, words command, std::string& out);
  bool administer(session& client, words command, std::string& out);
  // What depends on earlier commands: server_sessions.cpp.
  bool converse(session& client, words command, std::string& out);
  void commit(session& client, std::string& out);
  void check_watch(session& client, words command);

  void report(session& client, std::optional<std::uint64_t> call, const std::string& refused);
  void greet(session& client, words command, std::string& out) const;
  void give_map(const session& client, std::string& out);
  std::string refusal(const session& client, words command);
  std::string misrouting(const session& client, bool reads, words keys) const;
  std::string redirect(std::string_view kind, hash_slot slot, std::size_t to) const;

  cluster* home_;
  std::size_t index_;
  std::shared_ptr<const layout> view_;
  ailments ails_;
  bool knows_script_ = false;
  std::vector<std::weak_ptr<wire>> wires_;
};

/// Appends the reply of call `call` to the command `name`.
void append_result(std::string& out, std::string_view name, std::uint64_t call);

/// The N of the first `#N` in `text`.
std::optional<std::uint64_t> call_number(std::string_view text);

}  // namespace slotwise::sim
