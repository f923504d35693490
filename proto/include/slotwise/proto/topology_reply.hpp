// What servers say about where slots live: CLUSTER SLOTS, CLUSTER SHARDS, MOVED and ASK.
#pragma once

#include <optional>
#include <string_view>

#include <slotwise/resp/view.hpp>
#include <slotwise/topology.hpp>

namespace slotwise::proto {

/// A topology, or why the reply describes none.
struct parsed_topology {
  std::optional<topology> map;
  std::string_view problem;
};

/// Reads a reply to CLUSTER SLOTS in either protocol. A null or empty endpoint stands for
/// `answering_host`. A node whose endpoint is `?` is reached by its `ip` if it gives one, and is
/// left out otherwise; so are the slots of such a primary.
parsed_topology parse_cluster_slots(resp::view reply, std::string_view answering_host);

/// The same for CLUSTER SHARDS, which lists plain and TLS ports apart, and also lists replicas that
/// have failed or are loading. Those are left out.
parsed_topology parse_cluster_shards(resp::view reply, std::string_view answering_host, bool tls);

struct redirect {
  hash_slot slot{};
  std::optional<address> target;  ///< Absent if the server does not know the endpoint (`?`).
  bool ask = false;
};

/// Reads the text of a MOVED or ASK error. Gives nothing for any other text.
std::optional<redirect> parse_redirect(std::string_view text, std::string_view answering_host);

}  // namespace slotwise::proto
