// The gateway writes bytes in base64 and 64-bit numbers as strings, and omits zero and false.
#include "server/etcd/gateway.hpp"

#include <stdexcept>

#include <sodium/utils.h>
#include <nlohmann/json.hpp>

#include <slotwise/proto/text.hpp>

namespace slotwise::etcd::gateway {
namespace {

using nlohmann::json;

constexpr int base64_variant = sodium_base64_VARIANT_ORIGINAL;

std::string encoded(std::string_view bytes) {
  std::string text(sodium_base64_encoded_len(bytes.size(), base64_variant), '\0');
  sodium_bin2base64(text.data(), text.size(), reinterpret_cast<const unsigned char*>(bytes.data()),
                    bytes.size(), base64_variant);
  text.pop_back();
  return text;
}

template <class Number>
std::string digits(Number number) {
  return std::to_string(static_cast<std::int64_t>(number));
}

/// The first key after all that begin with `prefix`, whose last byte is ASCII.
std::string end_of_prefix(std::string prefix) {
  ++prefix.back();
  return prefix;
}

json to_wire(const std::string& prefix, const comparison& test) {
  const bool created = test.of == comparison::subject::created;
  return {{"key", encoded(prefix + test.key)},
          {"target", created ? "CREATE" : "MOD"},
          {created ? "create_revision" : "mod_revision", digits(test.at)}};
}

json to_wire(const std::string& prefix, const operation& step) {
  json fields = {{"key", encoded(prefix + step.key)}};
  if (step.what == operation::kind::erase) return {{"request_delete_range", std::move(fields)}};
  fields["value"] = encoded(step.value);
  fields["lease"] = digits(step.lease);
  return {{"request_put", std::move(fields)}};
}

const json& child(const json& object, const char* name) {
  static const json nothing;
  const auto found = object.find(name);
  return found == object.end() ? nothing : *found;
}

std::string_view text_in(const json& object, const char* name) {
  const json& field = child(object, name);
  return field.is_null() ? std::string_view() : field.get_ref<const std::string&>();
}

template <class Number = std::int64_t>
Number number_in(const json& object, const char* name) {
  const json& field = child(object, name);
  if (!field.is_string()) return field.is_null() ? 0 : field.get<Number>();
  return proto::parse_number<Number>(text_in(object, name)).value();
}

std::string bytes_in(const json& object, const char* name) {
  const std::string_view text = text_in(object, name);
  std::string bytes(text.size(), '\0');
  std::size_t size = 0;
  if (!text.empty() &&
      sodium_base642bin(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), text.data(),
                        text.size(), nullptr, &size, nullptr, base64_variant) != 0) {
    throw std::invalid_argument("not base64");
  }
  bytes.resize(size);
  return bytes;
}

key_value entry_from(const json& wire) {
  return {.key = bytes_in(wire, "key"),
          .value = bytes_in(wire, "value"),
          .created = revision{number_in(wire, "create_revision")},
          .modified = revision{number_in(wire, "mod_revision")},
          .lease = lease_id{number_in(wire, "lease")}};
}

/// A stream nests its error; and before etcd 3.6 it calls the code `grpc_code`.
std::optional<reply> error_from(const json& whole) {
  const json& wire = child(whole, "error").is_object() ? whole["error"] : whole;
  const auto number = number_in(wire, wire.contains("grpc_code") ? "grpc_code" : "code");
  if (number <= 0 || number > static_cast<int>(code::unauthenticated)) return std::nullopt;
  return reply{.status = static_cast<code>(number),
               .message = std::string(text_in(wire, "message"))};
}

}  // namespace

request authenticate(const std::string& user, const std::string& password) {
  return {"/v3/auth/authenticate", json{{"name", user}, {"password", password}}.dump(
                                       -1, ' ', false, json::error_handler_t::replace)};
}

request range(const std::string& prefix, const std::string& from, revision at, std::size_t limit) {
  return {"/v3/kv/range", json{{"key", encoded(from)},
                               {"range_end", encoded(end_of_prefix(prefix))},
                               {"revision", digits(at)},
                               {"limit", digits(limit)}}
                              .dump()};
}

request confirm(const std::string& key) {
  return {"/v3/kv/range", json{{"key", encoded(key)}, {"count_only", true}}.dump()};
}

request commit(const std::string& prefix, const transaction& change) {
  json tests = json::array();
  json steps = json::array();
  for (const comparison& each : change.when) tests.push_back(to_wire(prefix, each));
  for (const operation& each : change.then) steps.push_back(to_wire(prefix, each));
  return {"/v3/kv/txn", json{{"compare", std::move(tests)}, {"success", std::move(steps)}}.dump()};
}

request grant(std::chrono::seconds length) {
  return {"/v3/lease/grant", json{{"TTL", digits(length.count())}}.dump()};
}

request keep_alive(lease_id lease) {
  return {"/v3/lease/keepalive", json{{"ID", digits(lease)}}.dump()};
}

request revoke(lease_id lease) { return {"/v3/lease/revoke", json{{"ID", digits(lease)}}.dump()}; }

request watch(const std::string& prefix, revision from) {
  const json wanted = {{"key", encoded(prefix)},
                       {"range_end", encoded(end_of_prefix(prefix))},
                       {"start_revision", digits(from)}};
  return {"/v3/watch", json{{"create_request", wanted}}.dump()};
}

std::optional<reply> parse_reply(std::string_view text) try {
  const json whole = json::parse(text);
  const json& wire = whole.contains("result") ? whole["result"] : whole;
  const json& header = child(wire, "header");
  if (!header.is_object()) return error_from(whole);

  reply read{.status = child(wire, "canceled") == true ? code::unknown : code::ok,
             .message = std::string(text_in(wire, "cancel_reason")),
             .cluster = number_in<std::uint64_t>(header, "cluster_id"),
             .raft_term = number_in<std::uint64_t>(header, "raft_term"),
             .at = revision{number_in(header, "revision")},
             .token = std::string(text_in(wire, "token")),
             .succeeded = child(wire, "succeeded") == true,
             .lease = lease_id{number_in(wire, "ID")},
             .length = std::chrono::seconds(number_in<std::int32_t>(wire, "TTL")),
             .more = child(wire, "more") == true,
             .compacted = revision{number_in(wire, "compact_revision")}};
  for (const json& each : child(wire, "kvs")) read.entries.push_back(entry_from(each));
  for (const json& each : child(wire, "events")) {
    read.events.push_back({text_in(each, "type") == "DELETE", entry_from(child(each, "kv"))});
  }
  // It goes into a header, where a line's end would begin another.
  if (proto::printable(read.token, 16384) != read.token) return std::nullopt;
  return read;
} catch (const std::exception&) {
  return std::nullopt;
}

}  // namespace slotwise::etcd::gateway
