// Parses JSON, and finds the place of each value, which the library does not tell.
#include "server/cluster/json_document.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <slotwise/proto/text.hpp>

#include "server/cluster/text_file.hpp"

namespace slotwise::server {
namespace {

using nlohmann::ordered_json;

std::string position_in(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  return fmt::format("line {}, column {}: ", std::ranges::count(before, '\n') + 1,
                     column_after(before.substr(before.rfind('\n') + 1)));
}

std::string field_path(const std::string& object, const std::string& name) {
  return object.empty() ? name : object + '.' + name;
}

std::string element_path(const std::string& array, std::size_t index) {
  return fmt::format("{}[{}]", array, index);
}

/// Where each name and each value starts, in the order in which the parser meets them. No-break
/// spaces between them, which come with text that was copied from a web page, become plain ones.
std::vector<std::size_t> find_tokens(std::string& text) {
  const auto past = [&](std::string_view end, std::size_t from) {
    return std::min(text.find(end, from), text.size()) + end.size();
  };
  std::vector<std::size_t> starts;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = std::string_view(text).substr(at);
    if (rest.starts_with("\u00a0")) {
      text.replace(at, 2, "  ");
    } else if (rest.starts_with("//") || rest.starts_with("/*")) {
      at = past(rest[1] == '/' ? "\n" : "*/", at + 2);
    } else if (std::string_view(" \t\r\n,:]}").find(rest.front()) != std::string_view::npos) {
      ++at;
    } else if (rest.front() == '"') {
      starts.push_back(at++);
      while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
      ++at;
    } else {
      starts.push_back(at++);
      const bool opens = rest.front() == '{' || rest.front() == '[';
      if (!opens) at = text.find_first_of(" \t\r\n,:]}/\xC2", at);
    }
  }
  return starts;
}

/// Follows the parser from token to token.
class path_tracker {
public:
  path_tracker(std::string_view text, std::vector<std::size_t> tokens,
               std::map<std::string, std::size_t, std::less<>>& offsets)
      : text_(text), tokens_(std::move(tokens)), offsets_(offsets) {}

  std::size_t next_offset() const { return next_ < tokens_.size() ? tokens_[next_] : text_.size(); }

  void see(ordered_json::parse_event_t event, const ordered_json& parsed) {
    using enum ordered_json::parse_event_t;
    if (event == object_end || event == array_end) return open_.pop_back();
    if (event == key) {
      const auto& name = parsed.get_ref<const std::string&>();
      // The library would let the later of two equal fields win in silence.
      if (!open_.back().names.insert(name).second) {
        refuse(fmt::format(R"(the field "{}" appears twice in one object: keep one)",
                           proto::printable(name, 64)));
      }
      path_ = field_path(open_.back().path, name);
    } else if (!open_.empty() && open_.back().is_array) {
      path_ = element_path(open_.back().path, open_.back().elements++);
    }
    // For a field, the first offset stays: that of its name.
    offsets_.emplace(path_, next_offset());
    if (event == object_start || event == array_start) {
      if (open_.size() == json_document::max_depth) refuse("this is nested too deeply");
      open_.push_back({.path = path_, .is_array = event == array_start});
    }
    ++next_;
  }

private:
  struct container {
    std::string path;
    bool is_array = false;
    std::size_t elements = 0;
    std::set<std::string> names;
  };

  [[noreturn]] void refuse(const std::string& cause) const {
    throw json_mistake(position_in(text_, next_offset()) + cause);
  }

  std::string_view text_;
  std::vector<std::size_t> tokens_;
  std::map<std::string, std::size_t, std::less<>>& offsets_;
  std::size_t next_ = 0;
  std::vector<container> open_;
  std::string path_;
};

/// Without the library's code and place, and without its quotation: this may be the wrong file.
std::string not_json(const ordered_json::exception& failure) {
  std::string_view cause = failure.what();
  cause = cause.substr(0, cause.find("; last read"));
  const auto dash = cause.find(" - ");
  cause.remove_prefix(dash != std::string_view::npos ? dash + 3 : cause.find("] ") + 2);
  return "this is not JSON: " + proto::printable(cause);
}

}  // namespace

json_document::json_document(std::string_view text) : text_(text) {
  std::string plain(text);
  path_tracker tracker(text, find_tokens(plain), offsets_);
  const auto watch = [&](int /*depth*/, ordered_json::parse_event_t event, ordered_json& parsed) {
    tracker.see(event, parsed);
    return true;
  };
  try {
    root_ = std::make_unique<ordered_json>(
        ordered_json::parse(plain, watch, /*allow_exceptions=*/true, /*ignore_comments=*/true));
  } catch (const ordered_json::parse_error& failure) {
    // The library names the last byte that it read, which is the end of a misplaced token.
    const std::size_t offset = std::min(failure.byte - 1, tracker.next_offset());
    throw json_mistake(position_in(text, offset) + not_json(failure));
  } catch (const ordered_json::exception& failure) {
    throw json_mistake(position_in(text, tracker.next_offset()) + not_json(failure));
  }
}

json_document::~json_document() = default;

std::string json_document::position_of(std::string_view path) const {
  const auto found = offsets_.find(path);
  return found == offsets_.end() ? "" : position_in(text_, found->second);
}

std::string located::place() const {
  return document_->position_of(path_) + (path_.empty() ? "the top level" : path_);
}

void located::refuse(std::string_view cause) const {
  throw json_mistake(fmt::format("{}: {}", place(), cause));
}

void located::allow_only(std::initializer_list<std::string_view> names) const {
  const std::string listed = fmt::format("{}", fmt::join(names, ", "));
  if (!value_->is_object()) refuse("must be an object, {...}, with the fields " + listed);
  for (const auto& item : value_->items()) {
    if (std::ranges::find(names, item.key()) != names.end()) continue;
    throw json_mistake(fmt::format(R"({}{}unknown field "{}": the fields here are {})",
                                   document_->position_of(field_path(path_, item.key())),
                                   path_.empty() ? "" : path_ + ": ",
                                   proto::printable(item.key(), 64), listed));
  }
}

void located::allow_version(std::uint64_t known) const {
  const auto version = find("version");
  if (version && version->number(0, std::numeric_limits<std::uint32_t>::max()) != known) {
    version->refuse(
        fmt::format("this program reads only version {}: upgrade it, or fix the file", known));
  }
}

std::optional<located> located::find(const std::string& name) const {
  const auto found = value_->find(name);
  if (found == value_->end() || found->is_null()) return std::nullopt;
  return located(*document_, *found, field_path(path_, name));
}

located located::required(const std::string& name) const {
  const auto found = find(name);
  if (!found) refuse(fmt::format(R"(the field "{}" is missing)", name));
  return *found;
}

std::vector<located> located::elements() const {
  if (!value_->is_array()) refuse("must be an array, [...]");
  std::vector<located> all;
  for (const ordered_json& element : *value_) {
    all.emplace_back(*document_, element, element_path(path_, all.size()));
  }
  return all;
}

std::string located::text() const {
  if (!value_->is_string()) refuse("must be a string, in double quotes");
  return value_->get<std::string>();
}

std::uint64_t located::number(std::uint64_t least, std::uint64_t most) const {
  std::optional<std::uint64_t> whole;
  if (value_->is_number_unsigned()) whole = value_->get<std::uint64_t>();
  if (value_->is_number_float()) {
    // Plain digits only if it is whole, and small enough to be exact.
    whole = proto::parse_number<std::uint64_t>(fmt::format("{}", value_->get<double>()));
  }
  if (value_->is_string()) whole = proto::parse_number<std::uint64_t>(text());
  if (!whole || *whole < least || *whole > most) {
    refuse(fmt::format("must be a whole number from {} to {}", least, most));
  }
  return *whole;
}

}  // namespace slotwise::server
