// A small stream is one answer of XINFO STREAM FULL. A large one's lists are then paged through.
#include "transfer/stream_reader.hpp"

#include <string_view>

#include "transfer/large_values.hpp"

namespace slotwise::program::transfer {
namespace {

std::string word_of(const reply& value) {
  return value.kind() == reply::type::integer ? std::to_string(value.integer()) : value.text();
}

/// Redis 6 lacks some fields, and a group may not know how many entries it has read.
std::string word_at(const reply& map, std::string_view name, const std::string& otherwise = {}) {
  const reply* const found = map.find(name);
  return found == nullptr || found->is_null() ? otherwise : word_of(*found);
}

const std::vector<reply>& list_at(const reply& map, std::string_view name) {
  static const std::vector<reply> none;
  const reply* const found = map.find(name);
  return found == nullptr ? none : found->elements();
}

/// All but the entries and the pending ones.
std::vector<piece> stream_outline(const reply& stream) {
  const piece history{part::stream_history,
                      {word_at(stream, "last-generated-id"),
                       word_at(stream, "entries-added", word_at(stream, "length")),
                       word_at(stream, "max-deleted-entry-id", "0-0")}};
  piece groups{part::stream_groups, {}};
  piece consumers{part::stream_consumers, {}};
  for (const reply& group : list_at(stream, "groups")) {
    const std::string name = word_at(group, "name");
    groups.words.insert(groups.words.end(), {name, word_at(group, "last-delivered-id"),
                                             word_at(group, "entries-read", "-1")});
    for (const reply& consumer : list_at(group, "consumers")) {
      consumers.words.insert(consumers.words.end(), {name, word_at(consumer, "name")});
    }
  }
  return {history, groups, consumers};
}

piece entries_in(const std::vector<reply>& entries) {
  piece all{part::stream_entries, {}};
  for (const reply& entry : entries) {
    const std::vector<reply>& fields = entry.elements().at(1).elements();
    all.words.push_back(entry.elements()[0].text());
    all.words.push_back(std::to_string(fields.size()));
    for (const reply& word : fields) all.words.push_back(word.text());
  }
  return all;
}

/// `entry` is an id, a consumer, some time and a count, in XINFO as in XPENDING.
void add_pending(piece& all, const std::string& group, const reply& entry,
                 std::int64_t delivered_at_ms) {
  const std::vector<reply>& facts = entry.elements();
  all.words.insert(all.words.end(), {group, facts.at(0).text(), facts.at(1).text(),
                                     word_of(facts.at(3)), std::to_string(delivered_at_ms)});
}

void page_through_pending(database& from, const std::string& key, const std::string& group,
                          const piece_visitor& visit) {
  for (std::string start = "-";;) {
    const reply found = from.db().call("XPENDING", key, group, start, "+", 4096).value();
    if (found.elements().empty()) return;
    piece next{part::stream_pending, {}};
    for (const reply& entry : found.elements()) {
      add_pending(next, group, entry, from.now_ms() - entry.elements().at(2).integer());
    }
    visit(next);
    start = "(" + found.elements().back().elements()[0].text();
  }
}

}  // namespace

command<reply> ask_stream(const std::string& key, std::size_t limit) {
  return cmd::call("XINFO", "STREAM", key, "FULL", "COUNT", limit);
}

std::optional<std::vector<piece>> whole_stream(const reply& answered, std::size_t limit) {
  if (list_at(answered, "entries").size() >= limit) return std::nullopt;
  piece unacknowledged{part::stream_pending, {}};
  for (const reply& group : list_at(answered, "groups")) {
    if (list_at(group, "pending").size() >= limit) return std::nullopt;
    for (const reply& entry : list_at(group, "pending")) {
      add_pending(unacknowledged, word_at(group, "name"), entry, entry.elements().at(2).integer());
    }
  }
  std::vector<piece> pieces = stream_outline(answered);
  pieces.push_back(std::move(unacknowledged));
  pieces.push_back(entries_in(list_at(answered, "entries")));
  std::erase_if(pieces, [](const piece& each) { return each.words.empty(); });
  return pieces;
}

void read_large_stream(database& from, const std::string& key, const piece_visitor& visit) {
  const result<reply> stream = from.db().exec(ask_stream(key, 1));
  if (!stream && says(stream.error(), "ERR no such key")) return;
  for (const piece& next : stream_outline(*stream)) {
    if (!next.words.empty()) visit(next);
  }
  for (const reply& group : list_at(*stream, "groups")) {
    page_through_pending(from, key, word_at(group, "name"), visit);
  }
  const std::string last = word_at(*stream, "last-generated-id");
  stride step;
  for (std::string start = "-"; start != "(" + last;) {
    const reply found = from.db().call("XRANGE", key, start, last, "COUNT", step.count()).value();
    if (found.elements().empty()) return;
    const piece next = entries_in(found.elements());
    step.observe(next.bytes());
    visit(next);
    start = "(" + found.elements().back().elements()[0].text();
  }
}

}  // namespace slotwise::program::transfer
