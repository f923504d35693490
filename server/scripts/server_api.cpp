// The table that scripts know as `server` and as `redis`.
#include <algorithm>
#include <array>

#include "server/commands/registry.hpp"
#include "server/scripts/session.hpp"
#include "server/scripts/source.hpp"

namespace slotwise::scripts {
namespace {

int return_error(lua_State* lua, std::string_view text) {
  push_tagged(lua, "err", text);
  return 1;
}

int raise_error(lua_State* lua, std::string_view text) {
  return_error(lua, text);
  return lua_error(lua);
}

// Lua itself would keep only 14 digits.
void spell_number(lua_State* lua, int index) {
  const double number = lua_tonumber(lua, index);
  std::string& text = session_of(lua).scratch;
  text = spelling_of(number == 0 ? 0 : number);
  push_text(lua, text);
  lua_replace(lua, index);
}

// Puts the arguments in the session's `words`. Gives the error, if any.
std::string_view gather_words(lua_State* lua) {
  std::vector<std::string_view>& words = session_of(lua).words;
  words.clear();
  for (int index = 1; index <= lua_gettop(lua); ++index) {
    if (lua_type(lua, index) == LUA_TNUMBER) spell_number(lua, index);
    if (lua_type(lua, index) != LUA_TSTRING) {
      return "ERR Command arguments must be strings or integers";
    }
    words.push_back(text_at(lua, index));
  }
  return words.empty() ? "ERR Please specify at least one argument for this call" : "";
}

// Pushes the reply, and says whether it is an error.
bool call_command(lua_State* lua) {
  check_in(lua);
  if (const std::string_view error = gather_words(lua); !error.empty()) {
    return_error(lua, error);
    return true;
  }
  session& state = session_of(lua);
  state.scratch.clear();
  commands::reply_writer reply(state.scratch, state.version);
  state.server->call(state.words, reply);
  heed_stop(lua);
  lua_settop(lua, 2);  // The arguments may have filled the stack. These two name the command.
  if (state.server->missed() && push_guessed_reply(lua)) return false;
  lua_settop(lua, 0);
  if (state.parser.parse(state.scratch) != resp::parser::status::complete) {
    state.parser = {};
    lua_pushnil(lua);  // A command that missed a read may break off. The attempt does not count.
    return false;
  }
  push_reply(lua, state.parser.message());
  return state.parser.message().is_error();
}

int call_or_raise(lua_State* lua) { return call_command(lua) ? lua_error(lua) : 1; }

int call_or_return(lua_State* lua) {
  call_command(lua);
  return 1;
}

bool has_one_string(lua_State* lua) {
  return lua_gettop(lua) == 1 && lua_type(lua, 1) == LUA_TSTRING;
}

constexpr std::string_view not_one_string = "ERR wrong number or type of arguments";

int status_reply(lua_State* lua) {
  if (!has_one_string(lua)) return return_error(lua, not_one_string);
  push_tagged(lua, "ok", text_at(lua, 1));
  return 1;
}

int error_reply(lua_State* lua) {
  if (!has_one_string(lua)) return return_error(lua, not_one_string);
  const char* text = lua_tostring(lua, 1);
  if (*text == '-') ++text;
  const bool has_code = std::string_view(text).find(' ') != std::string_view::npos;
  const std::string_view whole = lua_pushfstring(lua, has_code ? "%s" : "ERR %s", text);
  return return_error(lua, whole.substr(0, whole.find_last_not_of("\r\n") + 1));
}

int sha1_in_hex(lua_State* lua) {
  if (lua_gettop(lua) != 1) return raise_error(lua, "ERR wrong number of arguments");
  const digest sha = digest_of(text_at(lua, 1));
  push_text(lua, sha.text());
  return 1;
}

int set_protocol(lua_State* lua) {
  if (lua_gettop(lua) != 1) return raise_error(lua, "ERR server.setresp() requires one argument.");
  const lua_Integer version = lua_tointeger(lua, 1);
  if (version != 2 && version != 3) return raise_error(lua, "ERR RESP version must be 2 or 3.");
  session_of(lua).version = static_cast<commands::protocol>(version);
  return 0;
}

int write_log(lua_State* lua) {
  using enum server::log::level;
  constexpr std::array levels = {debug, debug, info, warning};
  constexpr std::size_t max_line_bytes = 1024;
  if (lua_gettop(lua) < 2) {
    return raise_error(lua, "ERR server.log() requires two arguments or more.");
  }
  if (lua_isnumber(lua, 1) == 0) {
    return raise_error(lua, "ERR First argument must be a number (log level).");
  }
  const auto level = static_cast<std::size_t>(lua_tointeger(lua, 1));
  if (level >= levels.size()) return raise_error(lua, "ERR Invalid log level.");

  session& state = session_of(lua);
  state.scratch.clear();
  for (int index = 2; index <= lua_gettop(lua) && state.scratch.size() < max_line_bytes; ++index) {
    if (lua_isstring(lua, index) == 0) continue;
    const std::string_view word = text_at(lua, index);
    if (!state.scratch.empty()) state.scratch += ' ';
    state.scratch += word.substr(0, max_line_bytes - state.scratch.size());
  }
  state.server->log(levels.at(level), state.scratch);
  return 0;
}

// Replicas get a script's writes as one frame, so none can be left out.
int set_replication(lua_State* lua) {
  constexpr lua_Integer everywhere = 3;
  if (lua_gettop(lua) != 1) return raise_error(lua, "ERR server.set_repl() requires one argument.");
  const lua_Integer targets = lua_tointeger(lua, 1);
  if (targets == everywhere) return 0;
  return raise_error(
      lua,
      targets >= 0 && targets < everywhere
          ? "ERR slotwise-server stores and replicates every write: only REPL_ALL is possible"
          : "ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.");
}

int answer_true(lua_State* lua) {
  lua_pushboolean(lua, 1);
  return 1;
}

// The one user may do everything.
int check_permission(lua_State* lua) {
  if (const std::string_view error = gather_words(lua); !error.empty()) {
    return raise_error(lua, error);
  }
  if (commands::command_for(session_of(lua).words) != nullptr) return answer_true(lua);
  return raise_error(lua, "ERR Invalid command passed to server.acl_check_cmd()");
}

int no_breakpoint(lua_State* lua) {
  lua_pushboolean(lua, 0);
  return 1;
}

constexpr auto api_functions = std::to_array<luaL_Reg>({
    {"acl_check_cmd", check_permission},
    {"breakpoint", no_breakpoint},
    {"call", call_or_raise},
    {"debug", [](lua_State*) { return 0; }},
    {"error_reply", error_reply},
    {"log", write_log},
    {"pcall", call_or_return},
    {"replicate_commands", answer_true},
    {"set_repl", set_replication},
    {"setresp", set_protocol},
    {"sha1hex", sha1_in_hex},
    {"status_reply", status_reply},
    {nullptr, nullptr},
});

constexpr auto api_numbers = std::to_array<std::pair<const char*, int>>({
    {"LOG_DEBUG", 0},
    {"LOG_VERBOSE", 1},
    {"LOG_NOTICE", 2},
    {"LOG_WARNING", 3},
    {"REPL_NONE", 0},
    {"REPL_AOF", 1},
    {"REPL_REPLICA", 2},
    {"REPL_SLAVE", 2},
    {"REPL_ALL", 3},
    {"REDIS_VERSION_NUM", 0x070204},
    {"VALKEY_VERSION_NUM", 0x090100},
});

constexpr auto api_texts = std::to_array<std::pair<const char*, const char*>>({
    {"REDIS_VERSION", "7.2.4"},
    {"SERVER_NAME", "valkey"},
    {"VALKEY_VERSION", "9.1.0"},
});

}  // namespace

void add_server_api(lua_State* lua) {
  luaL_register(lua, "server", api_functions.data());
  for (const auto& [name, number] : api_numbers) {
    lua_pushinteger(lua, number);
    lua_setfield(lua, -2, name);
  }
  for (const auto& [name, text] : api_texts) {
    lua_pushstring(lua, text);
    lua_setfield(lua, -2, name);
  }
  lua_pop(lua, 1);
}

}  // namespace slotwise::scripts
