// The requests and replies of etcd's JSON gateway. Keys here are whole, with their prefix.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/etcd/types.hpp"

namespace slotwise::etcd::gateway {

struct request {
  std::string_view path;
  std::string body;
};

request authenticate(const std::string& user, const std::string& password);

/// Up to `limit` keys that begin with `prefix`, none before `from`. With `none`, the newest.
request range(const std::string& prefix, const std::string& from, revision at, std::size_t limit);

/// The cheapest request that is answered only with the consent of a majority.
request confirm(const std::string& key);

request commit(const std::string& prefix, const transaction& change);
request grant(std::chrono::seconds length);
request keep_alive(lease_id lease);
request revoke(lease_id lease);
request watch(const std::string& prefix, revision from);

/// gRPC's status codes, as far as they matter here.
enum class code : std::uint8_t {
  ok = 0,
  unknown = 2,
  invalid_argument = 3,
  not_found = 5,
  failed_precondition = 9,
  out_of_range = 11,
  unauthenticated = 16,
};

/// Every field that any of the replies is read for. Those that it lacks are zero.
struct reply {
  code status = code::ok;
  std::string message;  ///< Of an error, or of a watch's cancellation.

  std::uint64_t cluster = 0;
  std::uint64_t raft_term = 0;
  revision at = revision::none;

  std::string token;
  bool succeeded = false;
  lease_id lease = lease_id::none;
  std::chrono::seconds length{0};
  std::vector<key_value> entries;
  bool more = false;
  std::vector<event> events;
  revision compacted = revision::none;
};

/// Nothing, if `text` is not from etcd.
std::optional<reply> parse_reply(std::string_view text);

}  // namespace slotwise::etcd::gateway
