// XPENDING and XINFO. Each gathers and measures its report before it writes any of it.
#include <algorithm>
#include <vector>

#include "server/commands/arguments.hpp"
#include "server/commands/streams/access.hpp"
#include "server/commands/streams/handlers.hpp"
#include "server/commands/streams/progress.hpp"
#include "server/commands/usage.hpp"

namespace slotwise::commands::streams {
namespace {

constexpr std::uint64_t default_full_count = 10;

struct pending_row {
  pending_entry entry;
  values::blob consumer;
};

struct consumer_row {
  stream_consumer consumer;
  values::blob name;
  std::uint64_t pending_count;
  std::vector<pending_entry> pending;
};

struct group_row {
  stream_group group;
  values::blob name;
  std::uint64_t consumer_count;
  std::uint64_t pending_count;
  std::optional<std::int64_t> lag;
  std::vector<pending_row> pending = {};
  std::vector<consumer_row> consumers = {};
};

class report {
public:
  report(data_call& call, const stream_value& stream)
      : call_(call), stream_(stream), groups_(stream.groups()), plan_(call) {}

  std::vector<stream_entry> entries(std::vector<stream_entry> found) {
    plan_entries(plan_, found);
    return found;
  }

  std::vector<pending_row> pending(const stream_group& group,
                                   const std::vector<pending_entry>& found) {
    std::vector<pending_row> rows;
    rows.reserve(found.size());
    for (const pending_entry& entry : found) {
      rows.push_back({entry, planned(groups_.name_of(group, entry.consumer))});
    }
    return rows;
  }

  // With the first `listed` pending entries of each.
  std::vector<consumer_row> consumers(const stream_group& group, std::uint64_t listed = 0) {
    std::vector<consumer_row> rows;
    for (const stream_consumer& each : groups_.consumers(group)) {
      rows.push_back({each, planned(groups_.name_of(group, each.number)),
                      groups_.count_pending(group, each.number),
                      groups_.pending(group, {}, listed, each.number)});
      plan_.add_bytes(row_bytes * rows.back().pending.size());
    }
    return rows;
  }

  std::vector<group_row> groups() {
    const progress counter(stream_);
    std::vector<group_row> rows;
    for (const stream_group& each : groups_.all()) {
      rows.push_back({each, planned(groups_.name_of(each)), groups_.count_consumers(each),
                      groups_.count_pending(each), counter.lag(each)});
    }
    return rows;
  }

  bool check() const { return plan_.check(call_); }

private:
  values::blob planned(values::blob name) {
    plan_.add_bytes(row_bytes);
    plan_.add(name);
    return name;
  }

  data_call& call_;
  const stream_value& stream_;
  const values::stream_groups& groups_;
  reply_plan plan_;
};

// Writes a map's key, for its value to follow.
reply_writer& label(reply_writer& reply, std::string_view name) {
  reply.string(name);
  return reply;
}

void reply_with_count(reply_writer& reply, std::uint64_t count) {
  reply.integer(static_cast<std::int64_t>(count));
}

void summarize_pending(data_call& call, const stream_value& stream, const stream_group& group) {
  report gathered(call, stream);
  const std::uint64_t count = stream.groups().count_pending(group);
  const id_range ids = stream.groups().pending_ids(group);
  auto consumers = gathered.consumers(group);
  std::erase_if(consumers, [](const consumer_row& row) { return row.pending_count == 0; });
  if (!gathered.check()) return;

  reply_writer& reply = call.reply;
  reply.array(4);
  reply_with_count(reply, count);
  for (const stream_id id : {ids.first, ids.last}) {
    count == 0 ? reply.null() : reply_with_id(reply, id);
  }
  count == 0 ? reply.null_array() : reply.array(consumers.size());
  for (const consumer_row& row : consumers) {
    reply.array(2);
    reply_with(reply, row.name);
    reply.string(std::to_string(row.pending_count));
  }
}

struct pending_query {
  std::int64_t min_idle_ms = 0;
  id_range range;
  std::uint64_t count = 0;
  std::optional<std::string_view> consumer;
};

std::optional<pending_query> parse_pending_query(data_call& call) {
  auto rest = call.words.subspan(3);
  if (rest.size() < 3 || rest.size() > 6) return refuse(call.reply, errors::syntax);
  pending_query query;
  if (is_keyword(rest[0], "idle")) {
    const auto min_idle_ms = integer_argument(call.reply, rest[1]);
    if (!min_idle_ms) return std::nullopt;
    query.min_idle_ms = *min_idle_ms;
    rest = rest.subspan(2);
    if (rest.size() < 3) return refuse(call.reply, errors::syntax);
  }
  const auto count = integer_argument(call.reply, rest[2]);
  if (!count) return std::nullopt;
  query.count = std::max<std::int64_t>(*count, 0);
  const auto range = range_argument(call.reply, rest[0], rest[1]);
  if (!range) return std::nullopt;
  query.range = *range;
  if (rest.size() > 3) query.consumer = rest[3];
  return query;
}

// Each look takes twice as many as the last, so that a long search needs few rounds of reads.
std::vector<pending_entry> search_pending(data_call& call, const values::stream_groups& groups,
                                          const stream_group& group, pending_query query) {
  std::uint64_t number = values::stream_groups::any_consumer;
  if (query.consumer) {
    const auto consumer = groups.find_consumer(group, *query.consumer);
    if (!consumer) return {};
    number = consumer->number;
  }
  std::vector<pending_entry> found;
  for (std::uint64_t look = query.count; found.size() < query.count; look *= 2) {
    const auto seen = groups.pending(group, query.range, look, number);
    for (const pending_entry& entry : seen) {
      if (ms_since(entry.delivered_at, call.data.now()) >= query.min_idle_ms)
        found.push_back(entry);
    }
    if (seen.size() < look || seen.back().id >= query.range.last || call.data.incomplete()) break;
    query.range.first = id_range::above(seen.back().id).first;
  }
  if (found.size() > query.count) found.resize(query.count);
  return found;
}

// `time_of` gives the time to show for an entry.
void reply_with_pending(reply_writer& reply, const std::vector<pending_row>& rows,
                        const auto& time_of) {
  reply.array(rows.size());
  for (const pending_row& row : rows) {
    reply.array(4);
    reply_with_id(reply, row.entry.id);
    reply_with(reply, row.consumer);
    reply.integer(time_of(row.entry));
    reply_with_count(reply, row.entry.deliveries);
  }
}

void with_existing_stream(data_call& call, const auto& use) {
  with_stream(call, call.words[2], [&](const stream_value& stream) {
    stream.exists() ? use(stream) : call.reply.error(no_key_error);
  });
}

// Three pairs of a map.
void describe_progress(reply_writer& reply, const group_row& row) {
  reply_with_id(label(reply, "last-delivered-id"), row.group.last_delivered);
  label(reply, "entries-read");
  const std::int64_t read = row.group.entries_read;
  read == stream_group::unknown ? reply.null() : reply.integer(read);
  label(reply, "lag");
  row.lag ? reply.integer(*row.lag) : reply.null();
}

// Starts a map that has `more` pairs beside these. There is no radix tree: its numbers are those of
// full batches.
void describe_stream(reply_writer& reply, const stream_value& stream, std::size_t more) {
  constexpr std::uint64_t batch = stream_value::max_batch_entries;
  const std::uint64_t batches = (stream.size() + batch - 1) / batch;
  reply.map(7 + more);
  reply_with_count(label(reply, "length"), stream.size());
  reply_with_count(label(reply, "radix-tree-keys"), batches);
  reply_with_count(label(reply, "radix-tree-nodes"), batches + 1);
  reply_with_id(label(reply, "last-generated-id"), stream.history().last_id);
  reply_with_id(label(reply, "max-deleted-entry-id"), stream.history().max_deleted_id);
  reply_with_count(label(reply, "entries-added"), stream.history().entries_added);
  reply_with_id(label(reply, "recorded-first-entry-id"), stream.first_id());
}

void describe_in_brief(data_call& call, const stream_value& stream) {
  report gathered(call, stream);
  const auto oldest = gathered.entries(stream.first({}, 1));
  const auto newest = gathered.entries(stream.last({}, 1));
  const std::uint64_t groups = stream.groups().size();
  if (!gathered.check()) return;

  const auto describe_end = [&](std::string_view name, const std::vector<stream_entry>& end) {
    label(call.reply, name);
    end.empty() ? call.reply.null() : reply_with_entry(call.reply, stream, end.front());
  };
  describe_stream(call.reply, stream, 3);
  reply_with_count(label(call.reply, "groups"), groups);
  describe_end("first-entry", oldest);
  describe_end("last-entry", newest);
}

void describe_in_full(reply_writer& reply, const consumer_row& row) {
  reply.map(5);
  reply_with(label(reply, "name"), row.name);
  label(reply, "seen-time").integer(row.consumer.seen_at);
  label(reply, "active-time").integer(row.consumer.active_at);
  reply_with_count(label(reply, "pel-count"), row.pending_count);
  label(reply, "pending").array(row.pending.size());
  for (const pending_entry& entry : row.pending) {
    reply.array(3);
    reply_with_id(reply, entry.id);
    reply.integer(entry.delivered_at);
    reply_with_count(reply, entry.deliveries);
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
  reply_with_entries(label(reply, "entries"), stream, entries);
  label(reply, "groups").array(groups.size());
  for (const group_row& row : groups) {
    reply.map(7);
    reply_with(label(reply, "name"), row.name);
    describe_progress(reply, row);
    reply_with_count(label(reply, "pel-count"), row.pending_count);
    reply_with_pending(label(reply, "pending"), row.pending,
                       [](const pending_entry& entry) { return entry.delivered_at; });
    label(reply, "consumers").array(row.consumers.size());
    for (const consumer_row& consumer : row.consumers) describe_in_full(reply, consumer);
  }
}

}  // namespace

void xpending(data_call& call) {
  if (call.words.size() == 3) {
    return with_group(call, [&](const stream_value& stream, const stream_group& group) {
      summarize_pending(call, stream, group);
    });
  }
  const auto query = parse_pending_query(call);
  if (!query) return;
  with_group(call, [&](const stream_value& stream, const stream_group& group) {
    report gathered(call, stream);
    const auto rows = gathered.pending(group, search_pending(call, stream.groups(), group, *query));
    if (!gathered.check()) return;
    reply_with_pending(call.reply, rows, [&](const pending_entry& entry) {
      return ms_since(entry.delivered_at, call.data.now());
    });
  });
}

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
      reply_with(label(call.reply, "name"), row.name);
      reply_with_count(label(call.reply, "pending"), row.pending_count);
      label(call.reply, "idle").integer(ms_since(row.consumer.seen_at, now));
      label(call.reply, "inactive")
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
      reply_with(label(call.reply, "name"), row.name);
      reply_with_count(label(call.reply, "consumers"), row.consumer_count);
      reply_with_count(label(call.reply, "pending"), row.pending_count);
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
