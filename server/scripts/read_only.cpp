// Makes the globals and the libraries read-only, so that no script can affect the next.
//
// Lua has no read-only tables. So scripts are given an empty stand-in for each shared table, whose
// metatable forwards reads and refuses writes. The few functions that ignore metatables are
// guarded.
#include "server/scripts/session.hpp"

namespace slotwise::scripts {
namespace {

int refuse_write(lua_State* lua) { return luaL_error(lua, "Attempt to modify a readonly table"); }

int refuse_unknown_global(lua_State* lua) {
  const char* const name = lua_isstring(lua, 2) != 0 ? lua_tostring(lua, 2) : luaL_typename(lua, 2);
  return luaL_error(lua, "Script attempted to access nonexistent global variable '%s'", name);
}

// If the first argument is a stand-in, pushes the table that it stands for.
bool push_original(lua_State* lua) {
  if (!lua_istable(lua, 1) || lua_getmetatable(lua, 1) == 0) return false;
  lua_pop(lua, 1);
  lua_pushvalue(lua, 1);
  lua_rawget(lua, LUA_REGISTRYINDEX);
  if (lua_istable(lua, -1)) return true;
  lua_pop(lua, 1);
  return false;
}

int guard_raw_write(lua_State* lua) {
  if (!push_original(lua)) return run_guarded(lua);
  lua_pushliteral(lua, "Attempt to modify a readonly table");
  return lua_error(lua);
}

int guard_insert(lua_State* lua) {
  admit_insert(lua);
  return guard_raw_write(lua);
}

int guard_raw_read(lua_State* lua) {
  if (push_original(lua)) lua_replace(lua, 1);
  return run_guarded(lua);
}

// Replaces the table on top with its stand-in, for which `getmetatable` gives the value at
// `shown`, or else the stand-in itself.
void stand_in(lua_State* lua, int shown = 0) {
  const int original = lua_gettop(lua);
  const int front = original + 1;
  lua_newtable(lua);
  lua_newtable(lua);
  lua_pushvalue(lua, original);
  lua_setfield(lua, -2, "__index");
  lua_pushcfunction(lua, refuse_write);
  lua_setfield(lua, -2, "__newindex");
  lua_pushvalue(lua, shown != 0 ? shown : front);
  lua_setfield(lua, -2, "__metatable");
  lua_setmetatable(lua, front);

  lua_pushvalue(lua, front);
  lua_pushvalue(lua, original);
  lua_rawset(lua, LUA_REGISTRYINDEX);
  lua_replace(lua, original);
}

void guard_raw_access(lua_State* lua) {
  install_guard(lua, "_G", "rawset", guard_raw_write);
  install_guard(lua, "_G", "setmetatable", guard_raw_write);
  install_guard(lua, "table", "insert", guard_insert);  // The others leave an empty table so.
  install_guard(lua, "_G", "rawget", guard_raw_read);
  install_guard(lua, "_G", "next", guard_raw_read);
  lua_getglobal(lua, "pairs");
  lua_getglobal(lua, "next");
  lua_setupvalue(lua, -2, 1);
  lua_pop(lua, 1);
}

}  // namespace

void make_read_only(lua_State* lua) {
  guard_raw_access(lua);
  lua_newtable(lua);
  stand_in(lua);
  const int nothing = lua_gettop(lua);
  for (const char* const library :
       {"bit", "cjson", "coroutine", "math", "os", "server", "string", "table"}) {
    lua_getglobal(lua, library);
    stand_in(lua, nothing);
    lua_setglobal(lua, library);
  }
  lua_getglobal(lua, "server");
  lua_setglobal(lua, "redis");

  lua_pushliteral(lua, "");
  lua_getmetatable(lua, -1);
  lua_newtable(lua);
  lua_getglobal(lua, "string");
  lua_setfield(lua, -2, "__index");
  stand_in(lua, nothing);
  lua_setfield(lua, -2, "__metatable");

  lua_pushvalue(lua, LUA_GLOBALSINDEX);
  lua_pushvalue(lua, -1);
  lua_setfield(lua, LUA_REGISTRYINDEX, globals_key);
  lua_newtable(lua);
  lua_pushcfunction(lua, refuse_unknown_global);
  lua_setfield(lua, -2, "__index");
  lua_setmetatable(lua, -2);
  stand_in(lua, nothing);
  lua_pushvalue(lua, -1);
  lua_setglobal(lua, "_G");
  lua_replace(lua, LUA_GLOBALSINDEX);
}

}  // namespace slotwise::scripts
