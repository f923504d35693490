// What a node of a topology file must do to take the role that the file gives it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "server/cluster/description.hpp"
#include "server/replication/peer_standing.hpp"

namespace slotwise::server {

struct shard_situation {
  const shard_description& shard;
  const node_description& self;
  replication::orders given;       ///< Last time.
  replication::peer_standing own;  ///< Its store is loaded.
  bool linked = false;             ///< To the source that it was given.

  /// The latest from each node that it was told to ask, by id, since the shard's roles changed.
  std::map<std::string, replication::peer_standing> answers;
};

struct direction {
  replication::orders orders;  ///< With the serial of those `given`.
  std::vector<node_info> ask;  ///< Again and again.
  std::string waiting_for;     ///< Whom, and the cure. Empty if all is going its way.
  std::string warning;         ///< About these orders, if they are new.
};

/// A pure function.
///
/// A primary leads only after it has asked its replicas, and has copied from the one that is
/// furthest ahead of it. It does without an answer only if it knows that it has lost nothing. A
/// replica follows once its primary says that it leads, and lends its copy until then.
direction direct(const shard_situation& now);

}  // namespace slotwise::server
