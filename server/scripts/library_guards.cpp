// Takes out of Lua's libraries whatever could reach the system, crash the server, outlast a
// script, or catch the error that stops one.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "server/scripts/session.hpp"

namespace slotwise::scripts {
namespace {

// `pcall` gives the text of a command's error, where `xpcall`'s handler sees its table.
int protected_call(lua_State* lua) {
  luaL_checkany(lua, 1);
  const bool failed = lua_pcall(lua, lua_gettop(lua) - 1, LUA_MULTRET, 0) != 0;
  if (failed) heed_stop(lua);
  if (failed && lua_istable(lua, 1)) {
    push_field(lua, 1, "err");
    lua_remove(lua, lua_isstring(lua, 2) != 0 ? 1 : 2);
  }
  luaL_checkstack(lua, 1, "too many results");
  lua_pushboolean(lua, failed ? 0 : 1);
  lua_insert(lua, 1);
  return lua_gettop(lua);
}

// An error from the hook calls its handler with the hook off, where nothing could end a loop.
int handle_unless_stopped(lua_State* lua) {
  if (session_of(lua).server->stopped()) return 1;
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_insert(lua, 1);
  lua_call(lua, 1, 1);
  return 1;
}

int guard_xpcall(lua_State* lua) {
  luaL_checkany(lua, 2);
  lua_settop(lua, 2);
  lua_pushcclosure(lua, handle_unless_stopped, 1);
  const int results = run_guarded(lua);
  if (lua_toboolean(lua, 1) == 0) heed_stop(lua);
  return results;
}

// Lua trusts bytecode, which can therefore read and write any memory.
int load_text(lua_State* lua) {
  const char* const name = luaL_optstring(lua, 2, luaL_checkstring(lua, 1));
  const std::string_view code = text_at(lua, 1);
  if (code.starts_with(LUA_SIGNATURE[0])) {
    lua_pushliteral(lua, "bytecode is not accepted");
  } else if (luaL_loadbuffer(lua, code.data(), code.size(), name) == 0) {
    return 1;
  }
  heed_stop(lua);
  lua_pushnil(lua);
  lua_insert(lua, -2);
  return 2;
}

// Gathers the pieces first: the parser is not safe from a collection that its reader starts.
int load_pieces(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TFUNCTION);
  lua_pushstring(lua, luaL_optstring(lua, 2, "=(load)"));
  lua_insert(lua, 2);
  lua_settop(lua, 2);
  luaL_Buffer code;
  luaL_buffinit(lua, &code);
  for (;;) {
    lua_pushvalue(lua, 1);
    lua_call(lua, 0, 1);
    if (text_at(lua, -1).empty()) break;
    luaL_addvalue(&code);
  }
  if (!lua_isnil(lua, -1) && lua_isstring(lua, -1) == 0) {
    return luaL_error(lua, "reader function must return a string");
  }
  lua_pop(lua, 1);
  luaL_pushresult(&code);
  lua_replace(lua, 1);
  return load_text(lua);
}

int guard_collector(lua_State* lua) {
  check_in(lua);
  const std::string_view option = luaL_optstring(lua, 1, "collect");
  if (option != "collect" && option != "count" && option != "step") session_of(lua).spoilt = true;
  return run_guarded(lua);
}

// The count of results may overflow an int.
int guard_unpack(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  const std::int64_t first = luaL_optint(lua, 2, 1);
  const std::int64_t last = luaL_optint(lua, 3, static_cast<int>(lua_objlen(lua, 1)));
  if (last - first >= LUAI_MAXCSTACK) return luaL_error(lua, "too many results to unpack");
  if (first != last) {
    // Its loop also overflows at the highest int.
    luaL_argcheck(lua, last < INT32_MAX, 3, "out of range");
    return run_guarded(lua);
  }
  lua_rawgeti(lua, 1, static_cast<int>(first));
  return 1;
}

void count_search(lua_State* lua) {
  if (lua_type(lua, 1) == LUA_TSTRING) count_work(lua, lua_objlen(lua, 1) / 8);
}

// The matcher recurses for each of these characters, without a limit of its own.
int guard_pattern(lua_State* lua) {
  constexpr std::ptrdiff_t max_depth = 5000;
  const std::string_view pattern = text_at(lua, 2);
  const auto recurses = [](char c) {
    return std::string_view("?*+-()").find(c) != std::string_view::npos;
  };
  if (std::ssize(pattern) > max_depth && std::ranges::count_if(pattern, recurses) > max_depth) {
    return luaL_error(lua, "pattern too complex");
  }
  count_search(lua);
  return run_guarded(lua);
}

int guard_find(lua_State* lua) {
  const bool plain = lua_toboolean(lua, 4) != 0;
  if (!plain) return guard_pattern(lua);
  count_search(lua);
  return run_guarded(lua);
}

// Repeating nothing takes time and no memory.
int guard_repeat(lua_State* lua) {
  if (lua_type(lua, 1) != LUA_TSTRING || lua_objlen(lua, 1) > 0) return run_guarded(lua);
  luaL_checkint(lua, 2);
  lua_settop(lua, 1);
  return 1;
}

// Negating the lowest int as a width overruns a buffer.
int guard_hex(lua_State* lua) {
  if (!lua_isnone(lua, 2)) {
    const lua_Number width = luaL_checknumber(lua, 2);
    lua_pushnumber(lua, width < -8 ? -8 : std::min<lua_Number>(8, width));
    lua_replace(lua, 2);
  }
  return run_guarded(lua);
}

void seed_dice(session& state, std::uint32_t seed, unsigned short low_bits) {
  state.dice = {low_bits, static_cast<unsigned short>(seed),
                static_cast<unsigned short>(seed >> 16U)};
}

// As `srand48`, so that a seed gives the numbers that it does on Valkey.
int seed_random(lua_State* lua) {
  seed_dice(session_of(lua), static_cast<std::uint32_t>(luaL_checkint(lua, 1)), 0x330E);
  return 0;
}

// Lua's own uses `rand`, which all threads share.
int draw_random(lua_State* lua) {
  session& state = session_of(lua);
  if (!state.dice) {
    const std::uint64_t seed = state.server->seed();
    seed_dice(state, static_cast<std::uint32_t>(seed), static_cast<unsigned short>(seed >> 32U));
  }
  // NOLINTNEXTLINE(concurrency-mt-unsafe,bugprone-unchecked-optional-access): the state is ours.
  const lua_Number share =
      static_cast<lua_Number>(::nrand48(state.dice->data()) % INT32_MAX) / INT32_MAX;
  const int bounds = lua_gettop(lua);
  if (bounds > 2) return luaL_error(lua, "wrong number of arguments");
  if (bounds == 0) {
    lua_pushnumber(lua, share);
    return 1;
  }
  const lua_Number least = bounds == 2 ? luaL_checkint(lua, 1) : 1;
  const lua_Number most = luaL_checkint(lua, bounds);
  luaL_argcheck(lua, least <= most, bounds, "interval is empty");
  lua_pushnumber(lua, std::floor(share * (most - least + 1)) + least);
  return 1;
}

void replace_function(lua_State* lua, const char* library, const char* name, lua_CFunction with) {
  lua_getglobal(lua, library);
  lua_pushcfunction(lua, with);
  lua_setfield(lua, -2, name);
  lua_pop(lua, 1);
}

}  // namespace

void install_guard(lua_State* lua, const char* library, const char* name, lua_CFunction guard) {
  lua_getglobal(lua, library);
  lua_getfield(lua, -1, name);
  // The guarded function runs in the guard's frame, and so finds its upvalue there.
  if (lua_getupvalue(lua, -1, 1) == nullptr) lua_pushnil(lua);
  lua_insert(lua, -2);
  lua_pushcclosure(lua, guard, 2);
  lua_setfield(lua, -2, name);
  lua_pop(lua, 1);
}

int run_guarded(lua_State* lua) { return lua_tocfunction(lua, lua_upvalueindex(2))(lua); }

void guard_libraries(lua_State* lua) {
  for (const char* const name : {"dofile", "loadfile", "print", "getfenv", "setfenv", "newproxy"}) {
    lua_pushnil(lua);
    lua_setglobal(lua, name);
  }
  lua_newtable(lua);
  lua_getglobal(lua, "os");
  lua_getfield(lua, -1, "clock");
  lua_setfield(lua, -3, "clock");
  lua_pop(lua, 1);
  lua_setglobal(lua, "os");

  replace_function(lua, "_G", "pcall", protected_call);
  replace_function(lua, "_G", "load", load_pieces);
  replace_function(lua, "_G", "loadstring", load_text);
  replace_function(lua, "math", "random", draw_random);
  replace_function(lua, "math", "randomseed", seed_random);
  install_guard(lua, "_G", "xpcall", guard_xpcall);
  install_guard(lua, "_G", "collectgarbage", guard_collector);
  install_guard(lua, "_G", "unpack", guard_unpack);
  install_guard(lua, "bit", "tohex", guard_hex);
  install_guard(lua, "string", "rep", guard_repeat);
  install_guard(lua, "string", "find", guard_find);
  for (const char* const name : {"match", "gmatch", "gfind", "gsub"}) {
    install_guard(lua, "string", name, guard_pattern);
  }
}

}  // namespace slotwise::scripts
