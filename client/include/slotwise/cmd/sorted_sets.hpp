// Commands on sorted sets. Each is named for the server's command, and its documentation applies,
// but a member always comes before its score. Where one takes several keys, they must share a slot.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <slotwise/arguments.hpp>
#include <slotwise/cmd/popped.hpp>
#include <slotwise/command.hpp>
#include <slotwise/text_view.hpp>
#include <slotwise/wait_time.hpp>

namespace slotwise {

using scored_member = std::pair<std::string, double>;

/// Members with their scores: `{{"ada", 1.5}}`, a `std::map`, any range of pairs.
using scored_list = list_of<std::pair<word, double>>;

enum class score_end : std::uint8_t { lowest, highest };

namespace detail {
enum class range_measure : std::uint8_t { rank, score, lex };
}

/// Some of a sorted set's members: `by_rank`, `by_score` or `by_lex`.
class member_range {
protected:
  using measure = detail::range_measure;

  member_range(measure by, std::string_view from, std::string_view to);

  std::string low;
  std::string high;

private:
  friend struct detail::access;
  friend class detail::draft;
  void write(detail::draft& to, bool high_first = false) const;

  measure measure_;
};

/// From `first` to `last`, both included. Negative ranks count from the end.
class by_rank : public member_range {
public:
  by_rank(std::int64_t first, std::int64_t last);
};

/// All members, until it is narrowed: `by_score().at_least(10).below(20)`.
class by_score : public member_range {
public:
  by_score();
  /// Both ends are included.
  by_score(double min, double max);

  by_score& at_least(double score);
  by_score& above(double score);
  by_score& at_most(double score);
  by_score& below(double score);
};

/// The same by the members' bytes, for a set whose scores are all equal.
class by_lex : public member_range {
public:
  by_lex();

  by_lex& at_least(const word& member);
  by_lex& above(const word& member);
  by_lex& at_most(const word& member);
  by_lex& below(const word& member);
};

class zrange_options {
public:
  zrange_options() noexcept {}  // Not `= default`: GCC 12 needs this in co_await.

  /// From the highest score down. Ranks then count from there; other ranges mean what they did.
  zrange_options& reversed() noexcept;
  /// Not for ranks. A negative `count` means all.
  zrange_options& limit(std::int64_t offset, std::int64_t count) noexcept;

private:
  friend class detail::draft;
  void write(detail::draft& to, const member_range& range) const;

  std::int64_t offset_ = 0;
  std::int64_t count_ = -1;
  bool reversed_ = false;
};

class zadd_options {
public:
  zadd_options() noexcept {}  // Not `= default`: GCC 12 needs this in co_await.

  zadd_options& if_absent() noexcept;
  zadd_options& if_present() noexcept;
  /// These two restrict changes of a score, and still let new members in.
  zadd_options& if_greater() noexcept;
  zadd_options& if_less() noexcept;
  /// The answer counts changed scores as well as new members.
  zadd_options& count_changed() noexcept;

private:
  friend class detail::draft;
  void write(detail::draft& to) const;

  std::string_view presence_;
  std::string_view comparison_;
  bool count_changed_ = false;
};

/// How a union or an intersection finds a member's score. By default it is the sum.
class combine_options {
public:
  combine_options() noexcept;

  /// A factor for each key.
  combine_options& weights(const list_of<double>& factors);
  combine_options& take_min() noexcept;
  combine_options& take_max() noexcept;

private:
  friend class detail::draft;
  void write(detail::draft& to) const;

  std::vector<std::string> weights_;
  std::string_view aggregate_;
};

namespace cmd {

/// Whether the member is new.
command<bool> zadd(text_view key, const word& member, double score,
                   const zadd_options& options = zadd_options());
/// How many members are new.
command<std::int64_t> zadd(text_view key, const scored_list& members,
                           const zadd_options& options = zadd_options());
/// Gives the new score; with options, nothing if they forbid the change.
command<double> zincr_by(text_view key, const word& member, double amount);
command<std::optional<double>> zincr_by(text_view key, const word& member, double amount,
                                        const zadd_options& options);

/// These tell how many members were removed.
command<std::int64_t> zrem(text_view key, const word_list& members);
command<std::int64_t> zrem_range(text_view key, const member_range& range);

command<std::int64_t> zcard(text_view key);
command<std::int64_t> zcount(text_view key, const by_score& range);
command<std::int64_t> zcount(text_view key, const by_lex& range);
command<std::optional<double>> zscore(text_view key, const word& member);
command<std::vector<std::optional<double>>> zmscore(text_view key, const word_list& members);

/// The member's rank from the lowest score, or from the highest.
command<std::optional<std::int64_t>> zrank(text_view key, const word& member);
command<std::optional<std::int64_t>> zrev_rank(text_view key, const word& member);
/// From Valkey and Redis 7.2.
command<std::optional<std::pair<std::int64_t, double>>> zrank_with_score(text_view key,
                                                                         const word& member);
command<std::optional<std::pair<std::int64_t, double>>> zrev_rank_with_score(text_view key,
                                                                             const word& member);

command<std::vector<std::string>> zrange(text_view key, const member_range& range,
                                         const zrange_options& options = zrange_options());
/// Not `by_lex`.
command<std::vector<scored_member>> zrange_with_scores(
    text_view key, const member_range& range, const zrange_options& options = zrange_options());
/// Gives the size of what it stored, as do the other `_store` forms.
command<std::int64_t> zrange_store(text_view destination, text_view key, const member_range& range,
                                   const zrange_options& options = zrange_options());

command<std::optional<std::string>> zrand_member(text_view key);
/// Up to `count` different members; or, if it is negative, that many with repeats.
command<std::vector<std::string>> zrand_member(text_view key, std::int64_t count);
command<std::vector<scored_member>> zrand_member_with_scores(text_view key, std::int64_t count);

command<std::vector<scored_member>> zpop_min(text_view key, std::int64_t count = 1);
command<std::vector<scored_member>> zpop_max(text_view key, std::int64_t count = 1);
/// Pops up to `count` members from the first of the sets that has any.
command<std::optional<popped<std::vector<scored_member>>>> zmpop(const key_list& keys,
                                                                 score_end from,
                                                                 std::int64_t count = 1);

command<std::vector<std::string>> zunion(const key_list& keys,
                                         const combine_options& options = combine_options());
command<std::vector<scored_member>> zunion_with_scores(
    const key_list& keys, const combine_options& options = combine_options());
command<std::int64_t> zunion_store(text_view destination, const key_list& keys,
                                   const combine_options& options = combine_options());

command<std::vector<std::string>> zinter(const key_list& keys,
                                         const combine_options& options = combine_options());
command<std::vector<scored_member>> zinter_with_scores(
    const key_list& keys, const combine_options& options = combine_options());
command<std::int64_t> zinter_store(text_view destination, const key_list& keys,
                                   const combine_options& options = combine_options());
/// The size of the intersection. It stops counting at `limit`, unless that is zero.
command<std::int64_t> zinter_card(const key_list& keys, std::int64_t limit = 0);

/// The members of the first set that no other has.
command<std::vector<std::string>> zdiff(const key_list& keys);
command<std::vector<scored_member>> zdiff_with_scores(const key_list& keys);
command<std::int64_t> zdiff_store(text_view destination, const key_list& keys);

// These wait for a member on a connection of their own, and give nothing if `wait` passes. It is
// added to the call's timeout.

command<std::optional<popped<scored_member>>> bzpop_min(const key_list& keys, wait_time wait);
command<std::optional<popped<scored_member>>> bzpop_max(const key_list& keys, wait_time wait);
command<std::optional<popped<std::vector<scored_member>>>> bzmpop(const key_list& keys,
                                                                  score_end from, wait_time wait,
                                                                  std::int64_t count = 1);

}  // namespace cmd
}  // namespace slotwise
