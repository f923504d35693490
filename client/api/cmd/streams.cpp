// Writing the commands on streams, and reading their replies.
#include <slotwise/cmd/streams.hpp>

#include <slotwise/proto/text.hpp>

#include "api/cmd/draft.hpp"

namespace slotwise {

std::optional<stream_id> stream_id::parse(std::string_view text) noexcept {
  const std::size_t dash = text.find('-');
  if (dash == std::string_view::npos) return std::nullopt;
  const auto time = proto::parse_number<std::uint64_t>(text.substr(0, dash));
  const auto number = proto::parse_number<std::uint64_t>(text.substr(dash + 1));
  if (!time || !number) return std::nullopt;
  return stream_id(*time, *number);
}

std::string stream_id::to_string() const {
  return std::to_string(milliseconds) + '-' + std::to_string(sequence);
}

stream_id stream_id::next() const noexcept {
  if (sequence < UINT64_MAX) return {milliseconds, sequence + 1};
  return milliseconds < UINT64_MAX ? stream_id(milliseconds + 1, 0) : *this;
}

const std::string* stream_entry::find(text_view field) const noexcept {
  for (const auto& [name, value] : fields) {
    if (name == std::string_view(field)) return &value;
  }
  return nullptr;
}

void stream_position::write(detail::draft& to) const {
  symbol_.empty() ? to.add(id_) : to.add(symbol_);
}

stream_trim::stream_trim(std::string_view rule, std::string threshold) noexcept
    : rule_(rule), threshold_(std::move(threshold)) {}

stream_trim stream_trim::max_len(std::int64_t entries) {
  return {"MAXLEN", std::to_string(entries)};
}

stream_trim stream_trim::min_id(stream_id oldest) { return {"MINID", oldest.to_string()}; }

stream_trim& stream_trim::roughly() noexcept {
  roughly_ = true;
  return *this;
}

stream_trim& stream_trim::roughly(std::int64_t entries) noexcept {
  roughly_ = true;
  limit_ = entries;
  return *this;
}

void stream_trim::write(detail::draft& to) const {
  if (rule_.empty()) return;
  to.add(rule_, roughly_ ? "~" : "=", threshold_).add_option("LIMIT", limit_);
}

xadd_options::xadd_options() noexcept : trim_({}, {}), id_("*") {}

xadd_options& xadd_options::id(stream_id chosen) {
  id_ = chosen.to_string();
  return *this;
}

xadd_options& xadd_options::trim(const stream_trim& rule) {
  trim_ = rule;
  return *this;
}

void xadd_options::write(detail::draft& to) const { to.add(trim_, id_); }

xread_options& xread_options::count(std::int64_t entries) noexcept {
  count_ = entries;
  return *this;
}

xread_options& xread_options::block(wait_time wait) noexcept {
  wait_ = wait;
  return *this;
}

xread_options& xread_options::no_ack() noexcept {
  no_ack_ = true;
  return *this;
}

void xread_options::write(detail::draft& to, const stream_list& streams) const {
  if (wait_) to.add("BLOCK", wait_->milliseconds());
  to.add_option("COUNT", count_).add_if(no_ack_, "NOACK").add("STREAMS");
  std::vector<stream_position> positions;
  streams.for_each([&](const auto& next) {
    to.add(next.first);
    positions.push_back(next.second);
  });
  for (const stream_position& next : positions) to.add(next);
}

bool decoder<stream_id>::decode(resp::view from, stream_id& to) {
  const auto id = stream_id::parse(from.text());
  if (id) to = *id;
  return id.has_value();
}

bool decoder<stream_entry>::decode(resp::view from, stream_entry& to) {
  return decode_elements(from, to.id, to.fields);
}

bool decoder<stream_info>::decode(resp::view from, stream_info& to) {
  return decode_field(from, "length", to.length) && decode_field(from, "groups", to.groups) &&
         decode_field(from, "entries-added", to.entries_added) &&
         decode_field(from, "recorded-first-entry-id", to.first_id) &&
         decode_field(from, "last-generated-id", to.last_generated_id) &&
         decode_field(from, "max-deleted-entry-id", to.max_deleted_id);
}

namespace cmd {

using detail::draft_of;

command<stream_id> xadd(text_view key, const pair_list& fields, const xadd_options& options) {
  return draft_of<"XADD">(key, options, fields);
}

command<std::optional<stream_id>> xadd_if_exists(text_view key, const pair_list& fields,
                                                 const xadd_options& options) {
  return draft_of<"XADD">(key, "NOMKSTREAM", options, fields);
}

command<std::int64_t> xdel(text_view key, const list_of<stream_id>& ids) {
  return draft_of<"XDEL">(key, ids);
}

command<std::int64_t> xtrim(text_view key, const stream_trim& rule) {
  return draft_of<"XTRIM">(key, rule);
}

command<std::int64_t> xlen(text_view key) { return draft_of<"XLEN">(key); }

command<stream_info> xinfo_stream(text_view key) { return draft_of<"XINFO">("STREAM", key); }

command<void> xset_id(text_view key, stream_id last) { return draft_of<"XSETID">(key, last); }

command<std::vector<stream_entry>> xrange(text_view key, stream_id low, stream_id high,
                                          std::optional<std::int64_t> count) {
  return draft_of<"XRANGE">(key, low, high).add_option("COUNT", count);
}

command<std::vector<stream_entry>> xrev_range(text_view key, stream_id high, stream_id low,
                                              std::optional<std::int64_t> count) {
  return draft_of<"XREVRANGE">(key, high, low).add_option("COUNT", count);
}

command<entries_by_stream> xread(text_view key, stream_position after,
                                 const xread_options& options) {
  return xread(std::pair(key, after), options);
}

command<entries_by_stream> xread(const stream_list& streams, const xread_options& options) {
  return draft_of<"XREAD">().add_for(options, streams);
}

}  // namespace cmd
}  // namespace slotwise
