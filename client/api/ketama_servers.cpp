// Servers as twemproxy's configuration lists them.
#include "api/ketama_servers.hpp"

#include <algorithm>
#include <set>

#include <slotwise/proto/host.hpp>
#include <slotwise/proto/text.hpp>

#include "api/host_syntax.hpp"
#include "api/text_pieces.hpp"
#include "api/url_syntax.hpp"

namespace slotwise::detail {
namespace {

constexpr std::size_t max_ketama_servers = 4096;
constexpr std::size_t max_server_name_bytes = 260;  // Beyond some 270, twemproxy cuts names short.

// libmemcached leaves memcached's port out, and twemproxy follows it.
std::string usual_name(std::string_view host, std::uint16_t port) {
  constexpr std::uint16_t memcached_port = 11211;
  return std::string(host) + (port == memcached_port ? "" : ':' + std::to_string(port));
}

std::string check_server(const ketama_server& server) {
  if (!proto::is_host(server.endpoint.host) || server.endpoint.port == 0) {
    return "needs a host name or a bare IP address, and a port from 1 to 65535";
  }
  if (server.weight == 0) return "needs a weight of 1 or more";
  const auto is_blank = [](unsigned char c) { return c <= ' ' || c == 0x7f; };
  if (server.name.size() > max_server_name_bytes || std::ranges::any_of(server.name, is_blank)) {
    return "needs a name of one word and at most 260 bytes";
  }
  return {};
}

std::string check_servers(const std::vector<ketama_server>& servers) {
  if (servers.size() > max_ketama_servers) return "sharding=ketama takes at most 4096 servers";
  std::set<std::string_view> names;
  std::uint64_t total_weight = 0;
  for (const ketama_server& server : servers) {
    const std::string which = "server " + std::to_string(names.size() + 1) + ' ';
    if (const auto found = check_server(server); !found.empty()) return which + found;
    if (!names.insert(server.name).second) {
      return which + "repeats the name, or the address, of an earlier one: give each its own name";
    }
    total_weight += server.weight;
  }
  return total_weight > UINT32_MAX ? "the servers' weights must add up to less than 2^32" : "";
}

}  // namespace

result<ketama_server> parse_ketama_server(std::string_view text) {
  const auto [place, name] = cut(text, ' ');
  const bool bracketed = place.starts_with('[');
  const auto port_mark = place.find(':', bracketed ? place.find(']') : 0);
  const auto weight_mark =
      port_mark == std::string_view::npos ? port_mark : place.find(':', port_mark + 1);

  ketama_server server{.name = std::string(trim(name))};
  auto endpoint = parse_host_and_port(place.substr(0, weight_mark), default_port);
  if (!endpoint) return endpoint.error();
  server.endpoint = std::move(*endpoint);
  if (weight_mark != std::string_view::npos) {
    const auto weight = proto::parse_number<std::uint32_t>(place.substr(weight_mark + 1));
    if (!weight) return invalid("the weight is not a number: write HOST:PORT:WEIGHT NAME");
    server.weight = *weight;
  }
  // The endpoint is in lower case, but it is the host as it was spelled that decides the keys.
  if (server.name.empty() && !bracketed) {
    server.name = usual_name(place.substr(0, port_mark), server.endpoint.port);
  }
  return server;
}

std::vector<ketama_server> named_ketama_servers(const options& all) {
  std::vector<ketama_server> servers = all.ketama.servers;
  if (servers.empty()) {
    for (const address& seed : all.seeds) servers.push_back({.endpoint = seed});
  }
  for (ketama_server& each : servers) {
    if (each.name.empty()) each.name = usual_name(each.endpoint.host, each.endpoint.port);
  }
  return servers;
}

std::string check_sharding(const options& all) {
  const ketama_options& ketama = all.ketama;
  if (all.sharding != sharding_scheme::ketama) {
    const bool configured =
        !ketama.servers.empty() || ketama.hash != key_hash::fnv1a_64 || !ketama.hash_tag.empty();
    return configured ? "ketama is configured but off: add sharding=ketama" : "";
  }
  if (!ketama.hash_tag.empty() && ketama.hash_tag.size() != 2) {
    return "ketama_hash_tag must be two characters, such as {}";
  }
  const auto servers = named_ketama_servers(all);
  for (const address& seed : all.seeds) {
    if (std::ranges::find(servers, seed, &ketama_server::endpoint) == servers.end()) {
      return "a seed is not among ketama.servers: add it there, or leave the seeds empty";
    }
  }
  return check_servers(servers);
}

}  // namespace slotwise::detail
