// Reading COMMAND INFO, and finding keys as its key specifications say.
#include <slotwise/proto/command_description.hpp>

#include <algorithm>
#include <iterator>

#include <slotwise/proto/text.hpp>

namespace slotwise::proto {
namespace {

// The elements of an entry. Servers before version 7 end it early.
enum info_element : std::uint8_t {
  info_name = 0,
  info_flags = 2,
  info_first_key = 3,
  info_last_key = 4,
  info_key_step = 5,
  info_key_specs = 8,
  info_subcommands = 9,
};

// Small enough that no sum or product of positions overflows.
std::int32_t position_in(resp::view number) {
  return static_cast<std::int32_t>(std::clamp<std::int64_t>(number.integer(), -65536, 65536));
}

std::int32_t position_in(resp::view spec, std::string_view name) {
  const auto number = spec.find(name);
  return number ? position_in(*number) : 0;
}

std::optional<key_rule> read_key_spec(resp::view from) {
  const auto search = from.find("begin_search");
  const auto extent = from.find("find_keys");
  const auto where = search ? search->find("spec") : std::nullopt;
  const auto how_far = extent ? extent->find("spec") : std::nullopt;
  if (!where || !how_far) return std::nullopt;

  key_rule rule;
  const std::string_view keyword = where->find_text("keyword");
  if (keyword.size() > command_description::max_name_bytes) return std::nullopt;
  rule.keyword = keyword;
  rule.start = position_in(*where, keyword.empty() ? "index" : "startfrom");
  rule.step = position_in(*how_far, "keystep");
  rule.last = position_in(*how_far, "lastkey");
  rule.share = position_in(*how_far, "limit");
  rule.first = position_in(*how_far, "firstkey");
  if (extent->find_text("type") == "keynum") rule.count_at = position_in(*how_far, "keynumidx");
  // Either is zero if its half of the specification is of the type `unknown`.
  return rule.start != 0 && rule.step > 0 ? std::optional(rule) : std::nullopt;
}

std::vector<key_rule> read_key_rules(resp::view entry) {
  std::vector<key_rule> rules;
  if (entry.size() > info_key_specs) {
    for (const resp::view spec : entry[info_key_specs]) {
      if (rules.size() == command_description::max_rules) break;
      if (auto rule = read_key_spec(spec)) rules.push_back(std::move(*rule));
    }
  }
  const std::int32_t first = position_in(entry[info_first_key]);
  const std::int32_t last = position_in(entry[info_last_key]);
  if (rules.empty() && first > 0) {
    rules.push_back({.start = first,
                     .step = std::max(position_in(entry[info_key_step]), 1),
                     .last = last < 0 ? last : std::max(last - first, 0)});
  }
  return rules;
}

std::optional<command_description> read_entry(resp::view entry) {
  if (entry.size() <= info_key_step) return std::nullopt;
  const auto flagged = [flags = entry[info_flags]](std::string_view wanted) {
    return std::ranges::any_of(flags, [&](auto each) { return each.text() == wanted; });
  };
  std::string_view name = entry[info_name].text();
  name.remove_prefix(name.find('|') + 1);
  if (name.size() > command_description::max_name_bytes) return std::nullopt;

  command_description found{.name = std::string(name)};
  found.flags = flagged("readonly") && !flagged("write") ? flag::readonly : flag::write;
  if (flagged("blocking")) found.flags |= flag::blocking;
  found.keys_move = flagged("movablekeys");
  found.rules = read_key_rules(entry);
  return found;
}

// Where the rule's run begins, or else a position outside the words.
std::int64_t find_run(const key_rule& rule, std::span<const std::string_view> words) {
  if (rule.keyword.empty()) return rule.start;
  const std::int64_t size = std::ssize(words);
  const std::int64_t direction = rule.start > 0 ? 1 : -1;
  for (auto at = rule.start > 0 ? rule.start : size + rule.start; at > 0 && at < size;
       at += direction) {
    if (equal_ignoring_case(words[at], rule.keyword)) return at + 1;
  }
  return size;
}

void add_run(std::vector<std::string_view>& keys, const key_rule& rule,
             std::span<const std::string_view> words) {
  const std::int64_t size = std::ssize(words);
  const auto inside = [size](std::int64_t at) { return at > 0 && at < size; };
  std::int64_t first = find_run(rule, words);
  std::int64_t last = first + rule.last;
  if (!inside(first)) return;
  if (rule.count_at) {
    if (!inside(first + *rule.count_at)) return;
    const std::int64_t count =
        parse_number<std::uint32_t>(words[first + *rule.count_at]).value_or(0);
    first += rule.first;
    last = first + (count - 1) * rule.step;
  } else if (rule.last < 0) {
    last += (size - first) / std::max(rule.share, 1);
  }
  for (std::int64_t at = first; at <= last && inside(at); at += rule.step)
    keys.push_back(words[at]);
}

}  // namespace

std::optional<command_description> command_description::parse(resp::view entry) {
  auto found = read_entry(entry);
  if (!found || entry.size() <= info_subcommands) return found;
  for (const resp::view each : entry[info_subcommands]) {
    if (found->subcommands.size() == max_subcommands) break;
    if (auto subcommand = read_entry(each)) found->subcommands.push_back(std::move(*subcommand));
  }
  return found;
}

const command_description& command_description::resolve(
    std::span<const std::string_view> words) const noexcept {
  for (const command_description& each : subcommands) {
    if (words.size() > 1 && equal_ignoring_case(words[1], each.name)) return each;
  }
  return *this;
}

std::optional<std::vector<std::string_view>> command_description::keys_of(
    std::span<const std::string_view> words) const {
  if (rules.empty() && keys_move) return std::nullopt;
  std::vector<std::string_view> keys;
  for (const key_rule& rule : rules) add_run(keys, rule, words);
  return keys;
}

}  // namespace slotwise::proto
