// Writing the commands on sorted sets.
#include <slotwise/cmd/sorted_sets.hpp>

#include "api/cmd/draft.hpp"

namespace slotwise {
namespace {

std::string_view keyword_of(score_end end) { return end == score_end::lowest ? "MIN" : "MAX"; }

}  // namespace

namespace cmd {

using detail::draft_of;

command<bool> zadd(text_view key, const word& member, double score, const zadd_options& options) {
  return draft_of<"ZADD">(key, options, score, member);
}

command<std::int64_t> zadd(text_view key, const scored_list& members, const zadd_options& options) {
  auto built = draft_of<"ZADD">(key, options);
  members.for_each([&](const auto& next) { built.add(next.second, next.first); });
  return built;
}

command<double> zincr_by(text_view key, const word& member, double amount) {
  return draft_of<"ZINCRBY">(key, amount, member);
}

command<std::optional<double>> zincr_by(text_view key, const word& member, double amount,
                                        const zadd_options& options) {
  return draft_of<"ZADD">(key, options, "INCR", amount, member);
}

command<std::int64_t> zrem(text_view key, const word_list& members) {
  return draft_of<"ZREM">(key, members);
}

command<std::int64_t> zrem_range(text_view key, const member_range& range) {
  using enum detail::range_measure;
  const auto by = detail::access::measure_of(range);
  if (by == rank) return draft_of<"ZREMRANGEBYRANK">(key, range);
  if (by == score) return draft_of<"ZREMRANGEBYSCORE">(key, range);
  return draft_of<"ZREMRANGEBYLEX">(key, range);
}

command<std::int64_t> zcard(text_view key) { return draft_of<"ZCARD">(key); }

command<std::int64_t> zcount(text_view key, const by_score& range) {
  return draft_of<"ZCOUNT">(key, range);
}

command<std::int64_t> zcount(text_view key, const by_lex& range) {
  return draft_of<"ZLEXCOUNT">(key, range);
}

command<std::optional<double>> zscore(text_view key, const word& member) {
  return draft_of<"ZSCORE">(key, member);
}

command<std::vector<std::optional<double>>> zmscore(text_view key, const word_list& members) {
  return draft_of<"ZMSCORE">(key, members);
}

command<std::optional<std::int64_t>> zrank(text_view key, const word& member) {
  return draft_of<"ZRANK">(key, member);
}

command<std::optional<std::int64_t>> zrev_rank(text_view key, const word& member) {
  return draft_of<"ZREVRANK">(key, member);
}

command<std::optional<std::pair<std::int64_t, double>>> zrank_with_score(text_view key,
                                                                         const word& member) {
  return draft_of<"ZRANK">(key, member, "WITHSCORE");
}

command<std::optional<std::pair<std::int64_t, double>>> zrev_rank_with_score(text_view key,
                                                                             const word& member) {
  return draft_of<"ZREVRANK">(key, member, "WITHSCORE");
}

command<std::vector<std::string>> zrange(text_view key, const member_range& range,
                                         const zrange_options& options) {
  return draft_of<"ZRANGE">(key).add_for(options, range);
}

command<std::vector<scored_member>> zrange_with_scores(text_view key, const member_range& range,
                                                       const zrange_options& options) {
  return draft_of<"ZRANGE">(key).add_for(options, range).add("WITHSCORES");
}

command<std::int64_t> zrange_store(text_view destination, text_view key, const member_range& range,
                                   const zrange_options& options) {
  return draft_of<"ZRANGESTORE">(destination, key).add_for(options, range);
}

command<std::optional<std::string>> zrand_member(text_view key) {
  return draft_of<"ZRANDMEMBER">(key);
}

command<std::vector<std::string>> zrand_member(text_view key, std::int64_t count) {
  return draft_of<"ZRANDMEMBER">(key, count);
}

command<std::vector<scored_member>> zrand_member_with_scores(text_view key, std::int64_t count) {
  return draft_of<"ZRANDMEMBER">(key, count, "WITHSCORES");
}

command<std::vector<scored_member>> zpop_min(text_view key, std::int64_t count) {
  return draft_of<"ZPOPMIN">(key, count);
}

command<std::vector<scored_member>> zpop_max(text_view key, std::int64_t count) {
  return draft_of<"ZPOPMAX">(key, count);
}

command<std::optional<popped<std::vector<scored_member>>>> zmpop(const key_list& keys,
                                                                 score_end from,
                                                                 std::int64_t count) {
  return draft_of<"ZMPOP">().add_counted(keys).add(keyword_of(from), "COUNT", count);
}

command<std::vector<std::string>> zunion(const key_list& keys, const combine_options& options) {
  return draft_of<"ZUNION">().add_counted(keys).add(options);
}

command<std::vector<scored_member>> zunion_with_scores(const key_list& keys,
                                                       const combine_options& options) {
  return draft_of<"ZUNION">().add_counted(keys).add(options, "WITHSCORES");
}

command<std::int64_t> zunion_store(text_view destination, const key_list& keys,
                                   const combine_options& options) {
  return draft_of<"ZUNIONSTORE">(destination).add_counted(keys).add(options);
}

command<std::vector<std::string>> zinter(const key_list& keys, const combine_options& options) {
  return draft_of<"ZINTER">().add_counted(keys).add(options);
}

command<std::vector<scored_member>> zinter_with_scores(const key_list& keys,
                                                       const combine_options& options) {
  return draft_of<"ZINTER">().add_counted(keys).add(options, "WITHSCORES");
}

command<std::int64_t> zinter_store(text_view destination, const key_list& keys,
                                   const combine_options& options) {
  return draft_of<"ZINTERSTORE">(destination).add_counted(keys).add(options);
}

command<std::int64_t> zinter_card(const key_list& keys, std::int64_t limit) {
  return draft_of<"ZINTERCARD">().add_counted(keys).add("LIMIT", limit);
}

command<std::vector<std::string>> zdiff(const key_list& keys) {
  return draft_of<"ZDIFF">().add_counted(keys);
}

command<std::vector<scored_member>> zdiff_with_scores(const key_list& keys) {
  return draft_of<"ZDIFF">().add_counted(keys).add("WITHSCORES");
}

command<std::int64_t> zdiff_store(text_view destination, const key_list& keys) {
  return draft_of<"ZDIFFSTORE">(destination).add_counted(keys);
}

command<std::optional<popped<scored_member>>> bzpop_min(const key_list& keys, wait_time wait) {
  return draft_of<"BZPOPMIN">(keys).add_wait(wait);
}

command<std::optional<popped<scored_member>>> bzpop_max(const key_list& keys, wait_time wait) {
  return draft_of<"BZPOPMAX">(keys).add_wait(wait);
}

command<std::optional<popped<std::vector<scored_member>>>> bzmpop(const key_list& keys,
                                                                  score_end from, wait_time wait,
                                                                  std::int64_t count) {
  return draft_of<"BZMPOP">().add_wait(wait).add_counted(keys).add(keyword_of(from), "COUNT",
                                                                   count);
}

}  // namespace cmd
}  // namespace slotwise
