// XPENDING.
#include <algorithm>
#include <vector>

#include "server/commands/arguments.hpp"
#include "server/commands/streams/handlers.hpp"
#include "server/commands/streams/report.hpp"

namespace slotwise::commands::streams {
namespace {

void summarize_pending(data_call& call, const stream_value& stream, const stream_group& group) {
  report gathered(call, stream);
  const std::uint64_t count = stream.groups().count_pending(group);
  const id_range ids = stream.groups().pending_ids(group);
  auto consumers = gathered.consumers(group);
  std::erase_if(consumers, [](const consumer_row& row) { return row.pending_count == 0; });
  if (!gathered.check()) return;

  reply_writer& reply = call.reply;
  reply.array(4);
  reply.natural(count);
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
      if (ms_since(entry.delivered_at, call.data.now()) >= query.min_idle_ms) {
        found.push_back(entry);
      }
    }
    if (seen.size() < look || seen.back().id >= query.range.last || call.data.incomplete()) break;
    query.range.first = id_range::above(seen.back().id).first;
  }
  if (found.size() > query.count) found.resize(query.count);
  return found;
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

}  // namespace slotwise::commands::streams
