// XGROUP, which makes and removes groups and consumers, and XACK.
#include "server/commands/arguments.hpp"
#include "server/commands/streams/access.hpp"
#include "server/commands/streams/handlers.hpp"
#include "server/commands/usage.hpp"

namespace slotwise::commands::streams {
namespace {

constexpr std::string_view needs_key_error =
    "ERR The XGROUP subcommand requires the key to exist. Note that for CREATE you may want to use "
    "the MKSTREAM option to create an empty stream automatically.";

struct group_options {
  bool makes_stream = false;
  std::int64_t entries_read = stream_group::unknown;
};

std::optional<group_options> parse_group_options(data_call& call, bool creates) {
  group_options options;
  for (auto rest = call.words.subspan(5); !rest.empty(); rest = rest.subspan(1)) {
    if (creates && is_keyword(rest[0], "mkstream")) {
      options.makes_stream = true;
    } else if (rest.size() > 1 && is_keyword(rest[0], "entriesread")) {
      rest = rest.subspan(1);
      const auto read = integer_argument(call.reply, rest[0]);
      if (!read) return std::nullopt;
      if (*read < stream_group::unknown) {
        return refuse(call.reply, "ERR value for ENTRIESREAD must be positive or -1");
      }
      options.entries_read = *read;
    } else {
      return refuse(call.reply, subcommand_usage_error(call.words));
    }
  }
  return options;
}

void with_named_group(data_call& call, const auto& use) {
  with_stream(call, call.words[2], [&](stream_value& stream) {
    if (!stream.exists()) return call.reply.error(needs_key_error);
    if (auto group = group_of_subcommand(call, stream)) use(stream, *group);
  });
}

}  // namespace

void xgroup_create(data_call& call) {
  const auto options = parse_group_options(call, true);
  if (!options) return;
  with_stream(call, call.words[2], [&](stream_value& stream) {
    if (!stream.exists() && !options->makes_stream) return call.reply.error(needs_key_error);
    if (call.words.size() > 8) return call.reply.error(subcommand_usage_error(call.words));
    const auto id = call.words[4] == "$" ? std::optional(stream.history().last_id)
                                         : id_argument(call.reply, call.words[4]);
    if (!id) return;
    if (stream.groups().find(call.words[3])) {
      return call.reply.error("BUSYGROUP Consumer Group name already exists");
    }
    stream.groups().add(call.words[3], *id, options->entries_read);
    call.reply.ok();
  });
}

void xgroup_setid(data_call& call) {
  const auto options = parse_group_options(call, false);
  if (!options) return;
  with_named_group(call, [&](stream_value& stream, stream_group& group) {
    if (call.words.size() > 7) return call.reply.error(subcommand_usage_error(call.words));
    const auto id = call.words[4] == "$" ? std::optional(stream.history().last_id)
                                         : bound_argument(call.reply, call.words[4]);
    if (!id) return;
    group.last_delivered = *id;
    group.entries_read = options->entries_read;
    stream.groups().put(group);
    call.reply.ok();
  });
}

void xgroup_destroy(data_call& call) {
  with_stream(call, call.words[2], [&](stream_value& stream) {
    if (!stream.exists()) return call.reply.error(needs_key_error);
    const auto group = stream.groups().find(call.words[3]);
    if (group) stream.groups().erase(*group);
    call.reply.integer(group.has_value());
  });
}

void xgroup_createconsumer(data_call& call) {
  with_named_group(call, [&](stream_value& stream, const stream_group& group) {
    const bool is_new = !stream.groups().find_consumer(group, call.words[4]);
    if (is_new) stream.groups().add_consumer(group, call.words[4], call.data.now());
    call.reply.integer(is_new);
  });
}

void xgroup_delconsumer(data_call& call) {
  with_named_group(call, [&](stream_value& stream, const stream_group& group) {
    const auto consumer = stream.groups().find_consumer(group, call.words[4]);
    const std::uint64_t pending = consumer ? stream.groups().erase(group, *consumer) : 0;
    call.reply.natural(pending);
  });
}

void xack(data_call& call) {
  with_stream(call, call.words[1], [&](stream_value& stream) {
    const auto group = stream.groups().find(call.words[2]);
    if (!group) return call.reply.integer(0);
    const auto ids = id_arguments(call.reply, call.words.subspan(3));
    if (!ids) return;
    std::int64_t acknowledged = 0;
    for (const stream_id id : *ids) acknowledged += stream.groups().erase(*group, id);
    call.reply.integer(acknowledged);
  });
}

}  // namespace slotwise::commands::streams
