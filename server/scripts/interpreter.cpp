// Making a Lua state, running a script in it, and holding the script to its limits.
#include "server/scripts/interpreter.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

#include "server/scripts/session.hpp"

extern "C" {
#include <lua-bitop.h>
#include <lua-cjson.h>
}

namespace slotwise::scripts {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20U;
constexpr int instructions_between_checks = 1000;

// Beyond these the state is made anew, which takes about as long as a hundred small scripts.
constexpr std::size_t max_compiled_bytes = 8 * mebibyte;
constexpr std::size_t max_idle_bytes = 64 * mebibyte;

// The hook sees neither library functions nor swarms of short coroutines, but they allocate.
bool may_grow(session& state, std::size_t bytes) {
  if (state.server == nullptr) return true;
  if (bytes <= state.unrefused_bytes) {
    state.unrefused_bytes -= bytes;
    return true;
  }
  if (state.used_bytes + bytes > state.max_bytes) {
    stop_for_memory(state);
    return false;
  }
  state.unchecked_bytes += bytes;
  if (state.unchecked_bytes < mebibyte) return true;
  state.server->check_in();
  if (state.server->stopped()) return false;
  state.unchecked_bytes = 0;
  return true;
}

// NOLINTBEGIN(cppcoreguidelines-no-malloc): Lua wants realloc's contract.
void* allocate(void* owner, void* block, std::size_t old_size, std::size_t size) {
  session& state = *static_cast<session*>(owner);
  void* moved = nullptr;
  if (size == 0) {
    std::free(block);
  } else {
    if (size <= old_size || may_grow(state, size - old_size)) moved = std::realloc(block, size);
    if (moved == nullptr) {
      if (state.server != nullptr) stop_for_memory(state);
      state.spoilt = true;
      return nullptr;
    }
  }
  state.used_bytes = state.used_bytes - old_size + size;
  return moved;
}
// NOLINTEND(cppcoreguidelines-no-malloc)

// `coroutine.resume` grows the coroutine's stack before it protects it, and Lua would answer a
// failure there with exit(). The main thread is always within a protected call.
int fail_main_thread(lua_State* coroutine) { return lua_error(session_of(coroutine).main); }

int prepare_state(lua_State* lua) {
  for (const lua_CFunction open : {luaopen_base, luaopen_table, luaopen_string, luaopen_math,
                                   luaopen_os, luaopen_bit, luaopen_cjson}) {
    lua_pushcfunction(lua, open);
    lua_pushliteral(lua, "");
    lua_call(lua, 1, 1);
  }
  lua_setglobal(lua, "cjson");  // The one that does not name itself.
  guard_libraries(lua);
  guard_tables(lua);
  guard_json(lua);
  add_server_api(lua);
  make_read_only(lua);
  lua_sethook(
      lua, [](lua_State* thread, lua_Debug*) { check_in(thread); }, LUA_MASKCOUNT,
      instructions_between_checks);
  return 0;
}

std::unique_ptr<session> open_session() {
  auto state = std::make_unique<session>();
  state->main = lua_newstate(allocate, state.get());
  if (state->main == nullptr || lua_cpcall(state->main, prepare_state, nullptr) != 0) {
    throw std::bad_alloc();
  }
  lua_atpanic(state->main, fail_main_thread);
  return state;
}

// The handler of errors that a script does not catch. Gives the text of the reply.
int describe_error(lua_State* lua) {
  if (session_of(lua).server->stopped()) return 1;
  if (lua_istable(lua, 1)) {
    push_field(lua, 1, "err");
    if (lua_isstring(lua, -1) == 0) lua_pushliteral(lua, "ERR unknown error");
  } else {
    lua_getglobal(lua, "tostring");
    lua_pushvalue(lua, 1);
    lua_call(lua, 1, 1);
    lua_pushfstring(lua, "ERR %s", lua_tostring(lua, -1));
  }
  lua_Debug place{};
  for (int level = 1; lua_getstack(lua, level, &place) != 0; ++level) {
    lua_getinfo(lua, "Sl", &place);
    if (place.currentline < 0) continue;
    lua_pushfstring(lua, "%s script: on %s:%d.", lua_tostring(lua, -1), place.source,
                    place.currentline);
    break;
  }
  return 1;
}

void push_compiled(lua_State* lua, session& state) {
  const invocation& script = *state.script;
  push_text(lua, script.sha);
  lua_rawget(lua, LUA_REGISTRYINDEX);
  if (lua_isfunction(lua, -1)) return;

  if (script.code.starts_with(LUA_SIGNATURE[0])) {
    luaL_error(lua, "ERR Error compiling script (new function): bytecode is not accepted");
  }
  if (luaL_loadbuffer(lua, script.code.data(), script.code.size(), "@user_script") != 0) {
    luaL_error(lua, "ERR Error compiling script (new function): %s", lua_tostring(lua, -1));
  }
  push_text(lua, script.sha);
  lua_pushvalue(lua, -2);
  lua_rawset(lua, LUA_REGISTRYINDEX);
  state.compiled_bytes += script.code.size() + 1024;
}

void set_list(lua_State* lua, const char* name, std::span<const std::string_view> words) {
  lua_createtable(lua, static_cast<int>(words.size()), 0);
  int index = 0;
  for (const std::string_view word : words) {
    push_text(lua, word);
    lua_rawseti(lua, -2, ++index);
  }
  lua_setfield(lua, -2, name);
}

// Raises the text of an error reply.
int run_script(lua_State* lua) {
  session& state = session_of(lua);
  lua_pushcfunction(lua, describe_error);
  const int handler = lua_gettop(lua);
  push_compiled(lua, state);
  state.compiled = true;
  if (state.script->only_compile) return 0;

  lua_getfield(lua, LUA_REGISTRYINDEX, globals_key);
  set_list(lua, "KEYS", state.script->keys);
  set_list(lua, "ARGV", state.script->arguments);
  lua_pop(lua, 1);
  const int status = lua_pcall(lua, 0, 1, handler);
  heed_stop(lua);
  if (status == LUA_ERRERR) lua_pushliteral(lua, "ERR error in error handling");
  if (status != 0) return lua_error(lua);
  pop_as_reply(lua);
  return 0;
}

void begin_script(session& state, const invocation& script, host& server, std::string& result) {
  state.server = &server;
  state.script = &script;
  state.result = &result;
  state.compiled = state.has_guessed = false;
  state.version = commands::protocol::resp2;
  state.dice.reset();
  state.max_bytes = state.used_bytes + script.memory_bytes;
  state.collect_at_bytes = state.used_bytes + script.memory_bytes / 2;
  state.unchecked_bytes = state.unchecked_work = state.unrefused_bytes = 0;
}

}  // namespace

void stop_for_memory(session& state) {
  state.spoilt = true;
  state.unchecked_bytes = mebibyte;
  if (state.server->stopped()) return;
  state.server->stop("ERR the script needs more than its " +
                     std::to_string(state.script->memory_bytes) +
                     " bytes of memory, and has changed nothing: see --script-memory");
}

void heed_stop(lua_State* lua) {
  if (!session_of(lua).server->stopped()) return;
  lua_pushnil(lua);
  lua_error(lua);
}

void check_in(lua_State* lua) {
  session& state = session_of(lua);
  state.server->check_in();
  heed_stop(lua);
  // Lua 5.1 does not collect when an allocation fails.
  if (state.used_bytes < state.collect_at_bytes) return;
  lua_gc(lua, LUA_GCCOLLECT, 0);
  state.collect_at_bytes = (state.used_bytes + state.max_bytes) / 2;
}

void count_work(lua_State* lua, std::size_t instructions) {
  std::size_t& work = session_of(lua).unchecked_work;
  work += instructions;
  if (work < std::size_t{instructions_between_checks}) return;
  work = 0;
  check_in(lua);
}

interpreter::interpreter() noexcept = default;
interpreter::~interpreter() = default;

bool interpreter::run(const invocation& script, host& server) {
  if (!session_) session_ = open_session();
  session& state = *session_;
  reply_.clear();
  begin_script(state, script, server, reply_);
  const bool failed = lua_cpcall(state.main, run_script, nullptr) != 0;
  state.server = nullptr;

  const bool compiled = state.compiled;
  if (failed || server.stopped()) {
    const bool has_text = !server.stopped() && lua_type(state.main, -1) == LUA_TSTRING;
    std::string_view error = server.stopped() ? server.stop_error() : std::string_view("ERR");
    if (has_text) error = lua_tostring(state.main, -1);
    reply_.clear();
    commands::reply_writer(reply_, script.version).error(error);
  }
  lua_settop(state.main, 0);
  if (state.spoilt || state.compiled_bytes > max_compiled_bytes ||
      state.used_bytes > max_idle_bytes || state.scratch.capacity() > 8 * mebibyte) {
    session_.reset();
  }
  return compiled;
}

void interpreter::trim() {
  if (reply_.capacity() > mebibyte) std::string().swap(reply_);
}

}  // namespace slotwise::scripts
