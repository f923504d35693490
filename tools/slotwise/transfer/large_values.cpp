// Hashes and both kinds of set are scanned, and lists are read by index.
#include "transfer/large_values.hpp"

#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include <slotwise/scan.hpp>

#include "transfer/stream_reader.hpp"

namespace slotwise::program::transfer {
namespace {

void append_item(word_vector& words, std::string&& member) { words.push_back(std::move(member)); }

void append_item(word_vector& words, std::pair<std::string, std::string>&& field) {
  words.push_back(std::move(field.first));
  words.push_back(std::move(field.second));
}

void append_item(word_vector& words, std::pair<std::string, double>&& scored) {
  words.push_back(std::move(scored.first));
  words.push_back(fmt::format("{}", scored.second));
}

template <class Item>
void scan_elements(database& from, scan_query<Item> query, part what,
                   const std::function<void(piece&)>& visit) {
  stride step;
  while (!query.cursor().finished()) {
    scan_page<Item> found =
        from.db().exec(query.count(static_cast<std::uint32_t>(step.count()))).value();
    query.from(std::move(found.next));
    piece next{what, {}};
    for (Item& item : found.items) append_item(next.words, std::move(item));
    if (next.words.empty()) continue;
    step.observe(next.bytes());
    visit(next);
  }
}

void scan_hash(database& from, const std::string& key, const piece_visitor& visit) {
  scan_elements(from, cmd::hscan(key), part::hash_fields, [&](piece& fields) {
    piece expiries;
    if (from.has_field_expiry()) {
      expiries = take_field_expiries(fields, from.run(ask_field_expiries(key, fields)));
    }
    if (!fields.words.empty()) visit(fields);
    if (!expiries.words.empty()) visit(expiries);
  });
}

// A push or a pop at the head shifts every index, which would double or drop elements unnoticed.
void read_list_by_index(database& from, const std::string& key, const piece_visitor& visit) {
  const auto outline = [&] {
    return std::vector{from.run(ask("LLEN", key)).words, from.run(ask("LINDEX", key, 0)).words,
                       from.run(ask("LINDEX", key, -1)).words};
  };
  const auto before = outline();
  const auto length = static_cast<std::size_t>(number_in(before[0].at(0)));
  stride step;
  std::size_t done = 0;
  while (done < length) {
    const piece next{part::list_elements,
                     from.run(ask("LRANGE", key, done, done + step.count() - 1)).words};
    if (next.words.empty()) break;
    done += next.words.size();
    step.observe(next.bytes());
    visit(next);
  }
  if (done != length || outline() != before) {
    throw bad_result_access(changed_meanwhile("the list kept changing while it was read"));
  }
}

void read_list_at_once(database& from, const std::string& key, const piece_visitor& visit) {
  word_vector elements = from.run(ask("LRANGE", key, 0, -1)).words;
  stride step;
  for (auto next = elements.begin(); next != elements.end();) {
    piece slice{part::list_elements, {}};
    while (next != elements.end() && slice.words.size() < step.count()) {
      slice.words.push_back(std::move(*next++));
    }
    step.observe(slice.bytes());
    visit(slice);
  }
}

}  // namespace

void read_in_pieces(database& from, record& value, bool lists_at_once) {
  value.fetch = [&from, lists_at_once](record& large, const piece_visitor& visit) {
    bool is_empty = true;
    const piece_visitor pass_on = [&](const piece& next) {
      is_empty = false;
      visit(next);
    };
    const std::string& key = large.key;
    if (large.type == "hash") {
      scan_hash(from, key, pass_on);
    } else if (large.type == "set") {
      scan_elements(from, cmd::sscan(key), part::set_members, pass_on);
    } else if (large.type == "zset") {
      scan_elements(from, cmd::zscan(key), part::scored_members, pass_on);
    } else if (large.type == "list") {
      (lists_at_once ? read_list_at_once : read_list_by_index)(from, key, pass_on);
    } else if (large.type == "stream") {
      read_large_stream(from, key, pass_on);
    }
    from.take_expiry(large, is_empty ? -2 : from.run(from.ask_expiry(key)).number());
  };
}

request ask_field_expiries(const std::string& key, const piece& fields) {
  std::vector<std::string_view> names;
  for (const row field : fields.rows()) names.emplace_back(field[0]);
  return ask("HPEXPIRETIME", key, "FIELDS", names.size(), names);
}

piece take_field_expiries(piece& fields, const flat_reply& times) {
  piece expiries{part::field_expiries, {}};
  word_vector kept;
  for (std::size_t i = 0; i < std::min(times.words.size(), fields.words.size() / 2); ++i) {
    const std::int64_t time = number_in(times.words[i]);
    if (time == -2) continue;
    if (time >= 0) {
      expiries.words.insert(expiries.words.end(), {fields.words[2 * i], times.words[i]});
    }
    kept.push_back(std::move(fields.words[2 * i]));
    kept.push_back(std::move(fields.words[(2 * i) + 1]));
  }
  fields.words = std::move(kept);
  return expiries;
}

}  // namespace slotwise::program::transfer
