// The commands that take elements off an end of a list, and their blocking forms.
#include <algorithm>
#include <array>
#include <chrono>
#include <string>

#include "server/commands/arguments.hpp"
#include "server/commands/blocking.hpp"
#include "server/commands/collections.hpp"
#include "server/commands/data_command.hpp"
#include "server/values/list_value.hpp"

namespace slotwise::commands {
namespace {
namespace list_pops {

using values::list_value;

enum class end : std::uint8_t { head, tail };

rank_range at_end(const list_value& list, end from, std::uint64_t count) noexcept {
  count = std::min(count, list.size());
  return {from == end::head ? 0 : list.size() - count, count};
}

// Without a `count`, the reply is one element and no array.
void pop_from(data_call& call, list_value& list, end from, std::optional<std::uint64_t> count,
              std::optional<std::string_view> named = std::nullopt) {
  const rank_range range = at_end(list, from, count.value_or(1));
  const auto way = from == end::head ? values::direction::forward : values::direction::backward;
  const auto start = [&](std::size_t found) {
    if (named) {
      call.reply.array(2);
      call.reply.string(*named);
    }
    if (count) call.reply.array(found);
  };
  const auto visit = [&](const values::blob_visitor& each) {
    list.visit(range.first, range.count, each, way);
  };
  if (reply_with_texts(call, start, visit)) list.erase(range.first, range.count);
}

template <end From>
void pop(data_call& call) {
  if (call.words.size() > 3) return call.reply.error(word_count_error(call.words));
  std::optional<std::uint64_t> count;
  if (call.words.size() == 3) {
    count = count_argument(call.reply, call.words[2]);
    if (!count) return;
  }
  with_value<list_value>(call, call.words[1], [&](list_value& list) {
    if (list.size() == 0) return count ? call.reply.null_array() : call.reply.null();
    pop_from(call, list, From, count);
  });
}

// Pops from the first of `keys` that exists, and says whether one does.
bool pop_first(data_call& call, std::span<const std::string_view> keys, end from,
               std::optional<std::uint64_t> count) {
  const auto key = key_to_pop(call, keys, list_value::type);
  if (!key) {
    call.reply.null_array();
    return false;
  }
  with_value<list_value>(call, *key,
                         [&](list_value& list) { pop_from(call, list, from, count, key); });
  return true;
}

template <end From>
void blocking_pop(data_call& call) {
  const auto timeout = timeout_in_seconds(call.reply, call.words.back());
  const auto keys = call.words.subspan(1, call.words.size() - 2);
  if (timeout && !pop_first(call, keys, From, std::nullopt)) call.block_on(keys, *timeout);
}

void lmpop(data_call& call) {
  if (const auto asked = parse_multi_pop(call.reply, call.words.subspan(1), "left", "right")) {
    pop_first(call, asked->keys, asked->from_front ? end::head : end::tail, asked->count);
  }
}

void blmpop(data_call& call) {
  const auto asked = parse_multi_pop(call.reply, call.words.subspan(2), "left", "right");
  const auto timeout = asked ? timeout_in_seconds(call.reply, call.words[1]) : std::nullopt;
  if (!timeout) return;
  if (!pop_first(call, asked->keys, asked->from_front ? end::head : end::tail, asked->count)) {
    call.block_on(asked->keys, *timeout);
  }
}

struct route {
  end from = end::tail;
  end to = end::head;
};

std::optional<end> end_argument(reply_writer& reply, std::string_view word) {
  if (is_keyword(word, "left")) return end::head;
  if (is_keyword(word, "right")) return end::tail;
  return refuse(reply, errors::syntax);
}

// RPOPLPUSH and BRPOPLPUSH name no ends.
std::optional<route> route_of(data_call& call) {
  if (call.words.size() < 5) return route();
  const auto from = end_argument(call.reply, call.words[3]);
  const auto to = from ? end_argument(call.reply, call.words[4]) : std::nullopt;
  if (!to) return std::nullopt;
  return route{*from, *to};
}

// The two may be one list.
void move_between(data_call& call, list_value& source, list_value& target, route ends) {
  const std::uint64_t rank = at_end(source, ends.from, 1).first;
  std::string element;
  source.visit(rank, 1, [&](const values::blob& text) {
    if (text.load()) text.append_to(element);
  });
  if (call.data.incomplete()) return;
  source.erase(rank, 1);
  target.insert(ends.to == end::head ? 0 : target.size(), std::array{std::string_view(element)});
  call.reply.string(element);
}

void move_element(data_call& call, route ends) {
  with_value<list_value>(call, call.words[1], [&](list_value& source) {
    if (source.size() == 0) return call.reply.null();
    if (call.words[1] == call.words[2]) return move_between(call, source, source, ends);
    with_value<list_value>(call, call.words[2],
                           [&](list_value& target) { move_between(call, source, target, ends); });
  });
}

void lmove(data_call& call) {
  if (const auto ends = route_of(call)) move_element(call, *ends);
}

void blmove(data_call& call) {
  const auto ends = route_of(call);
  const auto timeout = ends ? timeout_in_seconds(call.reply, call.words.back()) : std::nullopt;
  if (!timeout) return;
  const auto source = call.words.subspan(1, 1);
  // Where nothing blocks, Valkey gives LMOVE's null and not that of a timeout.
  if (call.wait == nullptr || key_to_pop(call, source, list_value::type)) {
    return move_element(call, *ends);
  }
  call.reply.null_array();
  call.block_on(source, *timeout);
}

constexpr auto table = std::to_array<data_command>({
    {"blmove", blmove, true},
    {"blmpop", blmpop, true},
    {"blpop", blocking_pop<end::head>, true},
    {"brpop", blocking_pop<end::tail>, true},
    {"brpoplpush", blmove, true},
    {"lmove", lmove, true},
    {"lmpop", lmpop, true},
    {"lpop", pop<end::head>, true},
    {"rpop", pop<end::tail>, true},
    {"rpoplpush", lmove, true},
});

}  // namespace list_pops
}  // namespace

std::span<const data_command> list_pop_commands() noexcept { return list_pops::table; }

}  // namespace slotwise::commands
