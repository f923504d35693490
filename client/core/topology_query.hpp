// One question about the topology, put to one node.
#pragma once

#include <optional>
#include <string>

#include "core/dispatcher.hpp"

namespace slotwise::core {

/// It is answered in the middle of a connection's read, when the map must not change. So it only
/// keeps the answer, and has `listener` ring in the next turn. Destroying it withdraws it.
class topology_query final : private detail::call {
public:
  enum class question : std::uint8_t { slots, shards, replication };

  topology_query(context& shared, dispatcher& path, alarm& listener, node& target, question what);
  ~topology_query();

  node& target() const noexcept { return target_; }
  question asked() const noexcept { return asked_; }
  bool finished() const noexcept { return finished_; }

  /// Once finished: a failure, or else the map or the text that was asked for.
  std::optional<error> failure;
  std::optional<topology> map;
  std::string text;

private:
  void on_reply(resp::view value, const std::string& from) noexcept override;
  void on_error(error cause) noexcept override;
  void finish();

  context& context_;
  dispatcher& path_;
  alarm& listener_;
  node& target_;
  detail::request request_;
  question asked_;
  bool finished_ = false;
};

}  // namespace slotwise::core
