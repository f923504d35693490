// The keys at fixed places have the first specifications, and those that move have the rest.
#include "server/commands/key_search.hpp"

#include <initializer_list>
#include <string_view>
#include <utility>

namespace slotwise::commands {
namespace {
namespace key_search {

void write_step(reply_writer& reply, std::string_view step, std::string_view type,
                std::initializer_list<std::pair<std::string_view, int>> numbers,
                std::string_view keyword = {}) {
  reply.key(step).map(2);
  reply.key("type").string(type);
  reply.key("spec").map(numbers.size() + (keyword.empty() ? 0 : 1));
  if (!keyword.empty()) reply.key("keyword").string(keyword);
  for (const auto& [name, number] : numbers) reply.key(name).integer(number);
}

void begin_at(reply_writer& reply, int index) {
  write_step(reply, "begin_search", "index", {{"index", index}});
}

void begin_after(reply_writer& reply, std::string_view keyword, int from) {
  write_step(reply, "begin_search", "keyword", {{"startfrom", from}}, keyword);
}

void find_range(reply_writer& reply, int last, int step = 1, int limit = 0) {
  write_step(reply, "find_keys", "range", {{"lastkey", last}, {"keystep", step}, {"limit", limit}});
}

}  // namespace key_search
}  // namespace

void write_key_search(reply_writer& reply, const proto::command_info& info, std::size_t spec,
                      std::size_t specs) {
  using namespace key_search;
  using proto::movable_keys;
  if (info.movable == movable_keys::none || (spec == 0 && info.first_key > 0)) {
    // Of two, the first is one key, and the second is all the others.
    const int first = info.first_key + static_cast<int>(spec);
    const int last = info.last_key < 0 ? info.last_key : info.last_key - first;
    begin_at(reply, first);
    find_range(reply, spec + 1 < specs ? 0 : last, info.key_step);
  } else if (info.movable == movable_keys::geo_store) {
    begin_after(reply, spec == 1 ? "STORE" : "STOREDIST", -info.arity);
    find_range(reply, 0);
  } else if (info.movable == movable_keys::streams) {
    begin_after(reply, "STREAMS", -info.arity - 3);
    find_range(reply, -1, 1, 2);
  } else {
    begin_at(reply, info.movable == movable_keys::counted_at_2 ? 2 : 1);
    const int step = info.movable == movable_keys::counted_pairs ? 2 : 1;
    write_step(reply, "find_keys", "keynum",
               {{"keynumidx", 0}, {"firstkey", 1}, {"keystep", step}});
  }
}

}  // namespace slotwise::commands
