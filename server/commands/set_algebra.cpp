// Unions, intersections and differences of sets.
#include <algorithm>
#include <array>
#include <deque>
#include <forward_list>
#include <limits>
#include <set>
#include <string>
#include <vector>

#include "server/commands/arguments.hpp"
#include "server/commands/collections.hpp"
#include "server/commands/data_command.hpp"
#include "server/values/set_value.hpp"

namespace slotwise::commands {
namespace {
namespace set_algebra {

using values::blob;
using values::set_value;
using members = std::vector<std::string_view>;

// The sets that a command names. The members that it gives last as long as it does.
class operands {
public:
  // False if the attempt is incomplete, or if it has written the error.
  bool open(data_call& call, std::span<const std::string_view> keys) {
    std::set<std::string_view> seen;
    for (const std::string_view key : keys) {
      if (!seen.insert(key).second) {
        first_repeats_ = first_repeats_ || key == keys.front();
        continue;
      }
      const auto stored = call.data.read(key);
      if (!check_type(call, stored, set_value::type)) return false;
      sets_.emplace_back(call.data, stored);
    }
    return !call.data.incomplete();
  }

  members in_any() {
    members found;
    for (const set_value& set : sets_) {
      set.visit_all([&](const blob& member) { found.push_back(text_of(member)); });
    }
    std::ranges::sort(found);
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
  }

  members in_first_only() {
    members found;
    if (first_repeats_) return found;
    sets_.front().visit_all([&](const blob& member) {
      const std::string_view text = text_of(member);
      const auto has_it = [text](const set_value& set) { return set.contains(text); };
      if (std::none_of(sets_.begin() + 1, sets_.end(), has_it)) found.push_back(text);
    });
    return found;
  }

  members in_all() { return in_all_up_to(std::numeric_limits<std::uint64_t>::max()); }

  // Tries the members of the smallest set, in batches that double until there are enough.
  members in_all_up_to(std::uint64_t limit) {
    const set_value& smallest = *std::ranges::min_element(sets_, {}, &set_value::size);
    members found;
    const auto keep_if_shared = [&](const blob& member) {
      if (found.size() == limit) return;
      const std::string_view text = text_of(member);
      const auto has_it = [&](const set_value& set) {
        return &set == &smallest || set.contains(text);
      };
      if (std::ranges::all_of(sets_, has_it)) found.push_back(text);
    };
    std::uint64_t batch = std::min(limit, smallest.size());
    for (std::uint64_t cursor = smallest.scan(0, batch, keep_if_shared);
         cursor != 0 && found.size() < limit;) {
      batch *= 2;
      cursor = smallest.scan(cursor, batch, keep_if_shared);
    }
    return found;
  }

private:
  std::string_view text_of(const blob& member) {
    const bool long_one = member.size() > blob::max_bytes_in_place;
    return member.view(long_one ? joined_.emplace_front() : never_filled_);
  }

  std::deque<set_value> sets_;  // Each once.
  bool first_repeats_ = false;
  std::forward_list<std::string> joined_;
  std::string never_filled_;
};

template <members (operands::*Combine)()>
void reply_with_result(data_call& call) {
  operands sets;
  if (!sets.open(call, call.words.subspan(1))) return;
  const members result = (sets.*Combine)();
  reply_with_texts(
      call, [&](std::size_t count) { call.reply.set(count); },
      [&](const values::blob_visitor& each) {
        for (const std::string_view member : result) each(blob(member));
      });
}

template <members (operands::*Combine)()>
void store_result(data_call& call) {
  operands sets;
  if (!sets.open(call, call.words.subspan(2))) return;
  const members result = (sets.*Combine)();
  if (call.data.incomplete()) return;
  set_value target(call.data, std::nullopt);
  target.fill(result);
  target.save(call.words[1]);
  if (result.empty()) call.data.erase(call.words[1]);
  call.reply.integer(std::ssize(result));
}

void sintercard(data_call& call) {
  const auto keys = count_argument(call.reply, call.words[1], 1, errors::no_keys_counted);
  if (!keys) return;
  if (*keys > call.words.size() - 2) {
    return call.reply.error(errors::too_many_keys_counted);
  }
  std::optional<std::uint64_t> limit = 0;
  for (auto rest = call.words.subspan(2 + *keys); !rest.empty(); rest = rest.subspan(2)) {
    if (rest.size() < 2 || !is_keyword(rest[0], "limit")) return call.reply.error(errors::syntax);
    limit = count_argument(call.reply, rest[1], 0, errors::negative_limit);
    if (!limit) return;
  }
  operands sets;
  if (!sets.open(call, call.words.subspan(2, *keys))) return;
  call.reply.integer(std::ssize(*limit == 0 ? sets.in_all() : sets.in_all_up_to(*limit)));
}

constexpr auto table = std::to_array<data_command>({
    {"sdiff", reply_with_result<&operands::in_first_only>, true},
    {"sdiffstore", store_result<&operands::in_first_only>, true},
    {"sinter", reply_with_result<&operands::in_all>, true},
    {"sintercard", sintercard, true},
    {"sinterstore", store_result<&operands::in_all>, true},
    {"sunion", reply_with_result<&operands::in_any>, true},
    {"sunionstore", store_result<&operands::in_any>, true},
});

}  // namespace set_algebra
}  // namespace

std::span<const data_command> set_algebra_commands() noexcept { return set_algebra::table; }

}  // namespace slotwise::commands
