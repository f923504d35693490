// A list of elements is gathered before it is used, so that all its pages are asked for at once.
#include "server/commands/scored_members.hpp"

#include <cmath>
#include <string>

#include "server/commands/collections.hpp"
#include "server/commands/scores.hpp"

namespace slotwise::commands {
namespace {

bool allows_score(const add_options& options, std::optional<double> old, double score) noexcept {
  if (!old) return !options.only_old;
  return !options.only_new && (!options.only_greater || score > *old) &&
         (!options.only_less || score < *old);
}

void increment_score(data_call& call, values::sorted_set_value& set, const add_options& options,
                     const new_score& step) {
  const auto old = set.score_of(step.member);
  const double sum = old ? *old + step.score : step.score;
  if (std::isnan(sum) && !options.only_new) {
    return call.reply.error("ERR resulting score is not a number (NaN)");
  }
  if (!allows_score(options, old, sum)) return call.reply.null();
  if (old != sum) set.set(step.member, sum);
  reply_with_score(call.reply, sum);
}

}  // namespace

bool prepare_members(data_call& call, std::span<const values::scored_member> elements) {
  reply_plan plan(call);
  for (const values::scored_member& element : elements) plan.add(element.member);
  return plan.check(call);
}

void write_members(reply_writer& reply, std::span<const values::scored_member> elements,
                   score_form form) {
  if (form == score_form::usual) form = reply.resp3() ? score_form::paired : score_form::flat;
  const bool in_turn = form == score_form::flat || form == score_form::text;
  reply.array(in_turn ? 2 * elements.size() : elements.size());
  for (const auto& [member, score] : elements) {
    if (form == score_form::paired) reply.array(2);
    reply_with(reply, member);
    if (form == score_form::none) continue;
    form == score_form::text ? reply.string(format_score(score)) : reply_with_score(reply, score);
  }
}

void store_members(data_call& call, std::string_view key,
                   std::span<const values::scored_member> elements) {
  for (const values::scored_member& element : elements) element.member.load();
  if (call.data.incomplete()) return;
  values::sorted_set_value set(call.data, std::nullopt);
  std::string joined;
  for (const auto& [member, score] : elements) set.set(member.view(joined), score);
  if (elements.empty()) call.data.erase(key);
  set.save(key);
  call.reply.integer(std::ssize(elements));
}

void add_scores(data_call& call, const add_options& options, std::span<const new_score> scores) {
  with_value<values::sorted_set_value>(call, call.words[1], [&](values::sorted_set_value& set) {
    if (options.increments) return increment_score(call, set, options, scores.front());
    std::int64_t counted = 0;
    for (const auto& [member, score] : scores) {
      const auto old = set.score_of(member);
      if (old == score || !allows_score(options, old, score)) continue;
      set.set(member, score);
      if (!old || options.counts_changes) ++counted;
    }
    call.reply.integer(counted);
  });
}

}  // namespace slotwise::commands
