// HELP, and the arguments of COMMAND DOCS, both made from the notes on commands.
#include "server/commands/usage.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <slotwise/proto/text.hpp>

#include "server/commands/arguments.hpp"
#include "server/commands/command_notes.hpp"
#include "server/commands/registry.hpp"

namespace slotwise::commands {
namespace {
namespace usage {

struct argument {
  std::string_view type;
  std::string_view name;
  std::vector<argument> parts;  // Of a `block` or a `oneof`.
  std::vector<std::string_view> flags;
};

// Takes `mark` off the start of `rest`, with the spaces before it.
bool take(std::string_view& rest, std::string_view mark) {
  while (rest.starts_with(' ')) rest.remove_prefix(1);
  if (!rest.starts_with(mark)) return false;
  rest.remove_prefix(mark.size());
  return true;
}

argument joined(std::string_view type, std::vector<argument> parts) {
  if (parts.size() == 1) return std::move(parts.front());
  const std::string_view name = parts.front().name;
  return {type, name, std::move(parts)};
}

argument read_choices(std::string_view& rest);

argument read_one(std::string_view& rest) {
  argument one;
  if (const bool optional = take(rest, "["); optional || take(rest, "(")) {
    one = read_choices(rest);
    if (optional) one.flags.emplace_back("optional");
  } else {
    one.type = take(rest, "<") ? "string" : "pure-token";
    one.name = rest.substr(0, rest.find_first_of("> ])"));
    rest.remove_prefix(one.name.size());
    take(rest, ">");
  }
  if (take(rest, "...")) one.flags.emplace_back("multiple");
  return one;
}

// Reads to the end, or through the bracket that closes them.
argument read_choices(std::string_view& rest) {
  std::vector<argument> choices;
  std::vector<argument> sequence;
  for (bool closed = false; !closed;) {
    sequence.push_back(read_one(rest));
    closed = rest.empty() || take(rest, "]") || take(rest, ")");
    if (closed || take(rest, "|")) choices.push_back(joined("block", std::exchange(sequence, {})));
  }
  return joined("oneof", std::move(choices));
}

void write_list(reply_writer& reply, const std::vector<argument>& list) {
  reply.array(list.size());
  for (const argument& each : list) {
    reply.map(each.type == "string" ? 3 : 4);
    reply.key("name").string(proto::to_lower(each.name));
    reply.key("type").string(each.type);
    if (each.type == "pure-token") reply.key("token").string(each.name);
    reply.key("flags").set(each.flags.size());
    for (const std::string_view flag : each.flags) reply.status(flag);
    if (!each.parts.empty()) write_list(reply.key("arguments"), each.parts);
  }
}

}  // namespace usage
}  // namespace

void reply_with_help(node_call& call) {
  const command& container = *command_named(call.words.front());
  call.reply.array(1 + 2 * container.subcommands.size());
  call.reply.status(proto::to_upper(container.info.name) +
                    " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:");
  for (const command& each : container.subcommands) {
    const command_note& note = note_on(each.info.name);
    std::string form = proto::to_upper(each.info.name.substr(container.info.name.size() + 1));
    if (!note.usage.empty()) form.append(" ").append(note.usage);
    call.reply.status(form);
    call.reply.status("    " + std::string(note.summary));
  }
}

std::string subcommand_usage_error(std::span<const std::string_view> words) {
  return "ERR unknown subcommand or wrong number of arguments for '" +
         std::string(quotable(words[1])) + "'. Try " + proto::to_upper(words[0]) + " HELP.";
}

void write_arguments(reply_writer& reply, std::string_view syntax) {
  if (syntax.empty()) return reply.array(0);
  const usage::argument whole = usage::read_choices(syntax);
  const bool plain_list = whole.type == "block" && whole.flags.empty();
  usage::write_list(reply, plain_list ? whole.parts : std::vector{whole});
}

}  // namespace slotwise::commands
