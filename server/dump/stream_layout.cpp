// Entries come in nodes: an id, and a listpack of `live deleted name_count names... 0` and then for
// each entry `flags ms_step sequence_step`, its values or `count name value...`, and the number of
// those elements. The counters and the groups follow. Each later type adds to the one before.
#include "server/dump/stream_layout.hpp"

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include "server/dump/packed.hpp"
#include "server/dump/writer.hpp"
#include "server/values/encoding.hpp"

namespace slotwise::dump {
namespace {
namespace streams {

using group = stream_content::group;
using delivery = stream_content::delivery;
using text_span = std::span<const std::string_view>;

constexpr std::uint64_t is_deleted = 1;
constexpr std::uint64_t has_first_names = 2;
constexpr std::size_t raw_id_bytes = 16;
constexpr std::size_t no_owner = std::numeric_limits<std::size_t>::max();
constexpr std::string_view corrupt_node = "a stream's entries are corrupt";

entry_id raw_id(reader& in, std::string_view bytes) {
  in.expect(bytes.size() == raw_id_bytes, "a stream's id has a wrong size");
  if (!in.ok()) return {};
  return {values::load_big_endian(bytes.substr(0, 8)), values::load_big_endian(bytes.substr(8))};
}

entry_id read_id(reader& in) { return {in.length(), in.length()}; }

// Says whether the entry is live.
bool read_entry(reader& in, listpack_reader& pack, entry_id base, const texts& first_names,
                stream_content& stream) {
  const auto number = [&pack] { return static_cast<std::uint64_t>(pack.integer()); };
  const std::uint64_t flags = number();
  const entry_id id{base.ms + number(), base.sequence + number()};
  const bool shares_names = (flags & has_first_names) != 0;
  const std::uint64_t fields = shares_names ? first_names.size() : number();
  texts& all = stream.names_and_values;
  const std::size_t start = all.size();
  for (std::uint64_t field = 0; field < fields && in.ok(); ++field) {
    in.add(all, shares_names ? first_names[field] : pack.text());
    in.add(all, pack.text());
  }
  in.expect(number() == (shares_names ? fields + 3 : 2 * fields + 4) && fields > 0, corrupt_node);
  if ((flags & is_deleted) != 0) {
    all.resize(start);
    return false;
  }
  in.expect(id > (stream.entries.empty() ? entry_id{} : stream.entries.back().id),
            "a stream's ids do not ascend");
  in.add(stream.entries, {id, all.size() - start});
  return true;
}

void read_node(reader& in, stream_content& stream) {
  const entry_id base = raw_id(in, in.text());
  listpack_reader pack(in);
  const std::int64_t claimed_live = pack.integer();
  const std::int64_t claimed_deleted = pack.integer();
  texts names;
  for (auto left = pack.integer(); left > 0 && in.ok(); --left) in.add(names, pack.text());
  in.expect(pack.integer() == 0, corrupt_node);
  std::int64_t live = 0;
  std::int64_t deleted = 0;
  while (pack.more()) ++(read_entry(in, pack, base, names, stream) ? live : deleted);
  in.expect(live == claimed_live && deleted == claimed_deleted, corrupt_node);
}

// For the oldest type, which does not say. It is known only at either end of the stream.
std::int64_t entries_up_to(const stream_content& stream, entry_id id) noexcept {
  if (stream.entries.empty() || id < stream.entries.front().id) return 0;
  if (id == stream.last_id) return std::ssize(stream.entries);
  return id == stream.entries.front().id ? 1 : -1;
}

void read_consumer(reader& in, type_code type, group& into) {
  stream_content::consumer consumer{in.text(), load_signed(in.bytes(8))};
  const bool has_active_time = type >= type_code::stream_with_active_times;
  consumer.active_at = has_active_time ? load_signed(in.bytes(8)) : consumer.seen_at;
  for (auto left = in.length(); left > 0 && in.ok(); --left) {
    const entry_id id = raw_id(in, in.bytes(raw_id_bytes));
    const auto found = std::ranges::lower_bound(into.pending, id, {}, &delivery::id);
    in.expect(found != into.pending.end() && found->id == id && found->owner == no_owner,
              "a consumer has a pending entry that its group lacks, or that another has");
    if (in.ok()) found->owner = into.consumers.size();
  }
  in.add(into.consumers, consumer);
}

void expect_distinct_names(reader& in, const auto& named, std::string_view otherwise) {
  texts names;
  for (const auto& each : named) in.add(names, each.name);
  in.expect_distinct(names, 1, otherwise);
}

group read_group(reader& in, type_code type, const stream_content& stream) {
  group next;
  next.name = in.text();
  next.last_delivered = read_id(in);
  next.entries_read = type == type_code::stream ? entries_up_to(stream, next.last_delivered)
                                                : static_cast<std::int64_t>(in.length());
  in.expect(next.entries_read >= -1, "a group has read a negative number of entries");
  for (auto left = in.length(); left > 0 && in.ok(); --left) {
    const entry_id id = raw_id(in, in.bytes(raw_id_bytes));
    in.expect(next.pending.empty() || next.pending.back().id < id,
              "a group's pending entries do not ascend");
    in.add(next.pending, {id, load_signed(in.bytes(8)), in.length(), no_owner});
  }
  for (auto left = in.length(); left > 0 && in.ok(); --left) read_consumer(in, type, next);
  expect_distinct_names(in, next.consumers, "a consumer comes twice");
  if (type >= type_code::stream_with_releases && in.length() > 0) {
    in.refuse(flaw::unsupported, "a stream with entries that XNACK released");
  }
  in.expect(std::ranges::count(next.pending, no_owner, &delivery::owner) == 0,
            "a pending entry has no consumer");
  return next;
}

// The settings and the counters of `XADD IDMP` mean nothing without that command.
void skip_producers(reader& in) {
  in.length();
  in.length();
  if (in.length() > 0) in.refuse(flaw::unsupported, "a stream that tracks idempotent producers");
  in.length();
  in.length();
}

void append_id(std::string& out, entry_id id) {
  append_length(out, id.ms);
  append_length(out, id.sequence);
}

void append_raw_id(std::string& out, entry_id id) {
  values::append_big_endian(out, id.ms, 8);
  values::append_big_endian(out, id.sequence, 8);
}

void append_entry(listpack_writer& pack, entry_id step, text_span first, text_span own) {
  bool shares_names = own.size() == first.size();
  for (std::size_t at = 0; shares_names && at < own.size(); at += 2) {
    shares_names = own[at] == first[at];
  }
  pack.integer(shares_names ? has_first_names : 0);
  pack.integer(static_cast<std::int64_t>(step.ms));
  pack.integer(static_cast<std::int64_t>(step.sequence));
  if (!shares_names) pack.integer(std::ssize(own) / 2);
  for (std::size_t at = 0; at < own.size(); ++at) {
    if (!shares_names || at % 2 == 1) pack.text(own[at]);
  }
  pack.integer(shares_names ? std::ssize(own) / 2 + 3 : std::ssize(own) + 4);
}

// Takes about as many entries as a server's node holds by default, since it keeps nodes as they
// come.
void append_node(std::string& out, std::span<const stream_content::entry>& entries,
                 text_span& rest) {
  const entry_id base = entries.front().id;
  const text_span first = rest.first(entries.front().text_count);
  listpack_writer body;
  std::int64_t count = 0;
  for (; !entries.empty() && count < 100 && body.size_bytes() < 4096; ++count) {
    const auto [id, text_count] = entries.front();
    append_entry(body, {id.ms - base.ms, id.sequence - base.sequence}, first,
                 rest.first(text_count));
    entries = entries.subspan(1);
    rest = rest.subspan(text_count);
  }
  listpack_writer pack;
  pack.integer(count);
  pack.integer(0);
  pack.integer(std::ssize(first) / 2);
  for (std::size_t at = 0; at < first.size(); at += 2) pack.text(first[at]);
  pack.integer(0);
  pack.append(body);
  append_length(out, raw_id_bytes);
  append_raw_id(out, base);
  append_text(out, pack.finish());
}

void append_group(std::string& out, const group& each) {
  append_text(out, each.name);
  append_id(out, each.last_delivered);
  append_length(out, static_cast<std::uint64_t>(each.entries_read));
  std::vector<std::string> owned(each.consumers.size());
  append_length(out, each.pending.size());
  for (const delivery& pending : each.pending) {
    append_raw_id(out, pending.id);
    values::append_fixed(out, static_cast<std::uint64_t>(pending.delivered_at));
    append_length(out, pending.count);
    append_raw_id(owned[pending.owner], pending.id);
  }
  append_length(out, each.consumers.size());
  for (std::size_t at = 0; at < owned.size(); ++at) {
    append_text(out, each.consumers[at].name);
    values::append_fixed(out, static_cast<std::uint64_t>(each.consumers[at].seen_at));
    append_length(out, owned[at].size() / raw_id_bytes);
    out.append(owned[at]);
  }
}

}  // namespace streams
}  // namespace

stream_content read_stream(reader& in, type_code type) {
  stream_content stream;
  for (auto left = in.length(); left > 0 && in.ok(); --left) streams::read_node(in, stream);
  in.expect(in.length() == stream.entries.size(), "a stream's length is not that of its entries");
  stream.last_id = streams::read_id(in);
  in.expect(stream.entries.empty() || stream.entries.back().id <= stream.last_id,
            "a stream has entries beyond its last id");
  stream.entries_added = stream.entries.size();
  if (type >= type_code::stream_with_counters) {
    streams::read_id(in);  // That of the first entry.
    stream.max_deleted_id = streams::read_id(in);
    stream.entries_added = in.length();
    in.expect(stream.entries_added >= stream.entries.size(),
              "a stream has more entries than were added");
  }
  for (auto left = in.length(); left > 0 && in.ok(); --left) {
    in.add(stream.groups, streams::read_group(in, type, stream));
  }
  streams::expect_distinct_names(in, stream.groups, "a group comes twice");
  if (type >= type_code::stream_with_producers) streams::skip_producers(in);
  return stream;
}

void append_stream(std::string& out, const stream_content& stream) {
  const std::size_t start = out.size();
  std::span entries(stream.entries);
  std::uint64_t nodes = 0;
  for (streams::text_span rest(stream.names_and_values); !entries.empty(); ++nodes) {
    streams::append_node(out, entries, rest);
  }
  std::string count;
  append_length(count, nodes);
  out.insert(start, count);

  append_length(out, stream.entries.size());
  streams::append_id(out, stream.last_id);
  streams::append_id(out, stream.entries.empty() ? entry_id{} : stream.entries.front().id);
  streams::append_id(out, stream.max_deleted_id);
  append_length(out, stream.entries_added);
  append_length(out, stream.groups.size());
  for (const streams::group& each : stream.groups) streams::append_group(out, each);
}

}  // namespace slotwise::dump
