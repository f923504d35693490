// Holds cjson to a script's limits. It takes its buffers from malloc, counts them in ints, ends the
// process if they cannot grow, and keeps its settings from one script to the next.
#include <algorithm>

#include "server/scripts/session.hpp"

namespace slotwise::scripts {
namespace {

constexpr std::size_t max_json_bytes = std::size_t{256} << 20U;  // A byte may be written as six.
constexpr std::size_t max_kept_json_bytes = std::size_t{1} << 20U;
constexpr int max_json_depth = 1000;

void require_room(lua_State* lua, std::size_t bytes, std::size_t limit) {
  if (bytes <= limit) return;
  stop_for_memory(session_of(lua));
  heed_stop(lua);
}

// Adds about what the value on top takes as JSON, escapes aside. A table that is reached in many
// ways is written as often, so a few bytes of Lua can stand for any amount.
void weigh_json(lua_State* lua, int depth, std::size_t& bytes) {  // NOLINT(misc-no-recursion)
  const session& state = session_of(lua);
  count_work(lua, 1);
  const int value = lua_gettop(lua);
  bytes += 8 + (lua_type(lua, value) == LUA_TSTRING ? lua_objlen(lua, value) : 0);
  require_room(lua, bytes, std::min(state.script->memory_bytes, max_json_bytes));
  if (!lua_istable(lua, value)) return;
  if (depth > max_json_depth || lua_checkstack(lua, 4) == 0) {
    luaL_error(lua, "Cannot serialise, excessive nesting (%d)", depth);
  }
  lua_Number highest_index = 0;
  for (lua_pushnil(lua); lua_next(lua, value) != 0; lua_pop(lua, 1)) {
    if (lua_type(lua, -2) == LUA_TSTRING) bytes += lua_objlen(lua, -2);
    if (lua_type(lua, -2) == LUA_TNUMBER) {
      highest_index = std::max(highest_index, lua_tonumber(lua, -2));
    }
    weigh_json(lua, depth + 1, bytes);
  }
  // With other settings than the usual, each gap of a sparse array is written as a null.
  if (state.json_settings_changed) {
    bytes += static_cast<std::size_t>(std::min<lua_Number>(highest_index, INT32_MAX));
  }
  require_room(lua, bytes, std::min(state.script->memory_bytes, max_json_bytes));
}

int guard_encode(lua_State* lua) {
  std::size_t bytes = 0;
  if (lua_gettop(lua) == 1) weigh_json(lua, 1, bytes);
  if (bytes > max_kept_json_bytes) session_of(lua).spoilt = true;
  return run_guarded(lua);
}

// It would lose its buffer if Lua's memory ran out halfway. So that is ruled out beforehand.
int guard_decode(lua_State* lua) {
  check_in(lua);
  session& state = session_of(lua);
  const std::string_view json = text_at(lua, 1);
  if (push_guessed_document(lua, json)) return 1;
  std::size_t bytes = json.size();
  for (const char c : json) {
    if (c == '[' || c == '{' || c == ':') bytes += 64;
    if (c == ',' || c == '"') bytes += 16;
  }
  require_room(lua, json.size(), max_json_bytes);
  require_room(lua, state.used_bytes + bytes, state.max_bytes);
  state.unrefused_bytes = 4 * bytes + 1024;  // What is left of it after an error does no harm.
  const int results = run_guarded(lua);
  state.unrefused_bytes = 0;
  return results;
}

int guard_setting(lua_State* lua) {
  session& state = session_of(lua);
  if (lua_gettop(lua) > 0) state.spoilt = state.json_settings_changed = true;
  return run_guarded(lua);
}

// A buffer that is not kept is lost if Lua's memory runs out.
int ignore_keep_buffer(lua_State* lua) {
  lua_settop(lua, 0);
  return run_guarded(lua);
}

}  // namespace

void guard_json(lua_State* lua) {
  install_guard(lua, "cjson", "encode", guard_encode);
  install_guard(lua, "cjson", "decode", guard_decode);
  install_guard(lua, "cjson", "encode_keep_buffer", ignore_keep_buffer);
  for (const char* const name :
       {"encode_sparse_array", "encode_max_depth", "decode_max_depth", "encode_number_precision",
        "encode_invalid_numbers", "decode_invalid_numbers"}) {
    install_guard(lua, "cjson", name, guard_setting);
  }
  lua_getglobal(lua, "cjson");
  lua_pushnil(lua);
  lua_setfield(lua, -2, "new");  // It would give unguarded functions.
  lua_pop(lua, 1);
}

}  // namespace slotwise::scripts
