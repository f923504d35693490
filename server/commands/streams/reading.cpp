// XREAD and XREADGROUP. They first find all that they will give, and only then change a group.
#include <algorithm>
#include <chrono>
#include <deque>
#include <unordered_set>
#include <vector>

#include "server/commands/arguments.hpp"
#include "server/commands/streams/access.hpp"
#include "server/commands/streams/handlers.hpp"
#include "server/commands/streams/progress.hpp"
#include "server/values/encoding.hpp"

namespace slotwise::commands::streams {
namespace {

struct read_options {
  std::optional<std::chrono::milliseconds> timeout;
  std::uint64_t count = values::all_entries;
  std::optional<std::string_view> group;
  std::string_view consumer;
  bool needs_ack = true;
  std::span<const std::string_view> keys;
  std::span<const std::string_view> ids;
};

// One of the streams that a command names.
struct read_source {
  read_source(storage::transaction& data, std::string_view name,
              const std::optional<storage::record>& stored)
      : key(name), stream(data, stored) {}

  // Rather than new entries, the consumer wants those that are pending with it.
  bool rereads() const noexcept { return group && after != stream_id::highest(); }
  bool answers() const noexcept { return !found.empty() || rereads(); }

  std::string_view key;
  stream_value stream;
  std::optional<stream_group> group;
  stream_id after;  // The highest id stands for `>`.
  std::vector<stream_entry> found;
  std::vector<pending_entry> reread;  // Those of `found` that still exist.
};

using read_sources = std::deque<read_source>;

std::nullopt_t refuse_group_option(reply_writer& reply, const std::string& option) {
  return refuse(reply, "ERR The " + option +
                           " option is only supported by XREADGROUP. You called XREAD instead.");
}

std::optional<read_options> parse_read_options(data_call& call, bool grouped) {
  read_options options;
  auto rest = call.words.subspan(1);
  while (rest.size() < 2 || !is_keyword(rest[0], "streams")) {
    std::size_t taken = 2;
    if (rest.size() > 1 && is_keyword(rest[0], "block")) {
      options.timeout = timeout_in_milliseconds(call.reply, rest[1]);
      if (!options.timeout) return std::nullopt;
    } else if (rest.size() > 1 && is_keyword(rest[0], "count")) {
      const auto count = integer_argument(call.reply, rest[1]);
      if (!count) return std::nullopt;
      options.count = count_or_all(*count);
    } else if (rest.size() > 2 && is_keyword(rest[0], "group")) {
      if (!grouped) return refuse_group_option(call.reply, "GROUP");
      options.group = rest[1];
      options.consumer = rest[2];
      taken = 3;
    } else if (!rest.empty() && is_keyword(rest[0], "noack")) {
      if (!grouped) return refuse_group_option(call.reply, "NOACK");
      options.needs_ack = false;
      taken = 1;
    } else {
      return refuse(call.reply, errors::syntax);
    }
    rest = rest.subspan(taken);
  }
  if (rest.size() % 2 == 0) {
    return refuse(call.reply, std::string("ERR Unbalanced '") + (grouped ? "xreadgroup" : "xread") +
                                  "' list of streams: for each stream key an ID or '" +
                                  (grouped ? '>' : '$') + "' must be specified.");
  }
  if (grouped && !options.group) {
    return refuse(call.reply, "ERR Missing GROUP option for XREADGROUP");
  }
  options.keys = rest.subspan(1, rest.size() / 2);
  options.ids = rest.last(rest.size() / 2);
  return options;
}

std::optional<stream_id> start_for_reader(reply_writer& reply, std::string_view word,
                                          const stream_value& stream) {
  if (word == "$") return stream.history().last_id;
  if (word == "+") return stream.history().last_id.previous().value_or(stream_id{});
  if (word != ">") return id_argument(reply, word);
  return refuse(reply,
                "ERR The > ID can be specified only when calling XREADGROUP using the GROUP "
                "<group> <consumer> option.");
}

std::optional<stream_id> start_for_consumer(reply_writer& reply, std::string_view word) {
  if (word == ">") return stream_id::highest();
  if (word != "$" && word != "+") return id_argument(reply, word);
  const std::string the_id = "The " + std::string(word) + " ID";
  return refuse(reply, "ERR " + the_id +
                           " is meaningless in the context of XREADGROUP: you want to read the "
                           "history of this consumer by specifying a proper ID, or use the > ID "
                           "to get new messages. " +
                           the_id + " would just return an empty result set.");
}

// Asks for all the keys' records in one round.
bool load_keys(data_call& call, const read_options& options) {
  for (const std::string_view key : options.keys) call.data.read(key);
  return !call.data.incomplete();
}

// False if it has written an error.
bool open_for_reader(data_call& call, const read_options& options, read_sources& sources) {
  values::decoder memo(call.woken() ? std::string_view(call.wait->memo) : "");
  for (std::size_t at = 0; at < options.keys.size(); ++at) {
    auto stored = call.data.read(options.keys[at]);
    if (call.woken() && stored && stored->info.type != storage::value_type::stream) stored.reset();
    if (!check_type(call, stored, storage::value_type::stream)) return false;
    read_source& source = sources.emplace_back(call.data, options.keys[at], stored);
    const auto after = start_for_reader(call.reply, options.ids[at], source.stream);
    if (!after) return false;
    const stream_id before_blocking = values::take_id(memo);
    source.after = call.woken() && options.ids[at] == "$" ? before_blocking : *after;
  }
  return true;
}

bool open_for_consumer(data_call& call, const read_options& options, read_sources& sources) {
  const std::string_view group = options.group.value_or("");
  std::unordered_set<std::string_view> named;
  for (std::size_t at = 0; at < options.keys.size(); ++at) {
    const auto stored = call.data.read(options.keys[at]);
    if (!check_type(call, stored, storage::value_type::stream)) return false;
    read_source& source = sources.emplace_back(call.data, options.keys[at], stored);
    source.group = source.stream.groups().find(group);
    if (!source.group && !call.data.incomplete()) {
      call.reply.error(no_key_or_group_error(source.key, group) +
                       " in XREADGROUP with GROUP option");
      return false;
    }
    const auto after = start_for_consumer(call.reply, options.ids[at]);
    if (!after) return false;
    source.after = *after;
    if (!named.insert(source.key).second) sources.pop_back();
  }
  return !call.data.incomplete();
}

void find_entries(read_source& source, const read_options& options) {
  const stream_value& stream = source.stream;
  if (!source.group || !source.rereads()) {
    const stream_id after = source.group ? source.group->last_delivered : source.after;
    if (after < stream.history().last_id) {
      source.found = stream.first(id_range::above(after), options.count);
    }
    return;
  }
  const auto consumer = stream.groups().find_consumer(*source.group, options.consumer);
  if (!consumer) return;
  for (const pending_entry& pending : stream.groups().pending(
           *source.group, id_range::above(source.after), options.count, consumer->number)) {
    const auto entry = stream.find(pending.id);
    source.found.push_back(entry.value_or(stream_entry{pending.id}));
    if (entry) source.reread.push_back(pending);
  }
}

void note_deliveries(read_source& source, stream_group& group, const read_options& options,
                     storage::unix_ms now) {
  values::stream_groups& groups = source.stream.groups();
  const bool advances = !source.rereads() && !source.found.empty();
  const std::uint64_t consumer =
      note_visit(source.stream, group, options.consumer, now, advances && options.needs_ack);
  for (const pending_entry& before : source.reread) {
    groups.put(group, {before.id, consumer, now, before.deliveries + 1});
  }
  if (!advances) return;
  const progress counter(source.stream);
  for (const stream_entry& entry : source.found) {
    counter.advance(group, entry.id);
    if (options.needs_ack) groups.put(group, {entry.id, consumer, now});
  }
  groups.put(group);
}

void reply_with_sources(reply_writer& reply, const read_sources& sources, std::size_t answering) {
  if (answering == 0) return reply.null_array();
  reply.resp3() ? reply.map(answering) : reply.array(answering);
  for (const read_source& source : sources) {
    if (!source.answers()) continue;
    if (!reply.resp3()) reply.array(2);
    reply.string(source.key);
    reply_with_entries(reply, source.stream, source.found);
  }
}

void read_streams(data_call& call, bool grouped) {
  const auto options = parse_read_options(call, grouped);
  if (!options || !load_keys(call, *options)) return;
  read_sources sources;
  if (!(grouped ? open_for_consumer : open_for_reader)(call, *options, sources)) return;

  reply_plan plan(call);
  for (read_source& source : sources) {
    find_entries(source, *options);
    plan_entries(plan, source.found);
  }
  if (!plan.check(call)) return;
  const auto answering =
      static_cast<std::size_t>(std::ranges::count_if(sources, &read_source::answers));
  reply_with_sources(call.reply, sources, answering);

  // Consumers that wrote each time they woke in vain would keep waking each other.
  if (answering > 0 || !call.woken()) {
    for (read_source& source : sources) {
      if (source.group) note_deliveries(source, *source.group, *options, call.data.now());
      source.stream.save(source.key);
    }
  }
  if (answering > 0 || !options->timeout) return;
  std::string memo;
  for (const read_source& source : sources) values::append_ordered(memo, source.after);
  call.block_on(options->keys, *options->timeout, std::move(memo));
}

}  // namespace

void xread(data_call& call) { read_streams(call, false); }

void xreadgroup(data_call& call) { read_streams(call, true); }

}  // namespace slotwise::commands::streams
