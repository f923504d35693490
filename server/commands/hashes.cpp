// The hash commands, but for those of field expiry.
#include <algorithm>
#include <array>
#include <vector>

#include "server/commands/arguments.hpp"
#include "server/commands/collections.hpp"
#include "server/commands/data_command.hpp"
#include "server/commands/increment.hpp"
#include "server/commands/random_picks.hpp"
#include "server/commands/scan_options.hpp"
#include "server/commands/stored_values.hpp"
#include "server/values/hash_value.hpp"

namespace slotwise::commands {
namespace {
namespace hashes {

using values::field_visitor;
using values::hash_field;
using values::hash_value;

void with_hash(data_call& call, const auto& use) {
  with_value<hash_value>(call, call.words[1], use);
}

void reply_with_value(reply_writer& reply, const std::optional<values::blob>& value) {
  value ? reply_with(reply, *value) : reply.null();
}

enum class shape : std::uint8_t { names, values, flat, map, pairs };

// `visit` is called twice, and gives the same fields to its visitor each time.
void reply_with_fields(data_call& call, shape form, const auto& visit,
                       std::optional<std::uint64_t> cursor = std::nullopt) {
  reply_plan plan(call);
  std::size_t count = 0;
  visit([&](const hash_field& field) {
    if (form != shape::values) plan.add(field.name);
    if (form != shape::names) plan.add(field.value);
    ++count;
  });
  if (!plan.check(call)) return;

  if (cursor) start_scan_reply(call.reply, *cursor);
  if (form == shape::pairs && !call.reply.resp3()) form = shape::flat;
  if (form == shape::map) {
    call.reply.map(count);
  } else {
    call.reply.array(form == shape::flat ? 2 * count : count);
  }
  visit([&](const hash_field& field) {
    if (form == shape::pairs) call.reply.array(2);
    if (form != shape::values) reply_with(call.reply, field.name);
    if (form != shape::names) reply_with(call.reply, field.value);
  });
}

template <bool Counts>
void hset(data_call& call) {
  if (!check_pairs(call, 2)) return;
  with_hash(call, [&](hash_value& hash) {
    std::int64_t added = 0;
    for (std::size_t at = 2; at < call.words.size(); at += 2) {
      added += hash.set(call.words[at], call.words[at + 1]);
    }
    Counts ? call.reply.integer(added) : call.reply.ok();
  });
}

void hsetnx(data_call& call) {
  with_hash(call, [&](hash_value& hash) {
    call.reply.integer(!hash.find(call.words[2]) && hash.set(call.words[2], call.words[3]));
  });
}

void hget(data_call& call) {
  with_hash(call,
            [&](hash_value& hash) { reply_with_value(call.reply, hash.find(call.words[2])); });
}

void get_fields(data_call& call, std::span<const std::string_view> names, bool erases) {
  with_hash(call, [&](hash_value& hash) {
    reply_plan plan(call);
    for (const std::string_view name : names) {
      if (const auto value = hash.find(name)) plan.add(*value);
    }
    if (!plan.check(call)) return;
    call.reply.array(names.size());
    for (const std::string_view name : names) {
      reply_with_value(call.reply, hash.find(name));
      if (erases) hash.erase(name);
    }
  });
}

void hmget(data_call& call) { get_fields(call, call.words.subspan(2), false); }

// Valkey does not look at the word FIELDS either.
void hgetdel(data_call& call) {
  const auto count = integer_argument(call.reply, call.words[3]);
  if (!count) return;
  const auto names = call.words.subspan(4);
  if (*count == std::ssize(names)) return get_fields(call, names, true);
  call.reply.error(
      "ERR numfields should be greater than 0 and match the provided number of fields");
}

void hdel(data_call& call) {
  with_hash(call, [&](hash_value& hash) {
    std::int64_t erased = 0;
    for (const std::string_view name : call.words.subspan(2)) erased += hash.erase(name);
    call.reply.integer(erased);
  });
}

void hlen(data_call& call) {
  with_hash(call, [&](hash_value& hash) { call.reply.integer(std::ssize(hash)); });
}

void hexists(data_call& call) {
  with_hash(call,
            [&](hash_value& hash) { call.reply.integer(hash.find(call.words[2]).has_value()); });
}

void hstrlen(data_call& call) {
  with_hash(call, [&](hash_value& hash) {
    const auto value = hash.find(call.words[2]);
    call.reply.integer(value ? std::ssize(*value) : 0);
  });
}

template <shape Form>
void hgetall(data_call& call) {
  with_hash(call, [&](hash_value& hash) {
    reply_with_fields(call, Form, [&](const field_visitor& each) { hash.visit_all(each); });
  });
}

void add_to_field(data_call& call, auto step, auto parse, std::string_view not_a_number) {
  with_hash(call, [&](hash_value& hash) {
    const auto value = hash.find(call.words[2]);
    const auto number = value ? number_in(*value, parse) : 0;
    if (!number) return call.reply.error(not_a_number);
    if (const auto sum = reply_with_sum(call.reply, *number, step)) hash.set(call.words[2], *sum);
  });
}

void hincrby(data_call& call) {
  if (const auto step = integer_argument(call.reply, call.words[3])) {
    add_to_field(call, *step, parse_integer, "ERR hash value is not an integer");
  }
}

void hincrbyfloat(data_call& call) {
  const auto step = parse_float(call.words[3]);
  if (!step) return call.reply.error(errors::not_a_float);
  if (std::isinf(*step)) return call.reply.error("ERR value is NaN or Infinity");
  add_to_field(call, *step, parse_float, "ERR hash value is not a float");
}

void pick_fields(data_call& call, const hash_value& hash, std::int64_t count, shape form) {
  if (!check_pick_count(call.reply, count, hash.size())) return;
  if (count >= std::ssize(hash)) {
    return reply_with_fields(call, form, [&](const field_visitor& each) { hash.visit_all(each); });
  }
  const auto ranks = random_ranks(call.data.seed(), hash.size(), count);
  reply_with_fields(call, form, [&](const field_visitor& each) { hash.visit_ranks(ranks, each); });
}

void hrandfield(data_call& call) {
  if (call.words.size() == 2) {
    return with_hash(call, [&](hash_value& hash) {
      if (hash.size() == 0) return call.reply.null();
      hash.visit_ranks(random_ranks(call.data.seed(), hash.size(), -1),
                       [&](const hash_field& field) { reply_with(call.reply, field.name); });
    });
  }
  const auto picks = parse_picks(call.reply, call.words.subspan(2), "withvalues");
  if (!picks) return;
  with_hash(call, [&](hash_value& hash) {
    pick_fields(call, hash, picks->count, picks->with_values ? shape::pairs : shape::names);
  });
}

void hscan(data_call& call) {
  const auto scan = [&](const hash_value& hash, std::uint64_t cursor, scan_options& options) {
    std::vector<hash_field> found;
    std::string joined;
    const std::uint64_t next = hash.scan(cursor, options.count, [&](const hash_field& field) {
      if (options.pattern.matches(field.name.view(joined))) found.push_back(field);
    });
    if (options.pattern.gave_up()) return call.reply.error(costly_pattern_error);
    reply_with_fields(
        call, options.with_values ? shape::flat : shape::names,
        [&](const field_visitor& each) { std::ranges::for_each(found, each); }, next);
  };
  with_scan<hash_value>(call, scan_of::hash, scan);
}

constexpr auto table = std::to_array<data_command>({
    {"hdel", hdel, true},
    {"hexists", hexists, true},
    {"hget", hget, true},
    {"hgetall", hgetall<shape::map>, true},
    {"hgetdel", hgetdel, true},
    {"hincrby", hincrby, true},
    {"hincrbyfloat", hincrbyfloat, true},
    {"hkeys", hgetall<shape::names>, true},
    {"hlen", hlen, true},
    {"hmget", hmget, true},
    {"hmset", hset<false>, true},
    {"hrandfield", hrandfield, true},
    {"hscan", hscan, true},
    {"hset", hset<true>, true},
    {"hsetnx", hsetnx, true},
    {"hstrlen", hstrlen, true},
    {"hvals", hgetall<shape::values>, true},
});

}  // namespace hashes
}  // namespace

std::span<const data_command> hash_commands() noexcept { return hashes::table; }

}  // namespace slotwise::commands
