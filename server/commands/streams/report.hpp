// What XPENDING and XINFO tell of a stream, gathered and measured before any of it is written.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "server/commands/streams/access.hpp"
#include "server/commands/streams/progress.hpp"

namespace slotwise::commands::streams {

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

// `time_of` gives the time to show for an entry.
void reply_with_pending(reply_writer& reply, const std::vector<pending_row>& rows,
                        const auto& time_of) {
  reply.array(rows.size());
  for (const pending_row& row : rows) {
    reply.array(4);
    reply_with_id(reply, row.entry.id);
    reply_with(reply, row.consumer);
    reply.integer(time_of(row.entry));
    reply.natural(row.entry.deliveries);
  }
}

}  // namespace slotwise::commands::streams
