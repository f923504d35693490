// COMMAND, from which cluster clients learn where a command's keys are.
#include <algorithm>
#include <array>
#include <vector>

#include <slotwise/proto/text.hpp>

#include "server/commands/arguments.hpp"
#include "server/commands/command_notes.hpp"
#include "server/commands/glob.hpp"
#include "server/commands/key_search.hpp"
#include "server/commands/registry.hpp"
#include "server/commands/usage.hpp"

namespace slotwise::commands {
namespace {
namespace introspection {

using word_list = std::vector<std::string_view>;

word_list split(std::string_view text, std::string_view separators) {
  word_list pieces;
  while (!text.empty()) pieces.push_back(proto::take_until(text, separators));
  return pieces;
}

word_list those_that_hold(std::initializer_list<std::pair<bool, std::string_view>> candidates) {
  word_list words;
  for (const auto& [holds, word] : candidates) {
    if (holds) words.push_back(word);
  }
  return words;
}

// A command with its note.
struct entry : command {
  explicit entry(const command& row) : command(row), note(note_on(row.info.name)) {}

  bool is(command_traits any_of) const noexcept { return (note.traits & any_of) != 0; }
  bool counts_its_keys() const noexcept { return info.movable != proto::movable_keys::none; }

  const command_note& note;
};

word_list flags_of(const entry& it) {
  return those_that_hold({{it.info.has(proto::flag::write), "write"},
                          {it.info.has(proto::flag::readonly), "readonly"},
                          {it.is(trait::grows), "denyoom"},
                          {it.is(trait::admin), "admin"},
                          {it.info.has(proto::flag::blocking), "blocking"},
                          {it.runs(runs::while_loading), "loading"},
                          {it.is(trait::fast), "fast"},
                          {it.runs(runs::before_auth), "no_auth"},
                          {it.counts_its_keys(), "movablekeys"}});
}

word_list categories_of(const entry& it) {
  return those_that_hold({{it.is(trait::generic), "@keyspace"},
                          {it.info.has(proto::flag::readonly) && !it.is(trait::scripting), "@read"},
                          {it.info.has(proto::flag::write), "@write"},
                          {it.is(trait::set), "@set"},
                          {it.is(trait::sorted_set), "@sortedset"},
                          {it.is(trait::list), "@list"},
                          {it.is(trait::hash), "@hash"},
                          {it.is(trait::string), "@string"},
                          {it.is(trait::bitmap), "@bitmap"},
                          {it.is(trait::hyperloglog), "@hyperloglog"},
                          {it.is(trait::geo), "@geo"},
                          {it.is(trait::stream), "@stream"},
                          {it.is(trait::pubsub), "@pubsub"},
                          {it.is(trait::admin) || it.info.name == "role", "@admin"},
                          {true, it.is(trait::fast) ? "@fast" : "@slow"},
                          {it.is(trait::admin | trait::dangerous), "@dangerous"},
                          {it.info.has(proto::flag::blocking), "@blocking"},
                          {it.is(trait::connection), "@connection"},
                          {it.is(trait::transaction), "@transaction"},
                          {it.is(trait::scripting), "@scripting"}});
}

word_list tips_of(const entry& it) {
  return those_that_hold({{it.is(trait::to_key_shards), "request_policy:multi_shard"},
                          {it.is(trait::to_all_shards), "request_policy:all_shards"},
                          {it.is(trait::to_all_nodes), "request_policy:all_nodes"},
                          {it.is(trait::to_special), "request_policy:special"},
                          {it.is(trait::summed), "response_policy:agg_sum"},
                          {it.is(trait::least), "response_policy:agg_min"},
                          {it.is(trait::all_ok), "response_policy:all_succeeded"},
                          {it.is(trait::all_true), "response_policy:agg_logical_and"},
                          {it.is(trait::one_ok), "response_policy:one_succeeded"},
                          {it.is(trait::joined_specially), "response_policy:special"},
                          {it.is(trait::varies), "nondeterministic_output"},
                          {it.is(trait::unordered), "nondeterministic_output_order"}});
}

std::string_view group_of(const entry& it) {
  return those_that_hold({{it.is(trait::string), "string"},
                          {it.is(trait::hash), "hash"},
                          {it.is(trait::list), "list"},
                          {it.is(trait::set), "set"},
                          {it.is(trait::sorted_set), "sorted-set"},
                          {it.is(trait::stream), "stream"},
                          {it.is(trait::bitmap), "bitmap"},
                          {it.is(trait::hyperloglog), "hyperloglog"},
                          {it.is(trait::geo), "geo"},
                          {it.is(trait::pubsub), "pubsub"},
                          {it.is(trait::transaction), "transactions"},
                          {it.is(trait::scripting), "scripting"},
                          {it.is(trait::generic) || it.info.name == "wait", "generic"},
                          {it.info.name.starts_with("cluster"), "cluster"},
                          {it.is(trait::connection), "connection"},
                          {true, "server"}})
      .front();
}

void write_flags(reply_writer& reply, const word_list& words) {
  reply.set(words.size());
  for (const std::string_view word : words) reply.status(word);
}

void write_key_specs(reply_writer& reply, const entry& it) {
  const word_list specs = split(it.note.key_flags, ";");
  reply.set(specs.size());
  for (std::size_t at = 0; at < specs.size(); ++at) {
    reply.map(3);
    write_flags(reply.key("flags"), split(specs[at], " "));
    write_key_search(reply, it.info, at, specs.size());
  }
}

void write_info(reply_writer& reply, const command& row) {
  const entry it(row);
  reply.array(10);
  reply.string(it.info.name);
  reply.integer(it.info.arity);
  write_flags(reply, flags_of(it));
  reply.integer(it.info.first_key);
  reply.integer(it.info.last_key);
  reply.integer(it.info.key_step);
  write_flags(reply, categories_of(it));
  const word_list tips = tips_of(it);
  reply.set(tips.size());
  for (const std::string_view tip : tips) reply.string(tip);
  write_key_specs(reply, it);
  it.subcommands.empty() ? reply.set(0) : reply.array(it.subcommands.size());
  for (const command& each : it.subcommands) write_info(reply, each);
}

void write_docs(reply_writer& reply, const command& row) {
  const entry it(row);
  reply.key(it.info.name).map(3);
  reply.key("summary").string(it.note.summary);
  reply.key("group").string(group_of(it));
  if (it.subcommands.empty()) return write_arguments(reply.key("arguments"), it.note.usage);
  reply.key("subcommands").map(it.subcommands.size());
  for (const command& each : it.subcommands) write_docs(reply, each);
}

std::vector<const command*> top_level() {
  std::vector<const command*> rows;
  for (const command& row : all_commands()) {
    if (row.info.name.find('|') == std::string_view::npos) rows.push_back(&row);
  }
  return rows;
}

// Those that the call names, with null for an unknown name; or all, if it names none.
std::optional<std::vector<const command*>> asked_for(node_call& call) {
  if (call.words.size() <= 2) return top_level();
  const auto names = call.words.subspan(2);
  // Each name of a few bytes may cost kilobytes of reply.
  if (names.size() > 1024) return refuse(call.reply, "ERR name at most 1024 commands at once");
  std::vector<const command*> rows;
  for (const std::string_view name : names) rows.push_back(command_named(name));
  return rows;
}

void info(node_call& call) {
  const auto rows = asked_for(call);
  if (!rows) return;
  call.reply.array(rows->size());
  for (const command* row : *rows) {
    row != nullptr ? write_info(call.reply, *row) : call.reply.null();
  }
}

void docs(node_call& call) {
  auto rows = asked_for(call);
  if (!rows) return;
  std::erase(*rows, nullptr);
  call.reply.map(rows->size());
  for (const command* row : *rows) write_docs(call.reply, *row);
}

void count(node_call& call) { call.reply.integer(std::ssize(top_level())); }

void list(node_call& call) {
  const bool filtered = call.words.size() == 5 && is_keyword(call.words[2], "filterby");
  const auto by = [&](std::string_view kind) {
    return filtered && is_keyword(call.words[3], kind);
  };
  if (call.words.size() > 2 && !by("pattern") && !by("aclcat") && !by("module")) {
    return call.reply.error(errors::syntax);
  }
  glob pattern(call.words.back(), letter_case::ignored);
  const auto is_wanted = [&](std::string_view category) {
    return is_keyword(category.substr(1), call.words.back());
  };
  word_list names;
  for (const command& row : all_commands()) {
    if (!filtered || (by("pattern") && pattern.matches(row.info.name)) ||
        (by("aclcat") && std::ranges::any_of(categories_of(entry(row)), is_wanted))) {
      names.push_back(row.info.name);
    }
  }
  call.reply.strings(names);
}

// SET's depend on whether it also reads, and BITFIELD's on whether it also writes.
word_list flags_of_key(const entry& it, std::span<const std::string_view> words, std::size_t key) {
  if (it.info.name == "set") {
    const bool reads = std::ranges::any_of(
        words.subspan(3), [](std::string_view word) { return is_keyword(word, "get"); });
    return split(reads ? "RW access update" : "OW update", " ");
  }
  if (it.info.name == "bitfield") {
    const bool writes = std::ranges::any_of(words.subspan(2), [](std::string_view word) {
      return is_keyword(word, "set") || is_keyword(word, "incrby");
    });
    return split(writes ? "RW access update" : "RO access", " ");
  }
  const word_list specs = split(it.note.key_flags, ";");
  return specs.empty() ? specs : split(specs[std::min(key, specs.size() - 1)], " ");
}

void get_keys(node_call& call) {
  const auto words = call.words.subspan(2);
  const command* row = command_for(words);
  if (row == nullptr) return call.reply.error("ERR Invalid command specified");
  const entry it(*row);
  if (it.info.first_key == 0 && !it.counts_its_keys()) {
    return call.reply.error("ERR The command has no key arguments");
  }
  if (!it.takes(words.size())) {
    return call.reply.error("ERR Invalid number of arguments specified for command");
  }
  const word_list keys = proto::keys_of(it.info, words);
  if (keys.empty()) return call.reply.error("ERR Invalid arguments specified for command");

  const bool with_flags = is_keyword(call.words[1], "getkeysandflags");
  call.reply.array(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (with_flags) call.reply.array(2);
    call.reply.string(keys[i]);
    if (with_flags) write_flags(call.reply, flags_of_key(it, words, i));
  }
}

constexpr auto table = std::to_array<node_command>({
    {"command", -1, info, runs::while_loading},
    {"command|count", 2, count, runs::while_loading},
    {"command|docs", -2, docs, runs::while_loading},
    {"command|getkeys", -3, get_keys, runs::while_loading},
    {"command|getkeysandflags", -3, get_keys, runs::while_loading},
    {"command|help", 2, reply_with_help, runs::while_loading},
    {"command|info", -2, info, runs::while_loading},
    {"command|list", -2, list, runs::while_loading},
    {"memory|help", 2, reply_with_help, runs::while_loading},
    {"xgroup|help", 2, reply_with_help, runs::while_loading},
    {"xinfo|help", 2, reply_with_help, runs::while_loading},
});

}  // namespace introspection
}  // namespace

std::span<const node_command> introspection_commands() noexcept { return introspection::table; }

}  // namespace slotwise::commands
