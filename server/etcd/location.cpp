// Reads the URLs of an etcd cluster.
#include "server/etcd/location.hpp"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include <slotwise/address.hpp>
#include <slotwise/proto/host.hpp>
#include <slotwise/proto/text.hpp>

namespace slotwise::etcd {
namespace {

constexpr std::size_t max_endpoints = 16;
constexpr std::size_t max_prefix_bytes = 200;
constexpr std::uint16_t usual_port = 2379;

void demand(bool condition, const char* rule) {
  if (!condition) throw location_error(rule);
}

address read_authority(std::string_view text) {
  if (proto::is_host_name(text)) return {std::string(text), usual_port};
  if (text.starts_with('[') && text.ends_with(']')) {
    return {std::string(text.substr(1, text.size() - 2)), usual_port};
  }
  // Without brackets, the last part of an IPv6 address would pass for a port.
  if (!text.starts_with('[') && std::ranges::count(text, ':') > 1) return {};
  return address::parse(text).value_or(address());
}

std::string read_prefix(std::string_view path) {
  while (path.ends_with('/')) path.remove_suffix(1);
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '-' || c == '_' || c == '.';
  };
  demand(path.size() < max_prefix_bytes && std::ranges::all_of(path, plain),
         "must have as its path a key prefix of under 200 letters, digits, '/', '-', '_' and '.'");
  return path.empty() ? "" : std::string(path) + '/';
}

/// The endpoint, and the prefix if the URL has one.
std::pair<std::string, std::string> read_url(std::string_view url) {
  const std::string scheme = proto::to_lower(url.substr(0, url.find("://") + 3));
  demand(
      scheme == "http://" || scheme == "https://",
      "must be etcd's URLs with commas between, as in http://10.0.0.1:2379,http://10.0.0.2:2379");
  url.remove_prefix(scheme.size());
  const std::size_t slash = std::min(url.find('/'), url.size());
  const address place = read_authority(url.substr(0, slash));
  demand(proto::is_host(place.host) && place.port != 0,
         "must have HOST or HOST:PORT after each http:// or https://, with IPv6 in brackets");
  return {scheme + place.to_string(), read_prefix(url.substr(slash))};
}

}  // namespace

std::string location::to_string() const {
  std::string text;
  for (const std::string& each : endpoints) text += (text.empty() ? "" : ",") + each;
  return text.empty() ? text : text + prefix.substr(0, prefix.size() - 1);
}

location parse_location(std::string_view urls) {
  demand(urls.find('@') == std::string_view::npos,
         "must hold no user or password: give --meta-user and --meta-password-file");
  location where;
  bool has_prefix = false;
  for (std::size_t from = 0; from <= urls.size();) {
    const std::size_t comma = std::min(urls.find(',', from), urls.size());
    std::string_view url = urls.substr(from, comma - from);
    from = comma + 1;
    while (url.starts_with(' ')) url.remove_prefix(1);
    auto [endpoint, prefix] = read_url(url);
    demand(where.endpoints.empty() || where.uses_tls() == endpoint.starts_with("https:"),
           "must not mix http:// and https://");
    if (std::ranges::count(where.endpoints, endpoint) == 0) where.endpoints.push_back(endpoint);
    demand(where.endpoints.size() <= max_endpoints, "must name at most 16 endpoints");
    if (prefix.empty()) continue;
    demand(!has_prefix || prefix == where.prefix, "must not have different paths: one is enough");
    where.prefix = prefix;
    has_prefix = true;
  }
  return where;
}

std::string problem_with(const location& where, const credentials& who) {
  if (who.user.empty() != who.password.empty()) {
    return "--meta-user and a password (--meta-password-file) go together";
  }
  if (who.cert_file.empty() != who.key_file.empty()) {
    return "--meta-cert and --meta-key go together";
  }
  if (where.endpoints.empty() && !who.user.empty()) return "--meta-user needs --meta";
  for (const auto& [flag, file] : {std::pair{"--meta-ca", &who.ca_file},
                                   {"--meta-cert", &who.cert_file},
                                   {"--meta-key", &who.key_file}}) {
    if (file->empty()) continue;
    if (!where.uses_tls()) return std::string(flag) + " needs https:// URLs in --meta";
    if (::access(file->c_str(), R_OK) != 0) {
      return std::string(flag) + ": cannot read " + proto::readable(*file);
    }
  }
  return "";
}

}  // namespace slotwise::etcd
