// The string commands.
#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "server/commands/arguments.hpp"
#include "server/commands/data_command.hpp"
#include "server/commands/increment.hpp"
#include "server/commands/lcs.hpp"
#include "server/commands/stored_strings.hpp"
#include "server/commands/stored_values.hpp"
#include "server/commands/string_options.hpp"
#include "server/values/string_value.hpp"

namespace slotwise::commands {
namespace {
namespace strings {

using values::string_value;

void reply_with_string(reply_writer& reply, const string_value& value) {
  value.exists() ? reply_with(reply, value) : reply.null();
}

// Replies as GET does, and says whether there is a string.
bool get_string(data_call& call) {
  const auto value = read_string(call);
  if (value) reply_with_string(call.reply, *value);
  return value && value->exists();
}

bool equals(const string_value& value, std::string_view expected) {
  std::string joined;
  return value.exists() && value.size() == expected.size() && value.view(joined) == expected;
}

bool presence_allows(data_call& call, std::string_view key, set_condition condition) {
  if (condition != set_condition::if_absent && condition != set_condition::if_present) return true;
  return call.data.find(key).has_value() == (condition == set_condition::if_present);
}

void assign(data_call& call, std::string_view key, std::string_view value,
            std::optional<storage::unix_ms> expires_at) {
  if (!expires_at) {
    expires_at = call.data.find(key).value_or(storage::key_info{}).expires_at;
  } else if (has_passed(call.data, *expires_at)) {
    call.data.erase(key);
    return;
  }
  values::put_string(call.data, key, value, *expires_at);
}

// Of all `pairs` of key and value, or of none.
bool assign_pairs(data_call& call, std::span<const std::string_view> pairs,
                  const string_options& options) {
  for (std::size_t at = 0; at < pairs.size(); at += 2) {
    if (!presence_allows(call, pairs[at], options.condition)) return false;
  }
  for (std::size_t at = 0; at < pairs.size(); at += 2) {
    assign(call, pairs[at], pairs[at + 1], options.expires_at);
  }
  return true;
}

void get(data_call& call) { get_string(call); }

void getdel(data_call& call) {
  if (get_string(call)) call.data.erase(call.words[1]);
}

void getex(data_call& call) {
  const auto options = parse_string_options(call, 2, options_of::getex);
  if (options && get_string(call) && options->expires_at) {
    change_expiry(call.data, call.words[1], *options->expires_at);
  }
}

void mget(data_call& call) {
  std::vector<string_value> found;
  found.reserve(call.words.size() - 1);
  reply_plan plan(call);
  for (const std::string_view key : call.words.subspan(1)) {
    auto stored = call.data.read(key);
    if (stored && stored->info.type != storage::value_type::string) stored.reset();
    plan.add(found.emplace_back(call.data, stored));
  }
  if (!plan.check(call)) return;
  call.reply.array(found.size());
  for (const string_value& value : found) reply_with_string(call.reply, value);
}

void set_with(data_call& call, const string_options& options) {
  const bool compares = options.condition == set_condition::if_equal;
  bool allowed = true;
  if (options.get || compares) {
    const auto old = read_string(call);
    if (!old) return;
    if (options.get) reply_with_string(call.reply, *old);
    allowed = !compares || equals(*old, options.expected);
  }
  allowed = allowed && assign_pairs(call, call.words.subspan(1, 2), options);
  if (!options.get) allowed ? call.reply.ok() : call.reply.null();
}

void set(data_call& call) {
  if (const auto options = parse_string_options(call, 3, options_of::set)) set_with(call, *options);
}

void getset(data_call& call) { set_with(call, {.get = true, .expires_at = storage::never}); }

template <time_form Form>
void setex(data_call& call) {
  const auto time = time_argument(call, call.words[2], Form, 1);
  if (!time) return;
  assign(call, call.words[1], call.words[3], time);
  call.reply.ok();
}

void mset(data_call& call) {
  if (!check_pairs(call, 1)) return;
  assign_pairs(call, call.words.subspan(1), {.expires_at = storage::never});
  call.reply.ok();
}

void msetnx(data_call& call) {
  if (!check_pairs(call, 1)) return;
  const string_options options{.condition = set_condition::if_absent, .expires_at = storage::never};
  call.reply.integer(assign_pairs(call, call.words.subspan(1), options));
}

void msetex(data_call& call) {
  const std::int64_t keys = parse_integer(call.words[1]).value_or(0);
  if (keys < 1 || keys > std::numeric_limits<std::int32_t>::max()) {
    return call.reply.error("ERR invalid numkeys value or out of range");
  }
  const std::size_t words = 2 * static_cast<std::size_t>(keys);
  if (2 + words > call.words.size()) return call.reply.error(errors::syntax);
  if (const auto options = parse_string_options(call, 2 + words, options_of::msetex)) {
    call.reply.integer(assign_pairs(call, call.words.subspan(2, words), *options));
  }
}

void delifeq(data_call& call) {
  if (const auto value = read_string(call)) {
    call.reply.integer(equals(*value, call.words[2]) && call.data.erase(call.words[1]));
  }
}

void strlen(data_call& call) {
  if (const auto value = read_string(call)) call.reply.integer(std::ssize(*value));
}

void getrange(data_call& call) {
  const auto start = integer_argument(call.reply, call.words[2]);
  const auto end = start ? integer_argument(call.reply, call.words[3]) : std::nullopt;
  const auto value = end ? read_string(call) : std::nullopt;
  if (!value) return;
  const auto [first, count] = places_between(*start, *end, value->size());
  if (count == 0 || (*start < 0 && *start > *end)) return call.reply.string("");
  reply_with(call.reply, value->part(first, count));
}

void write_at(data_call& call, const string_value& value, std::size_t offset,
              std::string_view bytes) {
  if (offset + bytes.size() > values::max_text_bytes) {
    return call.reply.error("ERR string exceeds maximum allowed size (proto-max-bulk-len)");
  }
  value.put_with(call.words[1], offset, bytes);
  call.reply.natural(std::max(value.size(), offset + bytes.size()));
}

void setrange(data_call& call) {
  const auto offset = integer_argument(call.reply, call.words[2]);
  if (!offset) return;
  if (*offset < 0) return call.reply.error("ERR offset is out of range");
  if (call.words[3].empty()) return strlen(call);
  const auto value = read_string(call);
  if (value && !call.data.incomplete()) write_at(call, *value, *offset, call.words[3]);
}

void append(data_call& call) {
  const auto value = read_string(call);
  if (value && !call.data.incomplete()) write_at(call, *value, value->size(), call.words[2]);
}

void add_integer(data_call& call, std::int64_t step) {
  const auto value = read_string(call);
  if (!value) return;
  const auto number = value->exists() ? number_in(*value, parse_integer) : 0;
  if (!number) return call.reply.error(errors::not_an_integer);
  if (const auto sum = reply_with_sum(call.reply, *number, step)) {
    values::put_string(call.data, call.words[1], *sum, value->expires_at());
  }
}

void incr(data_call& call) { add_integer(call, 1); }
void decr(data_call& call) { add_integer(call, -1); }

void incrby(data_call& call) {
  if (const auto step = integer_argument(call.reply, call.words[2])) add_integer(call, *step);
}

void decrby(data_call& call) {
  const auto step = integer_argument(call.reply, call.words[2]);
  if (step == std::numeric_limits<std::int64_t>::min()) {
    return call.reply.error("ERR decrement would overflow");
  }
  if (step) add_integer(call, -*step);
}

void incrbyfloat(data_call& call) {
  const auto value = read_string(call);
  if (!value) return;
  const auto number = value->exists() ? number_in(*value, parse_float) : 0;
  const auto step = parse_float(call.words[2]);
  if (!number || !step) return call.reply.error(errors::not_a_float);
  if (const auto sum = reply_with_sum(call.reply, *number, *step)) {
    values::put_string(call.data, call.words[1], *sum, value->expires_at());
  }
}

constexpr auto table = std::to_array<data_command>({
    {"append", append, true},
    {"decr", decr, true},
    {"decrby", decrby, true},
    {"delifeq", delifeq, true},
    {"get", get, true},
    {"getdel", getdel, true},
    {"getex", getex, true},
    {"getrange", getrange, true},
    {"getset", getset, true},
    {"incr", incr, true},
    {"incrby", incrby, true},
    {"incrbyfloat", incrbyfloat, true},
    {"lcs", longest_common_subsequence, true},
    {"mget", mget, true},
    {"mset", mset, false},
    {"msetex", msetex, false},
    {"msetnx", msetnx, false},
    {"psetex", setex<in_milliseconds>, false},
    {"set", set, false},
    {"setex", setex<in_seconds>, false},
    {"setnx", msetnx, false},
    {"setrange", setrange, true},
    {"strlen", strlen, true},
    {"substr", getrange, true},
});

}  // namespace strings
}  // namespace

std::span<const data_command> string_commands() noexcept { return strings::table; }

}  // namespace slotwise::commands
