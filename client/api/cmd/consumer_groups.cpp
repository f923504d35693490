// Writing the commands on consumer groups, and reading their replies.
#include <slotwise/cmd/consumer_groups.hpp>

#include "api/cmd/draft.hpp"

namespace slotwise {

xgroup_options& xgroup_options::make_stream() noexcept {
  make_stream_ = true;
  return *this;
}

xgroup_options& xgroup_options::entries_read(std::int64_t count) noexcept {
  entries_read_ = count;
  return *this;
}

void xgroup_options::write(detail::draft& to) const {
  to.add_if(make_stream_, "MKSTREAM").add_option("ENTRIESREAD", entries_read_);
}

xpending_options::xpending_options() noexcept = default;

xpending_options& xpending_options::between(stream_id low, stream_id high) noexcept {
  low_ = low;
  high_ = high;
  return *this;
}

xpending_options& xpending_options::idle_for(time_span at_least) noexcept {
  idle_milliseconds_ = at_least.milliseconds();
  return *this;
}

xpending_options& xpending_options::consumer(text_view name) {
  consumer_ = name;
  return *this;
}

void xpending_options::write(detail::draft& to, std::int64_t count) const {
  to.add_if(idle_milliseconds_ != 0, "IDLE", idle_milliseconds_).add(low_, high_, count);
  if (consumer_) to.add(*consumer_);
}

xclaim_options& xclaim_options::idle(time_span time) noexcept {
  idle_milliseconds_ = time.milliseconds();
  return *this;
}

xclaim_options& xclaim_options::deliveries(std::int64_t count) noexcept {
  deliveries_ = count;
  return *this;
}

xclaim_options& xclaim_options::force() noexcept {
  force_ = true;
  return *this;
}

void xclaim_options::write(detail::draft& to) const {
  to.add_option("IDLE", idle_milliseconds_).add_option("RETRYCOUNT", deliveries_);
  to.add_if(force_, "FORCE");
}

bool decoder<pending_entry>::decode(resp::view from, pending_entry& to) {
  return decode_elements(from, to.id, to.consumer, to.idle, to.deliveries);
}

bool decoder<pending_summary>::decode(resp::view from, pending_summary& to) {
  if (from.size() < 3 || !decoder<std::int64_t>::decode(from[0], to.count)) return false;
  return to.count == 0 || (decoder<stream_id>::decode(from[1], to.lowest) &&
                           decoder<stream_id>::decode(from[2], to.highest));
}

bool decoder<claimed_entries>::decode(resp::view from, claimed_entries& to) {
  return decode_elements(from, to.next, to.entries, to.deleted);
}

bool decoder<group_info>::decode(resp::view from, group_info& to) {
  return decode_field(from, "name", to.name) && decode_field(from, "consumers", to.consumers) &&
         decode_field(from, "pending", to.pending) &&
         decode_field(from, "last-delivered-id", to.last_delivered_id) &&
         decode_field(from, "entries-read", to.entries_read) && decode_field(from, "lag", to.lag);
}

bool decoder<consumer_info>::decode(resp::view from, consumer_info& to) {
  return decode_field(from, "name", to.name) && decode_field(from, "pending", to.pending) &&
         decode_field(from, "idle", to.idle);
}

namespace cmd {

using detail::draft_of;

command<void> xgroup_create(text_view key, text_view group, stream_position start,
                            const xgroup_options& options) {
  return draft_of<"XGROUP">("CREATE", key, group, start, options);
}

command<void> xgroup_set_id(text_view key, text_view group, stream_position start,
                            const xgroup_options& options) {
  return draft_of<"XGROUP">("SETID", key, group, start, options);
}

command<bool> xgroup_destroy(text_view key, text_view group) {
  return draft_of<"XGROUP">("DESTROY", key, group);
}

command<bool> xgroup_create_consumer(text_view key, text_view group, text_view consumer) {
  return draft_of<"XGROUP">("CREATECONSUMER", key, group, consumer);
}

command<std::int64_t> xgroup_del_consumer(text_view key, text_view group, text_view consumer) {
  return draft_of<"XGROUP">("DELCONSUMER", key, group, consumer);
}

command<entries_by_stream> xread_group(text_view key, text_view group, text_view consumer,
                                       stream_position after, const xread_options& options) {
  return xread_group(std::pair(key, after), group, consumer, options);
}

command<entries_by_stream> xread_group(const stream_list& streams, text_view group,
                                       text_view consumer, const xread_options& options) {
  return draft_of<"XREADGROUP">("GROUP", group, consumer).add_for(options, streams);
}

command<std::int64_t> xack(text_view key, text_view group, const list_of<stream_id>& ids) {
  return draft_of<"XACK">(key, group, ids);
}

command<pending_summary> xpending(text_view key, text_view group) {
  return draft_of<"XPENDING">(key, group);
}

command<std::vector<pending_entry>> xpending(text_view key, text_view group, std::int64_t count,
                                             const xpending_options& options) {
  return draft_of<"XPENDING">(key, group).add_for(options, count);
}

command<std::vector<stream_entry>> xclaim(text_view key, text_view group, text_view consumer,
                                          time_span min_idle, const list_of<stream_id>& ids,
                                          const xclaim_options& options) {
  return draft_of<"XCLAIM">(key, group, consumer, min_idle, ids, options);
}

command<std::vector<stream_id>> xclaim_ids(text_view key, text_view group, text_view consumer,
                                           time_span min_idle, const list_of<stream_id>& ids,
                                           const xclaim_options& options) {
  return draft_of<"XCLAIM">(key, group, consumer, min_idle, ids, options, "JUSTID");
}

command<claimed_entries> xauto_claim(text_view key, text_view group, text_view consumer,
                                     time_span min_idle, stream_id start, std::int64_t count) {
  return draft_of<"XAUTOCLAIM">(key, group, consumer, min_idle, start, "COUNT", count);
}

command<std::vector<group_info>> xinfo_groups(text_view key) {
  return draft_of<"XINFO">("GROUPS", key);
}

command<std::vector<consumer_info>> xinfo_consumers(text_view key, text_view group) {
  return draft_of<"XINFO">("CONSUMERS", key, group);
}

}  // namespace cmd
}  // namespace slotwise
