// XINFO.
#include <vector>

#include "server/commands/arguments.hpp"
#include "server/commands/streams/handlers.hpp"
#include "server/commands/streams/report.hpp"
#include "server/commands/usage.hpp"

namespace slotwise::commands::streams {
namespace {

constexpr std::uint64_t default_full_count = 10;

void with_existing_stream(data_call& call, const auto& use) {
  with_stream(call, call.words[2], [&](const stream_value& stream) {
    stream.exists() ? use(stream) : call.reply.error(errors::no_such_key);
  });
}

// Three pairs of a map.
void describe_progress(reply_writer& reply, const group_row& row) {
  reply_with_id(reply.key("last-delivered-id"), row.group.last_delivered);
  reply.key("entries-read");
  const std::int64_t read = row.group.entries_read;
  read == stream_group::unknown ? reply.null() : reply.integer(read);
  reply.key("lag");
  row.lag ? reply.integer(*row.lag) : reply.null();
}

// Starts a map that has `more` pairs beside these. There is no radix tree: its numbers are those of
// full batches.
void describe_stream(reply_writer& reply, const stream_value& stream, std::size_t more) {
  constexpr std::uint64_t batch = stream_value::max_batch_entries;
  const std::uint64_t batches = (stream.size() + batch - 1) / batch;
  reply.map(7 + more);
  reply.key("length").natural(stream.size());
  reply.key("radix-tree-keys").natural(batches);
  reply.key("radix-tree-nodes").natural(batches + 1);
  reply_with_id(reply.key("last-generated-id"), stream.history().last_id);
  reply_with_id(reply.key("max-deleted-entry-id"), stream.history().max_deleted_id);
  reply.key("entries-added").natural(stream.history().entries_added);
  reply_with_id(reply.key("recorded-first-entry-id"), stream.first_id());
}

void describe_in_brief(data_call& call, const stream_value& stream) {
  report gathered(call, stream);
  const auto oldest = gathered.entries(stream.first({}, 1));
  const auto newest = gathered.entries(stream.last({}, 1));
  const std::uint64_t groups = stream.groups().size();
  if (!gathered.check()) return;

  const auto describe_end = [&](std::string_view name, const std::vector<stream_entry>& end) {
    call.reply.key(name);
    end.empty() ? call.reply.null() : reply_with_entry(call.reply, stream, end.front());
  };
  describe_stream(call.reply, stream, 3);
  call.reply.key("groups").natural(groups);
  describe_end("first-entry", oldest);
  describe_end("last-entry", newest);
}

void describe_in_full(reply_writer& reply, const consumer_row& row) {
  reply.map(5);
  reply_with(reply.key("name"), row.name);
  reply.key("seen-time").integer(row.consumer.seen_at);
  reply.key("active-time").integer(row.consumer.active_at);
  reply.key("pel-count").natural(row.pending_count);
  reply.key("pending").array(row.pending.size());
  for (const pending_entry& entry : row.pending) {
    reply.array(3);
    reply_with_id(reply, entry.id);
    reply.integer(entry.delivered_at);
    reply.natural(entry.deliveries);
  }
}

void describe_in_full(data_call& call, const stream_value& stream, std::uint64_t count) {
  report gathered(call, stream);
  const auto entries = gathered.entries(stream.first({}, count));
  auto groups = gathered.groups();
  for (group_row& row : groups) {
    row.pending = gathered.pending(row.group, stream.groups().pending(row.group, {}, count));
    row.consumers = gathered.consumers(row.group, count);
  }
  if (!gathered.check()) return;

  reply_writer& reply = call.reply;
  describe_stream(reply, stream, 2);
  reply_with_entries(reply.key("entries"), stream, entries);
  reply.key("groups").array(groups.size());
  for (const group_row& row : groups) {
    reply.map(7);
    reply_with(reply.key("name"), row.name);
    describe_progress(reply, row);
    reply.key("pel-count").natural(row.pending_count);
    reply_with_pending(reply.key("pending"), row.pending,
                       [](const pending_entry& entry) { return entry.delivered_at; });
    reply.key("consumers").array(row.consumers.size());
    for (const consumer_row& consumer : row.consumers) describe_in_full(reply, consumer);
  }
}

}  // namespace

void xinfo_consumers(data_call& call) {
  with_existing_stream(call, [&](const stream_value& stream) {
    const auto group = group_of_subcommand(call, stream);
    if (!group) return;
    report gathered(call, stream);
    const auto rows = gathered.consumers(*group);
    if (!gathered.check()) return;
    const storage::unix_ms now = call.data.now();
    call.reply.array(rows.size());
    for (const consumer_row& row : rows) {
      const storage::unix_ms active_at = row.consumer.active_at;
      call.reply.map(4);
      reply_with(call.reply.key("name"), row.name);
      call.reply.key("pending").natural(row.pending_count);
      call.reply.key("idle").integer(ms_since(row.consumer.seen_at, now));
      call.reply.key("inactive")
          .integer(active_at == stream_consumer::never_active ? -1 : ms_since(active_at, now));
    }
  });
}

void xinfo_groups(data_call& call) {
  with_existing_stream(call, [&](const stream_value& stream) {
    report gathered(call, stream);
    const auto rows = gathered.groups();
    if (!gathered.check()) return;
    call.reply.array(rows.size());
    for (const group_row& row : rows) {
      call.reply.map(6);
      reply_with(call.reply.key("name"), row.name);
      call.reply.key("consumers").natural(row.consumer_count);
      call.reply.key("pending").natural(row.pending_count);
      describe_progress(call.reply, row);
    }
  });
}

void xinfo_stream(data_call& call) {
  with_existing_stream(call, [&](const stream_value& stream) {
    const auto options = call.words.subspan(3);
    if (options.empty()) return describe_in_brief(call, stream);
    const bool counted = options.size() == 3 && is_keyword(options[1], "count");
    if (!is_keyword(options[0], "full") || (options.size() > 1 && !counted)) {
      return call.reply.error(subcommand_usage_error(call.words));
    }
    const auto count = counted ? integer_argument(call.reply, options[2]) : -1;
    if (!count) return;
    describe_in_full(call, stream, *count < 0 ? default_full_count : count_or_all(*count));
  });
}

}  // namespace slotwise::commands::streams
