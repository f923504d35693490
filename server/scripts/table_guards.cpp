// Holds the table library to a script's time. Its loops neither run Lua's instructions nor
// allocate.
#include <algorithm>
#include <cstdint>

#include "server/scripts/session.hpp"

namespace slotwise::scripts {
namespace {

constexpr std::size_t bytes_per_element = 16;
constexpr std::int64_t max_unwatched_sort = 256;

std::int64_t length_of_table(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  return static_cast<std::int64_t>(lua_objlen(lua, 1));
}

// Positions may be negative, and thirty well-placed elements give a table a length of 2^30. So a
// call may cover no more of them than the script's memory could fill.
void cover_positions(lua_State* lua, std::int64_t count) {
  const auto positions = static_cast<std::size_t>(std::max<std::int64_t>(count, 0));
  if (positions > session_of(lua).script->memory_bytes / bytes_per_element) {
    luaL_error(lua, "too many positions in a table: see --script-memory");
  }
  count_work(lua, positions);
}

int guard_remove(lua_State* lua) {
  const std::int64_t length = length_of_table(lua);
  if (!lua_isnoneornil(lua, 2)) {
    const int position = luaL_checkint(lua, 2);
    if (position >= 1) cover_positions(lua, length - position);
  }
  return run_guarded(lua);
}

int guard_whole_table(lua_State* lua) {
  cover_positions(lua, length_of_table(lua));
  return run_guarded(lua);
}

// For those that visit only elements that are there, of which the length says little.
int guard_traversal(lua_State* lua) {
  check_in(lua);
  return run_guarded(lua);
}

int guard_concat(lua_State* lua) {
  count_work(lua, static_cast<std::size_t>(length_of_table(lua)));
  return run_guarded(lua);
}

int compare_and_count(lua_State* lua) {
  count_work(lua, 4);
  if (lua_isnil(lua, lua_upvalueindex(1))) {
    lua_pushboolean(lua, lua_lessthan(lua, 1, 2));
  } else {
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_insert(lua, 1);
    lua_call(lua, 2, 1);
  }
  return 1;
}

// Its quicksort can be quadratic. The hook sees only an order that is written in Lua.
int guard_sort(lua_State* lua) {
  if (length_of_table(lua) > max_unwatched_sort &&
      (lua_isnoneornil(lua, 2) || lua_iscfunction(lua, 2) != 0)) {
    lua_settop(lua, 2);
    lua_pushcclosure(lua, compare_and_count, 1);
  }
  return guard_whole_table(lua);
}

}  // namespace

void admit_insert(lua_State* lua) {
  if (lua_gettop(lua) != 3) return;
  const std::int64_t length = length_of_table(lua);
  cover_positions(lua, length - luaL_checkint(lua, 2));
}

void guard_tables(lua_State* lua) {
  install_guard(lua, "table", "concat", guard_concat);
  install_guard(lua, "table", "foreach", guard_traversal);
  install_guard(lua, "table", "foreachi", guard_whole_table);
  install_guard(lua, "table", "maxn", guard_traversal);
  install_guard(lua, "table", "remove", guard_remove);
  install_guard(lua, "table", "sort", guard_sort);
}

}  // namespace slotwise::scripts
