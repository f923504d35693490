// Joins the families' handlers with proto's command table, and finds them by name.
#include "server/commands/registry.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <map>

#include <slotwise/proto/text.hpp>

#include "server/commands/arguments.hpp"

namespace slotwise::commands {
namespace {

std::vector<std::span<const data_command>> data_families() {
  return {
      bitmap_commands(),
      dump_commands(),
      eval_commands(),
      exec_and_watch_commands(),
      expiry_commands(),
      geo_commands(),
      geo_search_commands(),
      hash_commands(),
      hyperloglog_commands(),
      key_commands(),
      list_commands(),
      list_pop_commands(),
      set_algebra_commands(),
      set_commands(),
      sorted_set_algebra_commands(),
      sorted_set_commands(),
      sorted_set_range_commands(),
      stream_commands(),
      string_commands(),
  };
}

std::vector<std::span<const node_command>> node_families() {
  return {
      client_commands(),   cluster_commands(),     config_commands(),     connection_commands(),
      fault_commands(),    function_commands(),    info_commands(),       introspection_commands(),
      keyspace_commands(), process_commands(),     pubsub_commands(),     repl_commands(),
      role_commands(),     script_commands(),      slot_stats_commands(), slowlog_commands(),
      tracking_commands(), transaction_commands(),
  };
}

std::string_view container_of(std::string_view name) noexcept {
  return name.substr(0, name.find('|'));
}

// What proto's table says of `name`, if it has a row.
proto::command_info info_of(std::string_view name) noexcept {
  const proto::command_info* row = proto::find_command(name);
  return row != nullptr ? *row : proto::command_info{.name = name, .arity = -2};
}

std::vector<command> gather_commands() {
  // In this order a container comes just before its subcommands.
  std::map<std::pair<std::string_view, std::string_view>, command> by_name;
  const auto entry = [&](std::string_view name) -> command& {
    const command fresh{.info = info_of(name)};
    return by_name.try_emplace({container_of(name), name}, fresh).first->second;
  };
  for (const auto family : data_families()) {
    for (const data_command& handler : family) {
      assert(proto::find_command(handler.name) != nullptr);
      entry(container_of(handler.name));
      entry(handler.name).data = &handler;
    }
  }
  for (const auto family : node_families()) {
    for (const node_command& handler : family) {
      entry(container_of(handler.name));
      entry(handler.name).node = &handler;
      entry(handler.name).info.arity = handler.arity;
    }
  }
  std::vector<command> all;
  all.reserve(by_name.size());
  for (const auto& named : by_name) all.push_back(named.second);
  return all;
}

class registry {
public:
  registry() : commands_(gather_commands()) {
    assert(commands_.size() < buckets_.size() / 2);
    command* container = nullptr;
    for (std::size_t index = 0; index < commands_.size(); ++index) {
      command& next = commands_[index];
      next.index = index;
      if (container != nullptr && container_of(next.info.name) == container->info.name) {
        container->subcommands = {container + 1, &next + 1};
        container->info.flags |= proto::flag::container;
      } else {
        container = &next;
        std::size_t at = bucket_of(next.info.name);
        while (buckets_[at] != nullptr) at = (at + 1) % buckets_.size();
        buckets_[at] = &next;
      }
    }
  }

  std::span<const command> all() const noexcept { return commands_; }

  const command* find(std::string_view name) const noexcept {
    if (name.size() > max_name_bytes) return nullptr;
    for (std::size_t at = bucket_of(name); buckets_[at] != nullptr;
         at = (at + 1) % buckets_.size()) {
      if (proto::equal_ignoring_case(buckets_[at]->info.name, name)) return buckets_[at];
    }
    return nullptr;
  }

private:
  static constexpr std::size_t max_name_bytes = 32;

  std::size_t bucket_of(std::string_view name) const noexcept {
    std::size_t hash = 0;
    for (const char letter : name) hash = hash * 31 + (static_cast<unsigned char>(letter) | 0x20U);
    return hash % buckets_.size();
  }

  std::vector<command> commands_;
  std::array<const command*, 2048> buckets_{};
};

const registry& the_registry() {
  static const registry instance;
  return instance;
}

const command* subcommand_of(const command& container, std::string_view name) noexcept {
  for (const command& each : container.subcommands) {
    const std::string_view own_name = each.info.name.substr(container.info.name.size() + 1);
    if (proto::equal_ignoring_case(own_name, name)) return &each;
  }
  return nullptr;
}

std::string quoted_word(std::string_view word, std::size_t max_bytes = 128) {
  return "'" + std::string(quotable(word, max_bytes)) + "'";
}

}  // namespace

std::span<const command> all_commands() { return the_registry().all(); }

const command* command_named(std::string_view name) {
  const std::string_view container = container_of(name);
  const command* found = the_registry().find(container);
  if (found == nullptr || container.size() == name.size()) return found;
  return subcommand_of(*found, name.substr(container.size() + 1));
}

const command* command_for(std::span<const std::string_view> words) {
  const command* found = the_registry().find(words.front());
  if (found == nullptr || found->subcommands.empty() || words.size() == 1) return found;
  return subcommand_of(*found, words[1]);
}

std::string unknown_command_error(std::span<const std::string_view> words) {
  if (const command* container = the_registry().find(words.front())) {
    const std::string name = proto::to_upper(container->info.name);
    return "ERR unknown subcommand " + quoted_word(words[1]) + ". Try " + name + " HELP.";
  }
  // Clients that probe for a feature look for these first words.
  std::string text = "ERR unknown command " + quoted_word(words.front());
  if (container_of(words.front()) == words.front() && proto::find_command(words.front())) {
    return text + ": slotwise-server does not have this command of Valkey";
  }
  std::string arguments;
  for (const std::string_view word : words.subspan(1)) {
    if (arguments.size() >= 128) break;
    arguments += quoted_word(word, 128 - arguments.size()) + " ";
  }
  return text + ", with args beginning with: " + arguments;
}

std::string arity_error(const command& wanted) {
  return "ERR wrong number of arguments for '" + std::string(wanted.info.name) + "' command";
}

}  // namespace slotwise::commands
