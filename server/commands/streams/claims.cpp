// XCLAIM and XAUTOCLAIM, which hand pending entries to another consumer. They first decide on each
// entry, and change the group only once the reply is known to fit.
#include <algorithm>
#include <limits>
#include <map>
#include <vector>

#include "server/commands/arguments.hpp"
#include "server/commands/numbers.hpp"
#include "server/commands/streams/access.hpp"
#include "server/commands/streams/handlers.hpp"

namespace slotwise::commands::streams {
namespace {

// XAUTOCLAIM looks at so many pending entries for each that it may claim.
constexpr std::uint64_t looks_per_claim = 10;

struct claim_terms {
  std::int64_t min_idle_ms = 0;
  storage::unix_ms delivered_at = 0;
  std::int64_t deliveries = -1;  // Negative unless they are set outright.
  bool forced = false;
  bool ids_only = false;
};

class claim {
public:
  claim(data_call& call, stream_value& stream, const stream_group& group, claim_terms terms)
      : call_(call), stream_(stream), group_(group), terms_(terms) {}

  const std::vector<stream_id>& deleted() const noexcept { return deleted_; }
  std::size_t decided() const noexcept { return entries_.size() + deleted_.size(); }

  void consider(stream_id id, std::optional<pending_entry> pending) {
    if (const auto again = claimed_.find(id); again != claimed_.end()) pending = again->second;
    const auto entry = stream_.find(id);
    if (!entry) {
      if (pending) deleted_.push_back(id);
      return;
    }
    const bool is_due =
        pending ? ms_since(pending->delivered_at, call_.data.now()) >= terms_.min_idle_ms
                : terms_.forced;
    if (!is_due) return;
    pending_entry& taken = claimed_[id] = pending.value_or(pending_entry{id});
    taken.delivered_at = terms_.delivered_at;
    if (!terms_.ids_only) ++taken.deliveries;
    if (terms_.deliveries >= 0) taken.deliveries = terms_.deliveries;
    entries_.push_back(*entry);
  }

  // False if the attempt is incomplete, or if it has written the error.
  bool carry_out() {
    reply_plan plan(call_);
    if (!terms_.ids_only) plan_entries(plan, entries_);
    if (!plan.check(call_)) return false;
    const std::uint64_t consumer =
        note_visit(stream_, group_, call_.words[3], call_.data.now(), !claimed_.empty());
    for (auto& [id, pending] : claimed_) {
      pending.consumer = consumer;
      stream_.groups().put(group_, pending);
    }
    for (const stream_id id : deleted_) stream_.groups().erase(group_, id);
    return true;
  }

  void reply_with_claimed() const {
    if (!terms_.ids_only) return reply_with_entries(call_.reply, stream_, entries_);
    call_.reply.array(entries_.size());
    for (const stream_entry& entry : entries_) reply_with_id(call_.reply, entry.id);
  }

private:
  data_call& call_;
  stream_value& stream_;
  const stream_group& group_;
  claim_terms terms_;
  std::map<stream_id, pending_entry> claimed_;
  std::vector<stream_entry> entries_;  // In the order of their claims.
  std::vector<stream_id> deleted_;     // Pending, but no longer in the stream.
};

std::optional<std::int64_t> claim_number(data_call& call, std::string_view word,
                                         const std::string& what) {
  if (const auto number = parse_integer(word)) return number;
  return refuse(call.reply, "ERR Invalid " + what + " argument for " +
                                (is_keyword(call.words[0], "xclaim") ? "XCLAIM" : "XAUTOCLAIM"));
}

struct xclaim_options {
  claim_terms terms;
  std::vector<stream_id> ids;
  stream_id last_delivered;
};

// `words` are an option and its value. False if it has written the error.
bool take_claim_option(data_call& call, std::span<const std::string_view> words,
                       xclaim_options& options) {
  const auto is = [&](std::string_view option) {
    return words.size() > 1 && is_keyword(words[0], option);
  };
  const storage::unix_ms now = call.data.now();
  std::optional<std::int64_t> number;
  if (is("idle")) {
    number = claim_number(call, words[1], "IDLE option");
    options.terms.delivered_at = number >= 0 && number <= now ? now - number.value_or(0) : now;
  } else if (is("time")) {
    number = claim_number(call, words[1], "TIME option");
    options.terms.delivered_at = number >= 0 && number <= now ? number.value_or(0) : now;
  } else if (is("retrycount")) {
    number = claim_number(call, words[1], "RETRYCOUNT option");
    options.terms.deliveries = number.value_or(0);
  } else if (is("lastid")) {
    const auto id = id_argument(call.reply, words[1]);
    options.last_delivered = id.value_or(stream_id{});
    return id.has_value();
  } else {
    call.reply.error("ERR Unrecognized XCLAIM option '" + std::string(quotable(words[0])) + "'");
  }
  return number.has_value();
}

std::optional<xclaim_options> parse_xclaim_options(data_call& call) {
  const auto min_idle_ms = claim_number(call, call.words[4], "min-idle-time");
  if (!min_idle_ms) return std::nullopt;
  xclaim_options options{.terms = {*min_idle_ms, call.data.now()}};
  auto rest = call.words.subspan(5);
  for (; !rest.empty(); rest = rest.subspan(1)) {
    const auto id = parse_id(rest[0]);
    if (!id) break;
    options.ids.push_back(*id);
  }
  for (; !rest.empty(); rest = rest.subspan(1)) {
    if (is_keyword(rest[0], "force")) {
      options.terms.forced = true;
    } else if (is_keyword(rest[0], "justid")) {
      options.terms.ids_only = true;
    } else if (take_claim_option(call, rest, options)) {
      rest = rest.subspan(1);
    } else {
      return std::nullopt;
    }
  }
  return options;
}

struct xautoclaim_options {
  claim_terms terms;
  id_range range;
  std::uint64_t count = 100;
};

std::optional<xautoclaim_options> parse_xautoclaim_options(data_call& call) {
  constexpr std::int64_t max_count = std::numeric_limits<std::int64_t>::max() / 16;
  const auto min_idle_ms = claim_number(call, call.words[4], "min-idle-time");
  if (!min_idle_ms) return std::nullopt;
  const auto range = range_argument(call.reply, call.words[5], "+");
  if (!range) return std::nullopt;
  xautoclaim_options options{{*min_idle_ms, call.data.now()}, *range};
  for (auto rest = call.words.subspan(6); !rest.empty(); rest = rest.subspan(1)) {
    if (is_keyword(rest[0], "justid")) {
      options.terms.ids_only = true;
    } else if (rest.size() > 1 && is_keyword(rest[0], "count")) {
      rest = rest.subspan(1);
      const std::int64_t count = parse_integer(rest[0]).value_or(0);
      if (count < 1 || count > max_count) return refuse(call.reply, errors::count_below_one);
      options.count = count;
    } else {
      return refuse(call.reply, errors::syntax);
    }
  }
  return options;
}

}  // namespace

void xclaim(data_call& call) {
  with_group(call, [&](stream_value& stream, stream_group& group) {
    const auto options = parse_xclaim_options(call);
    if (!options) return;
    claim taking(call, stream, group, options->terms);
    for (const stream_id id : options->ids) {
      taking.consider(id, stream.groups().find_pending(group, id));
    }
    if (!taking.carry_out()) return;
    if (options->last_delivered > group.last_delivered) {
      group.last_delivered = options->last_delivered;
      stream.groups().put(group);
    }
    taking.reply_with_claimed();
  });
}

void xautoclaim(data_call& call) {
  const auto options = parse_xautoclaim_options(call);
  if (!options) return;
  with_group(call, [&](stream_value& stream, const stream_group& group) {
    const std::uint64_t looks = options->count * looks_per_claim;
    const auto pending = stream.groups().pending(group, options->range, looks + 1);
    claim taking(call, stream, group, options->terms);
    std::size_t next = 0;
    for (; next < pending.size() && next < looks && taking.decided() < options->count; ++next) {
      taking.consider(pending[next].id, pending[next]);
    }
    if (!taking.carry_out()) return;
    call.reply.array(3);
    reply_with_id(call.reply, next < pending.size() ? pending[next].id : stream_id{});
    taking.reply_with_claimed();
    call.reply.array(taking.deleted().size());
    for (const stream_id id : taking.deleted()) reply_with_id(call.reply, id);
  });
}

}  // namespace slotwise::commands::streams
