// The connections that one procedure has to itself.
#pragma once

#include <cstddef>
#include <vector>

#include <slotwise/detail/call.hpp>

namespace slotwise::core {

/// WATCH and WAIT mean something only on the link that carried the commands before them. So the
/// calls that bear a lease share one dedicated connection at each node, and once a link that took
/// one of them has ended, that node takes no more. It must outlive its calls.
class lease {
public:
  struct holding {
    node* at = nullptr;        ///< Retained.
    connection* on = nullptr;  ///< Null if its link has ended.
    std::size_t accepted = 0;  ///< Calls that were sent there, and not refused.
    bool asking = false;       ///< The last of them followed an ASK.
  };

  explicit lease(bool watches) noexcept : watches_(watches) {}
  lease(const lease&) = delete;
  lease& operator=(const lease&) = delete;
  ~lease();

  bool watches() const noexcept { return watches_; }
  void enrol(detail::call& call) noexcept {
    call.progress.lease = this;
    call.progress.dedicated = call.progress.involved = true;
  }
  /// Null if it has had no connection there.
  holding* find(const node& at) noexcept;
  /// Those that have accepted a call.
  std::vector<holding> in_use() const;

  void take(connection& free);
  void on_sent(const node& at, bool asking) noexcept;
  void on_refused(const node& at) noexcept;
  /// Says whether it keeps the connection, as it does if nothing depends on the link.
  bool survives_link_to(const node& at) noexcept;

private:
  std::vector<holding> holdings_;
  bool watches_;
};

}  // namespace slotwise::core
