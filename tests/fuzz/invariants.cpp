// What must hold of each parser for any input at all.
#include "fuzz/invariants.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

#include <slotwise/options.hpp>
#include <slotwise/proto/topology_reply.hpp>
#include <slotwise/resp/request_parser.hpp>
#include <slotwise/resp/writer.hpp>

#include "fuzz/resp_text.hpp"

namespace slotwise::test {
namespace {

constexpr std::string_view answering_host = "192.0.2.1";

void require(bool holds, const char* expectation) {
  if (!holds) throw std::logic_error(std::string("expected that ") + expectation);
}

bool is_printable(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

/// Appends `value` as a server would send it in RESP2. False if RESP2 has no such value, or if it
/// is nested deeper than hiredis goes.
bool append_resp2(std::string& out, resp::view value, int depth = 0) {
  constexpr int hiredis_max_depth = 7;
  switch (value.kind()) {
    case resp::type::null: out += "$-1\r\n"; return true;
    case resp::type::status: out += '+' + std::string(value.text()) + "\r\n"; return true;
    case resp::type::error: out += '-' + std::string(value.text()) + "\r\n"; return true;
    case resp::type::string: resp::append_string(out, value.text()); return true;
    case resp::type::integer: resp::append_header(out, ':', value.integer()); return true;
    case resp::type::array:
      resp::append_header(out, '*', static_cast<std::int64_t>(value.size()));
      return depth < hiredis_max_depth &&
             std::ranges::all_of(
                 value, [&](resp::view element) { return append_resp2(out, element, depth + 1); });
    default: return false;
  }
}

void check_address(const address& place) {
  require(is_printable(place.host) && place.host != "?", "a host is printable and known");
  require(place.port != 0, "a port is not zero");
}

void check_shard(const topology& map, const shard& one) {
  std::set<address> members = {one.primary.endpoint};
  check_address(one.primary.endpoint);
  for (const node_info& replica : one.replicas) {
    check_address(replica.endpoint);
    require(members.insert(replica.endpoint).second, "a shard lists no node twice");
  }
  require(!one.slots.empty(), "a shard has slots");
  for (const slot_range range : one.slots) {
    require(range.first <= range.last && to_index(range.last) < slot_count, "a range is valid");
    require(map.owner(range.first) == &one && map.owner(range.last) == &one,
            "a shard owns its slots");
  }
}

void check_parsed(const proto::parsed_topology& parsed) {
  require(parsed.map.has_value() == parsed.problem.empty(), "there is a map or else a problem");
  if (!parsed.map) return;
  std::size_t slots = 0;
  for (const shard& one : parsed.map->shards()) {
    check_shard(*parsed.map, one);
    for (const slot_range range : one.slots) slots += range.size();
  }
  require(slots == parsed.map->covered_slots(), "no slot has two owners");
}

std::string percent_encode(std::string_view text) {
  constexpr std::string_view hex = "0123456789ABCDEF";
  std::string encoded;
  for (const unsigned char byte : text) encoded += {'%', hex[byte >> 4U], hex[byte & 0xfU]};
  return encoded;
}

void check_as_password(std::string_view input) {
  const auto encoded = options::parse("valkey://app:" + percent_encode(input) + "@cache");
  require(encoded && encoded->auth->password == input, "an encoded password arrives unchanged");

  // The first byte says where the marker goes, so that a search reaches every part.
  constexpr std::string_view marker = "zqx";
  std::string password(input.substr(1));
  password.insert(static_cast<unsigned char>(input[0]) % input.size(), marker);
  for (const std::string& url :
       {"valkey://app:" + password + "@cache:7000", password + "@cache?timeout=1",
        "cache:7000,password=" + password, "valkey://cache?password=" + password}) {
    const auto parsed = options::parse(url);
    require(parsed || parsed.error().message().find(marker) == std::string::npos,
            "an error shows no part of a password");
  }
}

struct request_stream {
  std::vector<std::vector<std::string>> requests;
  std::string problem;

  bool operator==(const request_stream&) const = default;
};

/// The unread input moves with every piece, as it may in a server.
request_stream read_requests(std::string_view input, std::size_t piece_bytes,
                             const resp::request_limits& limits) {
  using status = resp::request_parser::status;
  request_stream read;
  resp::request_parser parser;
  std::vector<std::string_view> words;
  std::vector<char> unread;
  for (std::size_t at = 0; at < input.size(); at += piece_bytes) {
    const std::string_view piece = input.substr(at, piece_bytes);
    unread.insert(unread.end(), piece.begin(), piece.end());
    unread = std::vector<char>(unread.begin(), unread.end());
    status found{};
    while ((found = parser.parse(unread, limits, words)) == status::complete) {
      require(parser.size() > 0 && parser.size() <= unread.size(), "a request is within the input");
      require(parser.size() <= limits.request_bytes, "a request is within its limit");
      read.requests.emplace_back(words.begin(), words.end());
      unread.erase(unread.begin(), unread.begin() + static_cast<std::ptrdiff_t>(parser.size()));
    }
    if (found == status::malformed) {
      require(is_printable(parser.problem()), "the problem is printable");
      read.problem = parser.problem();
      break;
    }
    require(unread.size() <= limits.request_bytes + 64, "nothing over the limit is waited for");
  }
  return read;
}

}  // namespace

void check_resp(std::string_view input) {
  const std::string whole = read_stream(input);
  require(read_stream(input, 1) == whole, "a stream reads the same byte by byte");
  require(read_stream(input, 7) == whole, "a stream reads the same in pieces");

  resp::parser parser;
  if (parser.parse(input) != resp::parser::status::complete) return;
  const auto bytes = input.substr(0, parser.message_bytes());
  const auto theirs = outline_by_hiredis(bytes);
  // We also take numbers with a plus or leading zeros, which hiredis refuses.
  std::string plain;
  const bool is_plain = append_resp2(plain, parser.message()) && plain == bytes;
  require(theirs || !is_plain, "hiredis takes what we take for plain RESP2");
  require(!theirs || theirs == outline(parser.message()), "hiredis reads the same value");
}

void check_request(std::string_view input) {
  constexpr resp::request_limits low{
      .words = 8, .word_bytes = 100, .request_bytes = 300, .line_bytes = 80};
  constexpr resp::request_limits high{.words = 100, .word_bytes = 100, .request_bytes = 10'000};
  const request_stream whole = read_requests(input, input.size(), low);
  for (const std::size_t piece_bytes : {1, 7}) {
    require(read_requests(input, piece_bytes, low) == whole, "splitting changes nothing");
  }
  std::string encoded;
  for (const auto& words : whole.requests) {
    resp::append_header(encoded, '*', std::ssize(words));
    for (const std::string& word : words) resp::append_string(encoded, word);
  }
  require(read_requests(encoded, encoded.size(), high) == request_stream{whole.requests},
          "requests read back as they are encoded");
}

void check_topology(std::string_view input) {
  resp::parser parser;
  if (parser.parse(input) != resp::parser::status::complete) return;
  const resp::view reply = parser.message();
  check_parsed(proto::parse_cluster_slots(reply, answering_host));
  check_parsed(proto::parse_cluster_shards(reply, answering_host, input.size() % 2 == 0));
  if (const auto redirect = proto::parse_redirect(reply.text(), answering_host)) {
    require(to_index(redirect->slot) < slot_count, "a redirect names a slot that exists");
    if (redirect->target) check_address(*redirect->target);
  }
}

void check_connection_string(std::string_view input) {
  const auto parsed = options::parse(input);
  if (parsed) {
    require(parsed->validate().has_value(), "parsed options are valid");
    std::string seeds;
    for (const address& seed : parsed->seeds) {
      check_address(seed);
      seeds += "&addr=" + percent_encode(seed.to_string());
    }
    const auto again = options::parse("valkey://?" + seeds);
    require(again && again->seeds == parsed->seeds, "seeds read back as they are written");
  } else {
    require(parsed.error().kind() == errc::invalid_options, "the error is invalid_options");
    require(is_printable(parsed.error().message()), "the error is printable");
  }
  if (!input.empty()) check_as_password(input);
}

}  // namespace slotwise::test
