// What the functions that Lua calls share. Only for this layer.
//
// Lua is C, and reports an error with longjmp, which runs no destructors. Nearly any call of its
// API may do so. Hence the rule for every function here that takes a `lua_State*`: nothing with a
// destructor is alive on the stack during such a call. Strings and vectors live in the `session`.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <lua.hpp>

#include <slotwise/resp/parser.hpp>

#include "server/scripts/interpreter.hpp"

namespace slotwise::scripts {

/// One Lua state, and the script that is running in it.
struct session {
  session() = default;
  session(const session&) = delete;
  session& operator=(const session&) = delete;
  ~session() {
    if (main != nullptr) lua_close(main);
  }

  lua_State* main = nullptr;
  bool spoilt = false;  ///< The next script needs a fresh state.
  bool json_settings_changed = false;
  std::size_t compiled_bytes = 0;

  std::size_t used_bytes = 0;
  std::size_t max_bytes = SIZE_MAX;
  std::size_t collect_at_bytes = SIZE_MAX;
  std::size_t unchecked_bytes = 0;  ///< Allocated since the host last checked in.
  std::size_t unchecked_work = 0;   ///< Likewise, by `count_work`.
  std::size_t unrefused_bytes = 0;  ///< Granted in advance, to a function that must not fail.

  // Of the running script.
  host* server = nullptr;
  const invocation* script = nullptr;
  std::string* result = nullptr;
  bool compiled = false;
  bool has_guessed = false;
  commands::protocol version = commands::protocol::resp2;  ///< Of `redis.setresp`.
  std::optional<std::array<unsigned short, 3>> dice;

  // Of the command that it calls.
  std::vector<std::string_view> words;
  std::string scratch;
  resp::parser parser;
};

inline session& session_of(lua_State* lua) noexcept {
  void* owner = nullptr;
  lua_getallocf(lua, &owner);
  return *static_cast<session*>(owner);
}

/// A string, or a number, which it turns into one in place. Otherwise empty.
inline std::string_view text_at(lua_State* lua, int index) {
  std::size_t size = 0;
  const char* const bytes = lua_tolstring(lua, index, &size);
  return {bytes, size};
}

inline void push_text(lua_State* lua, std::string_view text) {
  lua_pushlstring(lua, text.empty() ? "" : text.data(), text.size());
}

/// Pushes the field of the table at the positive `index`, whatever its metatable says, and gives
/// the field's type.
inline int push_field(lua_State* lua, int index, const char* name) {
  lua_pushstring(lua, name);
  lua_rawget(lua, index);
  return lua_type(lua, -1);
}

// interpreter.cpp

/// Unwinds the script if its host has stopped it.
void heed_stop(lua_State* lua);
/// Lets the host look at the time, collects garbage if memory is short, and heeds a stop.
void check_in(lua_State* lua);
/// For a library function that is about to do the work of so many instructions, unseen by the hook.
void count_work(lua_State* lua, std::size_t instructions);
void stop_for_memory(session& state);

// guesses.cpp: each says whether it has pushed a value.

/// For the session's command, which has missed a record. Unlike its reply, it has no nulls.
bool push_guessed_reply(lua_State* lua);
/// If `json` is such a guess: a table in which every field is 0.
bool push_guessed_document(lua_State* lua, std::string_view json);

// conversion.cpp

/// With all the digits that it takes to read it back.
std::string spelling_of(double number);
/// Pushes a table with one field, such as `{ok = "PONG"}`.
void push_tagged(lua_State* lua, const char* tag, std::string_view text);
void push_reply(lua_State* lua, resp::view reply);
/// Pops a value, and appends it to the session's `result`.
void pop_as_reply(lua_State* lua);

// These prepare the globals of a new state, in this order.

void guard_libraries(lua_State* lua);
void guard_tables(lua_State* lua);
void guard_json(lua_State* lua);
void add_server_api(lua_State* lua);
/// Leaves the writable globals in the registry, under `globals_key`.
void make_read_only(lua_State* lua);

inline constexpr const char* globals_key = "slotwise.globals";

// table_guards.cpp

/// Looks at the arguments of `table.insert`, whose guard is in read_only.cpp.
void admit_insert(lua_State* lua);

// library_guards.cpp

/// Replaces the C function `library.name` with `guard`, which looks at the arguments and then ends
/// with `return run_guarded(lua)`. So errors have the place and the name that they would have had.
void install_guard(lua_State* lua, const char* library, const char* name, lua_CFunction guard);
int run_guarded(lua_State* lua);

}  // namespace slotwise::scripts
