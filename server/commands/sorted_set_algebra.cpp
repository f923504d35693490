// Unions, intersections and differences of sorted sets. A plain set counts as one whose scores
// are 1.
#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <forward_list>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "server/commands/arguments.hpp"
#include "server/commands/collections.hpp"
#include "server/commands/data_command.hpp"
#include "server/commands/scored_members.hpp"
#include "server/commands/scores.hpp"
#include "server/values/set_value.hpp"

namespace slotwise::commands {
namespace {
namespace sorted_set_algebra {

enum class operation : std::uint8_t { unite, intersect, subtract };
enum class answer : std::uint8_t { members, stored, count };
enum class aggregate : std::uint8_t { sum, min, max };

class operand {
public:
  operand(storage::transaction& data, const std::optional<storage::record>& stored) {
    if (stored && stored->info.type == storage::value_type::set) {
      plain_.emplace(data, stored);
    } else {
      sorted_.emplace(data, stored);
    }
  }

  std::uint64_t size() const noexcept { return plain_ ? plain_->size() : sorted_->size(); }

  std::optional<double> score_of(std::string_view member) const {
    if (sorted_) return sorted_->score_of(member);
    return plain_->contains(member) ? std::optional(1.0) : std::nullopt;
  }

  // As a scan: appends about `count` elements, and gives the next cursor.
  std::uint64_t gather(std::uint64_t cursor, std::uint64_t count, scored_members& found) const {
    if (sorted_) return sorted_->scan(cursor, count, gather_in(found));
    return plain_->scan(cursor, count,
                        [&](const values::blob& member) { found.push_back({member, 1}); });
  }

  double weight = 1;

private:
  std::optional<values::set_value> plain_;
  std::optional<values::sorted_set_value> sorted_;
};

struct request {
  std::deque<operand> operands;
  aggregate how = aggregate::sum;
  bool with_scores = false;
  std::uint64_t limit = 0;  // 0: none.
};

// These give false if they have written an error.
bool open_operands(data_call& call, std::span<const std::string_view> keys, request& asked) {
  for (const std::string_view key : keys) {
    const auto stored = call.data.read(key);
    if (!stored || stored->info.type != storage::value_type::set) {
      if (!check_type(call, stored, storage::value_type::sorted_set)) return false;
    }
    asked.operands.emplace_back(call.data, stored);
  }
  return true;
}

std::optional<aggregate> aggregate_named(std::string_view word) noexcept {
  if (is_keyword(word, "sum")) return aggregate::sum;
  if (is_keyword(word, "min")) return aggregate::min;
  if (is_keyword(word, "max")) return aggregate::max;
  return std::nullopt;
}

bool parse_options(reply_writer& reply, std::span<const std::string_view> words, operation what,
                   answer form, request& asked) {
  const bool weighs = what != operation::subtract && form != answer::count;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::size_t left = words.size() - at - 1;
    const auto how = left > 0 ? aggregate_named(words[at + 1]) : std::nullopt;
    if (weighs && left >= asked.operands.size() && is_keyword(words[at], "weights")) {
      for (operand& each : asked.operands) {
        const auto weight = score_argument(reply, words[++at], "ERR weight value is not a float");
        if (!weight) return false;
        each.weight = *weight;
      }
    } else if (weighs && how && is_keyword(words[at], "aggregate")) {
      asked.how = *how;
      ++at;
    } else if (form == answer::members && is_keyword(words[at], "withscores")) {
      asked.with_scores = true;
    } else if (form == answer::count && left > 0 && is_keyword(words[at], "limit")) {
      const auto limit = count_argument(reply, words[++at], 0, errors::negative_limit);
      if (!limit) return false;
      asked.limit = *limit;
    } else {
      reply.error(errors::syntax);
      return false;
    }
  }
  return true;
}

double zero_for_nan(double score) noexcept { return std::isnan(score) ? 0 : score; }

// The members of its results last as long as it does.
class combiner {
public:
  combiner(storage::transaction& data, const request& asked, operation what)
      : data_(data), asked_(asked) {
    // The smallest has the fewest members to look up. Valkey sums in this order too.
    std::multimap<std::uint64_t, const operand*> by_size;
    for (const operand& each : asked.operands) {
      by_size.emplace(what == operation::subtract ? 0 : each.size(), &each);
    }
    for (const auto& [size, each] : by_size) operands_.push_back(each);
  }

  std::vector<new_score> unite() {
    std::unordered_map<std::string_view, double> scores;
    for (const operand* each : operands_) {
      std::uint64_t cursor = 0;
      for (const auto& [member, score] : read(*each, cursor, each->size())) {
        const double weighed = zero_for_nan(each->weight * score);
        const auto [place, is_new] = scores.try_emplace(member, weighed);
        if (!is_new) place->second = combined(place->second, weighed);
      }
    }
    std::vector<new_score> result;
    result.reserve(scores.size());
    for (const auto& [member, score] : scores) result.push_back({member, score});
    return result;
  }

  // With a limit, the smallest is read in growing steps until there are enough.
  std::vector<new_score> intersect() {
    const operand& smallest = *operands_.front();
    const std::uint64_t most = asked_.limit == 0 ? smallest.size() : asked_.limit;
    std::vector<new_score> result;
    std::uint64_t cursor = 0;
    for (std::uint64_t step = most; result.size() < most && !data_.incomplete(); step *= 2) {
      for (const auto& [member, score] : read(smallest, cursor, step)) {
        const auto total = in_all_others(member, zero_for_nan(smallest.weight * score));
        if (total && result.size() < most) result.push_back({member, *total});
      }
      if (cursor == 0) break;
    }
    return result;
  }

  std::vector<new_score> subtract() {
    std::uint64_t cursor = 0;
    std::vector<new_score> result = read(*operands_.front(), cursor, operands_.front()->size());
    for (const operand* other : std::span(operands_).subspan(1)) {
      std::erase_if(result, [&](const new_score& each) { return !!other->score_of(each.member); });
    }
    return result;
  }

private:
  // Gives nothing unless all their pages are at hand.
  std::vector<new_score> read(const operand& source, std::uint64_t& cursor, std::uint64_t count) {
    scored_members found;
    cursor = source.gather(cursor, count, found);
    for (const values::scored_member& element : found) element.member.load();
    std::vector<new_score> elements;
    if (data_.incomplete()) return elements;
    elements.reserve(found.size());
    for (const auto& [member, score] : found) {
      if (joined_.empty() || !joined_.front().empty()) joined_.emplace_front();
      elements.push_back({member.view(joined_.front()), score});
    }
    return elements;
  }

  std::optional<double> in_all_others(std::string_view member, double total) const {
    for (const operand* other : std::span(operands_).subspan(1)) {
      const auto score = other->score_of(member);
      if (!score) return std::nullopt;
      total = combined(total, other->weight * *score);
    }
    return total;
  }

  double combined(double total, double score) const noexcept {
    if (asked_.how == aggregate::sum) return zero_for_nan(total + score);
    return asked_.how == aggregate::min ? std::min(total, score) : std::max(total, score);
  }

  storage::transaction& data_;
  const request& asked_;
  std::vector<const operand*> operands_;
  std::forward_list<std::string> joined_;  // The members that have pages of their own.
};

void combine_sets(data_call& call, operation what, answer form) {
  const auto words = call.words.subspan(form == answer::stored ? 2 : 1);
  const auto count = integer_argument(call.reply, words[0]);
  if (!count) return;
  if (*count < 1) {
    return call.reply.error("ERR at least 1 input key is needed for '" +
                            proto::to_lower(call.words[0]) + "' command");
  }
  if (*count >= std::ssize(words)) return call.reply.error(errors::syntax);
  request asked;
  if (!open_operands(call, words.subspan(1, *count), asked) || call.data.incomplete()) return;
  if (!parse_options(call.reply, words.subspan(1 + *count), what, form, asked)) return;

  combiner sets(call.data, asked, what);
  std::vector<new_score> result = what == operation::unite       ? sets.unite()
                                  : what == operation::intersect ? sets.intersect()
                                                                 : sets.subtract();
  if (call.data.incomplete()) return;
  if (form == answer::count) return call.reply.integer(std::ssize(result));

  std::ranges::sort(result, {},
                    [](const new_score& each) { return std::pair(each.score, each.member); });
  scored_members elements;
  elements.reserve(result.size());
  for (const auto& [member, score] : result) elements.push_back({values::blob(member), score});
  if (form == answer::stored) return store_members(call, call.words[1], elements);
  reply_with_members(call, elements, asked.with_scores ? score_form::usual : score_form::none);
}

template <operation What, answer Form>
void combine(data_call& call) {
  combine_sets(call, What, Form);
}

constexpr auto table = std::to_array<data_command>({
    {"zdiff", combine<operation::subtract, answer::members>, true},
    {"zdiffstore", combine<operation::subtract, answer::stored>, true},
    {"zinter", combine<operation::intersect, answer::members>, true},
    {"zintercard", combine<operation::intersect, answer::count>, true},
    {"zinterstore", combine<operation::intersect, answer::stored>, true},
    {"zunion", combine<operation::unite, answer::members>, true},
    {"zunionstore", combine<operation::unite, answer::stored>, true},
});

}  // namespace sorted_set_algebra
}  // namespace

std::span<const data_command> sorted_set_algebra_commands() noexcept {
  return sorted_set_algebra::table;
}

}  // namespace slotwise::commands
