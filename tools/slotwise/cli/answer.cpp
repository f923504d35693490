// What a command came to, and how that is printed.
#include "cli/answer.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <slotwise/proto/text.hpp>

#include "json_output.hpp"
#include "terminal.hpp"

namespace slotwise::program::cli {
namespace {

using merge = split_answer::merge;

std::int64_t sum_of(const split_answer& split) {
  std::int64_t sum = 0;
  for (const auto& key : split.keys) sum += key->integer();
  return sum;
}

/// One error for all the keys, unless every one succeeded.
std::optional<error> failure_of(const split_answer& split) {
  const auto failed = [](const result<reply>& key) { return !key; };
  const auto first = std::ranges::find_if(split.keys, failed);
  if (first == split.keys.end()) return std::nullopt;

  const error& cause = first->error();
  const bool all_alike = std::ranges::all_of(split.keys, [&](const result<reply>& key) {
    return !key && key.error().delivery() == cause.delivery();
  });
  return error(
      cause.kind(),
      fmt::format("{} of {} keys failed, the first with: {}",
                  std::ranges::count_if(split.keys, failed), split.keys.size(), cause.message()),
      {}, all_alike ? cause.delivery() : delivery::unknown);
}

/// Whether a JSON object can hold the map, and would not be mistaken for bytes or an error.
bool fits_object(const std::vector<reply>& map) {
  std::set<std::string_view> keys;
  for (std::size_t i = 0; i < map.size(); i += 2) {
    const bool is_text =
        map[i].kind() == reply::type::string || map[i].kind() == reply::type::status;
    if (!is_text || !is_utf8(map[i].text()) || !keys.insert(map[i].text()).second) return false;
  }
  return keys.size() != 1 || !(keys.contains("base64") || keys.contains("error"));
}

// These recurse as deep as a reply nests, which the parser limits.
json as_json(const reply& value);

json aggregate_as_json(const reply& value) {
  const auto& elements = value.elements();
  if (value.kind() == reply::type::map && fits_object(elements)) {
    // Appending to the vector behind the object avoids a linear search for each key.
    json::object_t object;
    object.reserve(elements.size() / 2);
    for (std::size_t i = 0; i < elements.size(); i += 2) {
      object.emplace_back(elements[i].text(), as_json(elements[i + 1]));
    }
    return object;
  }
  json array = json::array();
  for (const reply& element : elements) array.push_back(as_json(element));
  return array;
}

json as_json(const reply& value) {
  switch (value.kind()) {
    case reply::type::null: return nullptr;
    case reply::type::integer: return value.integer();
    case reply::type::boolean: return value.integer() != 0;
    case reply::type::status:
    case reply::type::string:
    case reply::type::big_number: return json_bytes(value.text());
    case reply::type::real: {
      const auto number = proto::parse_number<double>(value.text());
      return number && std::isfinite(*number) ? json(*number) : json_bytes(value.text());
    }
    case reply::type::error:
      return json_error(error(errc::server_error, value.text(), {}, delivery::rejected));
    default: return aggregate_as_json(value);
  }
}

/// Numbers the entries, and indents the further lines of each.
std::string numbered(const std::vector<std::string>& entries, char mark) {
  const std::size_t digits = std::to_string(entries.size()).size();
  std::string text;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    text += fmt::format("{}{:>{}}{} ", i > 0 ? "\n" : "", i + 1, digits, mark);
    for (const char c : entries[i]) {
      text += c;
      if (c == '\n') text.append(digits + 2, ' ');
    }
  }
  return text;
}

std::string as_text(const reply& value);

std::string aggregate_as_text(const reply& value) {
  if (value.elements().empty()) return "(empty)";
  const bool is_map = value.kind() == reply::type::map;
  std::vector<std::string> entries;
  for (std::size_t i = 0; i < value.elements().size(); ++i) {
    const std::string text = as_text(value.elements()[i]);
    if (is_map && i % 2 == 1) {
      entries.back() += (text.find('\n') == std::string::npos ? " => " : " =>\n") + text;
    } else {
      entries.push_back(text);
    }
  }
  return numbered(entries, is_map ? '#' : ')');
}

std::string as_text(const reply& value) {
  switch (value.kind()) {
    case reply::type::null: return "(nil)";
    case reply::type::integer: return fmt::format("(integer) {}", value.integer());
    case reply::type::boolean: return value.integer() != 0 ? "(true)" : "(false)";
    case reply::type::status: return escaped(value.text());
    case reply::type::string: return in_quotes(value.text());
    case reply::type::big_number: return "(big number) " + escaped(value.text());
    case reply::type::real: return "(double) " + escaped(value.text());
    case reply::type::error: return "(error) " + escaped(value.text());
    default: return aggregate_as_text(value);
  }
}

std::string as_text(const result<reply>& outcome) {
  if (outcome) return as_text(*outcome);
  const error& failure = outcome.error();
  const bool in_doubt = failure.delivery() == delivery::unknown;
  return "(error) " + escaped(failure.message()) + (in_doubt ? " (it may have run)" : "");
}

std::string whole_text(const result<reply>& outcome) {
  // A string that is the whole reply keeps its lines and needs no quotes, as befits INFO.
  const bool is_string = outcome && outcome->kind() == reply::type::string;
  return is_string ? escaped_lines(outcome->text()) : as_text(outcome);
}

std::string whole_text(const split_answer& split) {
  if (split.how != merge::values && !failure_of(split)) {
    return split.how == merge::sum ? fmt::format("(integer) {}", sum_of(split)) : "OK";
  }
  std::vector<std::string> entries;
  entries.reserve(split.keys.size());
  for (const auto& key : split.keys) entries.push_back(as_text(key));
  return numbered(entries, ')');
}

json whole_json(const result<reply>& outcome) {
  return outcome ? json{{"value", as_json(*outcome)}} : json_error(outcome.error());
}

json whole_json(const split_answer& split) {
  json each = json::array();
  for (const auto& key : split.keys) each.push_back(key ? as_json(*key) : json_error(key.error()));
  if (split.how == merge::values) return {{"value", std::move(each)}};

  if (const auto failure = failure_of(split)) {
    json line = json_error(*failure);
    line["error"]["results"] = std::move(each);
    return line;
  }
  return {{"value", split.how == merge::sum ? json(sum_of(split)) : json("OK")}};
}

}  // namespace

bool succeeded(const answer& outcome) {
  if (const auto* split = std::get_if<split_answer>(&outcome)) return !failure_of(*split);
  return std::get<result<reply>>(outcome).has_value();
}

void print_as_text(const answer& outcome) {
  print_line(std::visit([](const auto& held) { return whole_text(held); }, outcome));
}

void print_as_json(const answer& outcome) {
  print_json(std::visit([](const auto& held) { return whole_json(held); }, outcome));
}

}  // namespace slotwise::program::cli
