// Of the conditions, and of the ways to name an expiry, one may be given. It may be repeated.
#include "server/commands/string_options.hpp"

#include "server/commands/arguments.hpp"

namespace slotwise::commands {
namespace {

std::optional<time_form> time_form_named(std::string_view word) noexcept {
  if (is_keyword(word, "ex")) return in_seconds;
  if (is_keyword(word, "px")) return in_milliseconds;
  if (is_keyword(word, "exat")) return at_second;
  if (is_keyword(word, "pxat")) return at_millisecond;
  return std::nullopt;
}

std::optional<set_condition> condition_named(std::string_view word) noexcept {
  if (is_keyword(word, "nx")) return set_condition::if_absent;
  if (is_keyword(word, "xx")) return set_condition::if_present;
  return std::nullopt;
}

}  // namespace

std::optional<string_options> parse_string_options(data_call& call, std::size_t first,
                                                   options_of command) {
  const bool sets = command != options_of::getex;
  string_options options;
  std::optional<time_form> form;
  std::string_view time;
  bool without_time = false;  // KEEPTTL, or PERSIST.
  for (std::size_t at = first; at < call.words.size(); ++at) {
    const std::string_view word = call.words[at];
    const bool more = at + 1 < call.words.size();
    const bool unconditional = options.condition == set_condition::always;
    if (const auto named = time_form_named(word);
        named && more && !without_time && (!form || form == named)) {
      form = named;
      time = call.words[++at];
    } else if (const auto condition = condition_named(word);
               condition && sets && (unconditional || options.condition == condition)) {
      options.condition = *condition;
    } else if (is_keyword(word, sets ? "keepttl" : "persist") && !form) {
      without_time = true;
    } else if (is_keyword(word, "get") && command == options_of::set) {
      options.get = true;
    } else if (is_keyword(word, "ifeq") && command == options_of::set && more && unconditional) {
      options.condition = set_condition::if_equal;
      options.expected = call.words[++at];
    } else {
      return refuse(call.reply, errors::syntax);
    }
  }

  if (form) {
    options.expires_at = time_argument(call, time, *form, 1);
    if (!options.expires_at) return std::nullopt;
  } else if (sets ? !without_time : without_time) {
    options.expires_at = storage::never;
  }
  return options;
}

}  // namespace slotwise::commands
