// What model servers say unasked: published messages, and invalidations of keys.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include <slotwise/message.hpp>

namespace slotwise::sim {

class cluster;
struct session;

/// The one exception to a model without values: a key whose name ends in `:counter` has a number,
/// which GET reads and INCR raises. All servers see the same.
class pushes {
public:
  explicit pushes(cluster& home) : home_(home) {}

  /// Runs the command if it is one of ours. Any redirect has been dealt with.
  bool execute(session& client, std::span<const std::string_view> command, std::string& out);

  /// Reaches every connection that has subscribed to just this topic, wherever it is.
  void publish(const topic& to, std::string_view payload);
  std::int64_t increment(const std::string& key);
  /// Says what the cluster's present layout gives servers cause to say.
  void catch_up();

  std::map<std::string, std::int64_t> counters;
  std::int64_t time_to_live_ms = -1;  ///< What PTTL says of any key.
  std::size_t reads = 0;              ///< Of counters.

private:
  cluster& home_;
};

}  // namespace slotwise::sim
