// What another node says of itself when it is asked.
#pragma once

#include <string>

#include "server/replication/details.hpp"

namespace slotwise::replication {

struct peer_standing {
  std::string problem;  ///< If it is not empty, the node could not be asked.
  node_id id;
  bool loaded = false;  ///< Until then the rest means nothing.
  bool failed = false;
  bool has_keys = false;
  duty what = duty::hold;  ///< In full effect: `hold` between two others.
  term ordered_term = term::none;
  copy_state copy = copy_state::empty;
  position at;
  history_id history = history_id::none;
  history_id previous_history = history_id::none;
};

}  // namespace slotwise::replication
