// The commands that add, remove and list a stream's entries.
#include <algorithm>

#include "server/commands/arguments.hpp"
#include "server/commands/streams/access.hpp"
#include "server/commands/streams/handlers.hpp"

namespace slotwise::commands::streams {
namespace {

constexpr std::uint64_t default_trim_limit = 100 * stream_value::max_batch_entries;

struct trim_rule {
  std::optional<std::uint64_t> max_length;
  std::optional<stream_id> min_id;
  bool approximate = false;
  std::optional<std::int64_t> limit;

  bool trims() const noexcept { return max_length || min_id; }
};

// The parts of an id that XADD is not to choose.
struct wanted_id {
  std::optional<std::uint64_t> ms;
  std::optional<std::uint64_t> sequence;
};

// Of XADD and XTRIM.
struct add_options {
  trim_rule trim;
  bool makes_stream = true;
  wanted_id id;
  std::span<const std::string_view> texts;
};

std::optional<std::int64_t> amount_argument(reply_writer& reply, std::string_view word,
                                            const std::string& option) {
  const auto amount = integer_argument(reply, word);
  if (!amount || *amount >= 0) return amount;
  return refuse(reply, "ERR The " + option + " argument must be >= 0.");
}

// `words` start with MAXLEN or MINID. Gives how many of them it took.
std::optional<std::size_t> take_threshold(reply_writer& reply,
                                          std::span<const std::string_view> words,
                                          trim_rule& rule) {
  if (rule.trims()) {
    return refuse(reply,
                  "ERR syntax error, MAXLEN and MINID options at the same time are not compatible");
  }
  const bool has_sign = words.size() > 2 && (words[1] == "~" || words[1] == "=");
  rule.approximate = has_sign && words[1] == "~";
  const std::size_t at = has_sign ? 2 : 1;
  if (is_keyword(words[0], "maxlen")) {
    rule.max_length = amount_argument(reply, words[at], "MAXLEN");
  } else {
    rule.min_id = id_argument(reply, words[at]);
  }
  return rule.trims() ? std::optional(at + 1) : std::nullopt;
}

std::optional<wanted_id> wanted_id_argument(reply_writer& reply, std::string_view word) {
  if (word == "*") return wanted_id{};
  const bool ms_only = word.ends_with("-*") && word.find('-') == word.size() - 2;
  const auto id = id_argument(reply, ms_only ? word.substr(0, word.size() - 2) : word);
  if (!id) return std::nullopt;
  return wanted_id{id->ms, ms_only ? std::nullopt : std::optional(id->sequence)};
}

std::string_view flaw_in(const trim_rule& rule, bool adds) noexcept {
  if (rule.limit > 0 && !rule.trims()) {
    return "ERR syntax error, LIMIT cannot be used without specifying a trimming strategy";
  }
  if (!adds && !rule.trims()) {
    return "ERR syntax error, XTRIM must be called with a trimming strategy";
  }
  if (rule.limit && !rule.approximate) {
    return "ERR syntax error, LIMIT cannot be used without the special ~ option";
  }
  return {};
}

std::optional<add_options> parse_add_options(data_call& call, bool adds) {
  add_options options;
  for (auto rest = call.words.subspan(2); !rest.empty();) {
    std::optional<std::size_t> taken = 1;
    if (rest.size() > 1 && (is_keyword(rest[0], "maxlen") || is_keyword(rest[0], "minid"))) {
      taken = take_threshold(call.reply, rest, options.trim);
      if (!taken) return std::nullopt;
    } else if (rest.size() > 1 && is_keyword(rest[0], "limit")) {
      options.trim.limit = amount_argument(call.reply, rest[1], "LIMIT");
      if (!options.trim.limit) return std::nullopt;
      taken = 2;
    } else if (!adds) {
      return refuse(call.reply, errors::syntax);
    } else if (is_keyword(rest[0], "nomkstream")) {
      options.makes_stream = false;
    } else {
      const auto id = wanted_id_argument(call.reply, rest[0]);
      if (!id) return std::nullopt;
      options.id = *id;
      options.texts = rest.subspan(1);
      break;
    }
    rest = rest.subspan(*taken);
  }
  const std::string_view flaw = flaw_in(options.trim, adds);
  if (!flaw.empty()) return refuse(call.reply, flaw);
  return options;
}

// Gives the number of entries that it removed.
std::uint64_t trim_by(stream_value& stream, const trim_rule& rule) {
  std::uint64_t count = 0;
  if (rule.max_length) count = stream.size() - std::min(stream.size(), *rule.max_length);
  if (rule.min_id) count = stream.count_below(*rule.min_id);
  if (rule.approximate) {
    const std::uint64_t limit = rule.limit ? count_or_all(*rule.limit) : default_trim_limit;
    count = stream.in_whole_batches(std::min(count, limit));
  }
  stream.trim(count);
  return count;
}

// `last` is not the highest id. The result need not be above it.
stream_id choose_id(wanted_id wanted, stream_id last, storage::unix_ms now) noexcept {
  if (!wanted.ms) {
    return std::max(stream_id{static_cast<std::uint64_t>(now), 0}, last.next().value_or(last));
  }
  return {*wanted.ms, wanted.sequence.value_or(*wanted.ms == last.ms ? last.sequence + 1 : 0)};
}

void list_range(data_call& call, bool reversed) {
  const auto range =
      range_argument(call.reply, call.words[reversed ? 3 : 2], call.words[reversed ? 2 : 3]);
  if (!range) return;
  std::uint64_t count = values::all_entries;
  for (auto rest = call.words.subspan(4); !rest.empty(); rest = rest.subspan(2)) {
    if (rest.size() < 2 || !is_keyword(rest[0], "count")) return call.reply.error(errors::syntax);
    const auto number = integer_argument(call.reply, rest[1]);
    if (!number) return;
    count = std::max<std::int64_t>(*number, 0);
  }
  with_stream(call, call.words[1], [&](const stream_value& stream) {
    if (stream.exists() && count == 0) return call.reply.null_array();
    const auto entries = reversed ? stream.last(*range, count) : stream.first(*range, count);
    reply_plan plan(call);
    plan_entries(plan, entries);
    if (plan.check(call)) reply_with_entries(call.reply, stream, entries);
  });
}

struct setid_options {
  stream_id last_id;
  stream_id max_deleted_id;
  std::optional<std::uint64_t> entries_added;
};

std::optional<setid_options> parse_setid_options(data_call& call) {
  const auto id = id_argument(call.reply, call.words[2]);
  if (!id) return std::nullopt;
  setid_options options{.last_id = *id};
  for (auto rest = call.words.subspan(3); !rest.empty(); rest = rest.subspan(2)) {
    if (rest.size() > 1 && is_keyword(rest[0], "entriesadded")) {
      const auto added = integer_argument(call.reply, rest[1]);
      if (!added) return std::nullopt;
      if (*added < 0) return refuse(call.reply, "ERR entries_added must be positive");
      options.entries_added = *added;
    } else if (rest.size() > 1 && is_keyword(rest[0], "maxdeletedid")) {
      const auto deleted = id_argument(call.reply, rest[1]);
      if (!deleted) return std::nullopt;
      if (*id < *deleted) {
        return refuse(
            call.reply,
            "ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id");
      }
      options.max_deleted_id = *deleted;
    } else {
      return refuse(call.reply, errors::syntax);
    }
  }
  return options;
}

std::string_view conflict_between(const setid_options& options, const stream_value& stream) {
  if (!stream.exists()) return errors::no_such_key;
  if (options.last_id < stream.history().max_deleted_id) {
    return "ERR The ID specified in XSETID is smaller than current max_deleted_entry_id";
  }
  if (!stream.first(id_range::above(options.last_id), 1).empty()) {
    return "ERR The ID specified in XSETID is smaller than the target stream top item";
  }
  if (options.entries_added && *options.entries_added < stream.size()) {
    return "ERR The entries_added specified in XSETID is smaller than the target stream length";
  }
  return {};
}

}  // namespace

void xadd(data_call& call) {
  const auto options = parse_add_options(call, true);
  if (!options) return;
  if (options->texts.empty() || options->texts.size() % 2 != 0) {
    return call.reply.error(word_count_error(call.words));
  }
  if (options->id.ms == 0U && options->id.sequence == 0U) {
    return call.reply.error("ERR The ID specified in XADD must be greater than 0-0");
  }
  with_stream(call, call.words[1], [&](stream_value& stream) {
    if (!stream.exists() && !options->makes_stream) return call.reply.null();
    const stream_id last = stream.history().last_id;
    if (last == stream_id::highest()) {
      return call.reply.error(
          "ERR The stream has exhausted the last possible ID, unable to add more items");
    }
    const stream_id id = choose_id(options->id, last, call.data.now());
    if (id <= last) {
      return call.reply.error(
          "ERR The ID specified in XADD is equal or smaller than the target stream top item");
    }
    if (!stream_value::fits(options->texts)) {
      return call.reply.error("ERR Elements are too large to be stored");
    }
    stream.append(id, options->texts);
    trim_by(stream, options->trim);
    reply_with_id(call.reply, id);
  });
}

void xtrim(data_call& call) {
  const auto options = parse_add_options(call, false);
  if (!options) return;
  with_stream(call, call.words[1],
              [&](stream_value& stream) { call.reply.natural(trim_by(stream, options->trim)); });
}

void xdel(data_call& call) {
  with_stream(call, call.words[1], [&](stream_value& stream) {
    if (!stream.exists()) return call.reply.integer(0);
    const auto ids = id_arguments(call.reply, call.words.subspan(2));
    if (!ids) return;
    std::int64_t erased = 0;
    for (const stream_id id : *ids) erased += stream.erase(id);
    call.reply.integer(erased);
  });
}

void xlen(data_call& call) {
  with_stream(call, call.words[1],
              [&](const stream_value& stream) { call.reply.integer(std::ssize(stream)); });
}

void xrange(data_call& call) { list_range(call, false); }

void xrevrange(data_call& call) { list_range(call, true); }

void xsetid(data_call& call) {
  const auto options = parse_setid_options(call);
  if (!options) return;
  with_stream(call, call.words[1], [&](stream_value& stream) {
    const std::string_view conflict = conflict_between(*options, stream);
    if (!conflict.empty()) return call.reply.error(conflict);
    values::stream_history history = stream.history();
    history.last_id = options->last_id;
    history.entries_added = options->entries_added.value_or(history.entries_added);
    if (options->max_deleted_id != stream_id{}) history.max_deleted_id = options->max_deleted_id;
    stream.set_history(history);
    call.reply.ok();
  });
}

}  // namespace slotwise::commands::streams
