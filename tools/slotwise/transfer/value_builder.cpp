// Only streams are hard. An entry may be pending though it was deleted, and XCLAIM takes only
// entries that exist: so a stand-in is added in its place, claimed, and deleted again.
#include "transfer/value_builder.hpp"

#include <algorithm>
#include <string_view>

#include <slotwise/proto/text.hpp>

namespace slotwise::program::transfer {
namespace {

std::pair<std::uint64_t, std::uint64_t> parse_entry_id(std::string_view text) {
  const std::size_t dash = text.find('-');
  const auto time = proto::parse_number<std::uint64_t>(text.substr(0, dash));
  const auto sequence = proto::parse_number<std::uint64_t>(text.substr(dash + 1));
  if (!time || !sequence) {
    throw bad_result_access({errc::unexpected_reply, "the id of a stream's entry is malformed"});
  }
  return {*time, *sequence};
}

request add_scored(const std::string& name, const piece& members) {
  std::vector<std::string_view> words;
  for (const row member : members.rows()) words.insert(words.end(), {member[1], member[0]});
  return ask("ZADD", name, words);
}

}  // namespace

void value_builder::add(const piece& next, batch<flat_reply>& out) {
  const std::vector<row> rows = next.rows();
  if (rows.empty()) return;
  switch (next.what) {
    case part::string: out.add(ask("SET", name_, rows[0])); break;
    case part::list_elements: out.add(ask("RPUSH", name_, next.words)); break;
    case part::set_members: out.add(ask("SADD", name_, next.words)); break;
    case part::scored_members: out.add(add_scored(name_, next)); break;
    case part::hash_fields: out.add(ask("HSET", name_, next.words)); break;
    case part::field_expiries:
      for (const row field : rows) {
        out.add(ask("HPEXPIREAT", name_, field[1], "FIELDS", 1, field[0]));
      }
      break;
    case part::stream_history: history_ = next.words; break;
    case part::stream_groups:
      for (const row group : rows) groups_.emplace_back(group.begin(), group.end());
      break;
    case part::stream_consumers:
      for (const row consumer : rows) consumers_.emplace_back(consumer.begin(), consumer.end());
      break;
    case part::stream_pending:
      for (const row entry : rows) add_pending(entry);
      break;
    case part::stream_entries: add_entries(next, out); break;
    case part::payload: out.add(ask("RESTORE", name_, 0, rows[0])); break;
  }
}

void value_builder::add_pending(row entry) {
  // XNACK leaves an entry without an owner, which reads as a consumer without a name.
  if (entry[2].empty() &&
      std::ranges::find(consumers_, word_vector{entry[0], ""}) == consumers_.end()) {
    throw bad_result_access(
        {errc::invalid_command, "its pending entry " + entry[1] + " has no consumer"});
  }
  pending_.emplace(parse_entry_id(entry[1]), word_vector(entry.begin(), entry.end()));
}

void value_builder::add_entries(const piece& entries, batch<flat_reply>& out) {
  for (const row entry : entries.rows()) {
    const entry_id id = parse_entry_id(entry[0]);
    stand_in_before(&id, out);
    out.add(ask("XADD", name_, entry[0], entry.subspan(2)));
    if (first_id_.empty()) first_id_ = entry[0];
    last_id_ = id;
    ++entry_count_;
  }
}

void value_builder::stand_in_before(const entry_id* limit, batch<flat_reply>& out) {
  for (auto next = pending_.upper_bound(last_id_);
       next != pending_.end() && (limit == nullptr || next->first < *limit);
       next = pending_.upper_bound(last_id_)) {
    const std::string& id = next->second[1];
    out.add(ask("XADD", name_, id, "", ""));
    if (first_id_.empty()) {
      has_leading_stand_ins_ = true;
    } else {
      holes_.push_back(id);
    }
    last_id_ = next->first;
    ++entry_count_;
  }
}

void value_builder::plan_stream_end() {
  if (entry_count_ == 0) {
    ending_.push_back(ask("XGROUP", "CREATE", name_, "-", "0", "MKSTREAM"));
    ending_.push_back(ask("XGROUP", "DESTROY", name_, "-"));
  }
  // Before the groups, since some engines hold a group's count of read entries against this one.
  const std::uint64_t added = std::max(
      entry_count_, proto::parse_number<std::uint64_t>(history_[1]).value_or(entry_count_));
  ending_.push_back(ask("XSETID", name_, history_[0], "ENTRIESADDED", added));
  for (const word_vector& group : groups_) {
    ending_.push_back(ask("XGROUP", "CREATE", name_, group[0], group[1], "ENTRIESREAD", group[2]));
  }
  for (const word_vector& consumer : consumers_) {
    ending_.push_back(ask("XGROUP", "CREATECONSUMER", name_, consumer));
  }
  for (const auto& [id, entry] : pending_) {
    ending_.push_back(ask("XCLAIM", name_, entry[0], entry[2], 0, entry[1], "TIME", entry[4],
                          "RETRYCOUNT", entry[3], "FORCE", "JUSTID"));
  }
  // Trimming, unlike XDEL, leaves no mark in the history, where XSETID could not clear it.
  if (has_leading_stand_ins_) {
    ending_.push_back(first_id_.empty() ? ask("XTRIM", name_, "MAXLEN", 0)
                                        : ask("XTRIM", name_, "MINID", first_id_));
  }
  for (const std::string& id : holes_) ending_.push_back(ask("XDEL", name_, id));
  if (history_[2] != "0-0") {
    ending_.push_back(
        ask("XSETID", name_, history_[0], "ENTRIESADDED", added, "MAXDELETEDID", history_[2]));
  }
}

bool value_builder::finish(batch<flat_reply>& out) {
  if (history_.empty()) return false;
  if (ending_.empty()) {
    const auto beyond = pending_.upper_bound(parse_entry_id(history_[0]));
    if (!is_large_ && beyond != pending_.end()) {
      throw bad_result_access({errc::invalid_command, "its pending entry " + beyond->second[1] +
                                                          " is beyond its last id"});
    }
    // What was added and delivered while a large stream was being read is not in the copy.
    pending_.erase(beyond, pending_.end());
    stand_in_before(nullptr, out);
    plan_stream_end();
  }
  const std::size_t stop = std::min(ending_.size(), ended_ + 4096);
  while (ended_ < stop) out.add(std::move(ending_[ended_++]));
  return ended_ < ending_.size();
}

}  // namespace slotwise::program::transfer
