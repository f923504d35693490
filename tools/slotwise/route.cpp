// `slotwise route`: shows where a key's reads and writes would go, and why.
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <slotwise/client.hpp>

#include "json_output.hpp"
#include "subcommands.hpp"
#include "terminal.hpp"
#include "usage/url.hpp"

namespace slotwise::program {
namespace {

std::string describe(const route& way) {
  return escaped(fmt::format("{} ({}{}{}): {}", way.node.to_string(), to_string(way.role),
                             way.zone.empty() ? "" : " in ", way.zone, way.reason));
}

json json_route(const route& way) {
  return {{"address", way.node.to_string()},
          {"role", to_string(way.role)},
          {"zone", json_or_null(way.zone)},
          {"state", to_string(way.state)},
          {"reason", way.reason}};
}

void print_route(client& db, const std::string& key, bool as_json) {
  const route read = db.route(key).value();
  const route write = db.route(key, read_policy::primary).value();
  const auto map = db.topology();
  const shard* const owner = map->owner(read.slot);
  if (owner == nullptr) throw bad_result_access(error(errc::no_owner, "the slot lost its owner"));
  const auto number = owner - map->shards().data();

  if (as_json) {
    print_json({{"key", json_bytes(key)},
                {"slot", map->independent() ? json() : json(to_index(read.slot))},
                {"shard", number},
                {"read", json_route(read)},
                {"write", json_route(write)}});
    return;
  }
  const std::string_view tag = hash_tag(key);
  if (map->independent()) {
    print_line(fmt::format("{} is on shard {}, by ketama", in_quotes(key), number));
  } else {
    print_line(fmt::format("{} is in slot {}{}, on shard {}", in_quotes(key), to_index(read.slot),
                           tag == key ? "" : " by its tag " + in_quotes(tag), number));
  }
  print_line("  reads go to  " + describe(read));
  print_line("  writes go to " + escaped(write.node.to_string()));
}

}  // namespace

exit_status run(const route_arguments& arguments) {
  if (arguments.keys.empty()) throw usage_error("KEY is required; see `slotwise route --help`");
  client db = client::connect(read_url(arguments.url)).value();
  for (const std::string& key : arguments.keys) print_route(db, key, arguments.json);
  return exit_status::done;
}

}  // namespace slotwise::program
