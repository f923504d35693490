// How keys are spread over servers. docs/twemproxy.md is the guide to ketama.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <slotwise/address.hpp>

namespace slotwise {

enum class sharding_scheme : std::uint8_t {
  cluster,  ///< By the slot map that the servers give. A standalone server holds every key.
  ketama,   ///< Over independent servers, exactly as twemproxy's `distribution: ketama`.
};

/// twemproxy's `hash`.
enum class key_hash : std::uint8_t { fnv1a_64, md5 };

/// A line of twemproxy's `servers`.
struct ketama_server {
  address endpoint;
  std::uint32_t weight = 1;
  /// What decides its keys. If empty, `host:port` does, or on port 11211 the host alone.
  std::string name;
};

struct ketama_options {
  std::vector<ketama_server> servers;  ///< If empty, they are the seeds, unnamed and of weight 1.
  key_hash hash = key_hash::fnv1a_64;
  std::string hash_tag;  ///< Two characters, such as `{}`. If empty, whole keys are hashed.
};

}  // namespace slotwise
