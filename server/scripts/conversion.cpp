// Replies as Lua values, and Lua values as replies.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <type_traits>

#include "server/commands/scores.hpp"
#include "server/scripts/session.hpp"

// NOLINTBEGIN(misc-no-recursion): the parser and `max_depth` bound it.
namespace slotwise::scripts {
namespace {

void push_aggregate(lua_State* lua, resp::view reply) {
  const int size = static_cast<int>(reply.size());
  if (reply.kind() != resp::type::map && reply.kind() != resp::type::set) {
    lua_createtable(lua, size, 0);
    int index = 0;
    for (const resp::view element : reply) {
      push_reply(lua, element);
      lua_rawseti(lua, -2, ++index);
    }
    return;
  }
  const bool is_map = reply.kind() == resp::type::map;
  lua_createtable(lua, 0, 1);
  lua_newtable(lua);
  for (auto element = reply.begin(); element != reply.end();) {
    push_reply(lua, *element++);
    is_map ? push_reply(lua, *element++) : lua_pushboolean(lua, 1);
    lua_rawset(lua, -3);
  }
  lua_setfield(lua, -2, is_map ? "map" : "set");
}

// Writes the value on top of the stack, which stays as it is.
class value_writer {
public:
  explicit value_writer(lua_State* lua) noexcept
      : lua_(lua), state_(session_of(lua)), out_(*state_.result, state_.script->version) {}

  void write(int depth) {
    // A table that is reached in many ways is written as often.
    if (state_.result->size() > state_.script->memory_bytes) stop_for_memory(state_);
    if (++values_ % 4096 == 0 || state_.server->stopped()) check_in(lua_);
    if (depth > max_depth || lua_checkstack(lua_, 8) == 0) {
      return out_.error("ERR reached lua stack limit");
    }
    const int value = lua_gettop(lua_);
    switch (lua_type(lua_, value)) {
      case LUA_TSTRING: return out_.string(text_at(lua_, value));
      case LUA_TNUMBER: return out_.integer(truncated(lua_tonumber(lua_, value)));
      case LUA_TBOOLEAN: return write_boolean(lua_toboolean(lua_, value) != 0);
      case LUA_TTABLE: write_table(value, depth); return lua_settop(lua_, value);
      default: return out_.null();
    }
  }

private:
  static constexpr int max_depth = 1000;

  static std::int64_t truncated(double number) noexcept {
    return std::abs(number) < 0x1p63 ? static_cast<std::int64_t>(number) : INT64_MIN;
  }

  void write_boolean(bool value) {
    if (state_.version != commands::protocol::resp3) return value ? out_.integer(1) : out_.null();
    out_.resp3() ? out_.encoded(value ? "#t\r\n" : "#f\r\n") : out_.integer(value ? 1 : 0);
  }

  // If so, the field is on top.
  bool has(int table, const char* field, int type) {
    if (push_field(lua_, table, field) == type) return true;
    lua_pop(lua_, 1);
    return false;
  }

  void write_table(int table, int depth) {
    if (has(table, "err", LUA_TSTRING)) {
      const std::string_view text = lua_tostring(lua_, -1);
      return out_.error(text.substr(0, text.find_last_not_of("\r\n") + 1));
    }
    if (has(table, "ok", LUA_TSTRING)) return out_.status(lua_tostring(lua_, -1));
    if (has(table, "double", LUA_TNUMBER)) return write_double(lua_tonumber(lua_, -1));
    if (has(table, "big_number", LUA_TSTRING)) return write_big_number(text_at(lua_, -1));
    if (has(table, "verbatim_string", LUA_TTABLE) && has(table + 1, "format", LUA_TSTRING) &&
        has(table + 1, "string", LUA_TSTRING)) {
      return write_verbatim(text_at(lua_, -2), text_at(lua_, -1));
    }
    lua_settop(lua_, table);
    if (has(table, "map", LUA_TTABLE)) return write_entries(true, depth);
    if (has(table, "set", LUA_TTABLE)) return write_entries(false, depth);

    int size = 0;
    for (; lua_rawgeti(lua_, table, size + 1), !lua_isnil(lua_, -1); lua_pop(lua_, 1)) ++size;
    out_.array(static_cast<std::size_t>(size));
    for (int index = 1; index <= size; ++index) {
      lua_settop(lua_, table);
      lua_rawgeti(lua_, table, index);
      write(depth + 1);
    }
  }

  void write_entries(bool with_values, int depth) {
    const int table = lua_gettop(lua_);
    std::size_t size = 0;
    for (lua_pushnil(lua_); lua_next(lua_, table) != 0; lua_pop(lua_, 1)) ++size;
    with_values ? out_.map(size) : out_.set(size);
    for (lua_pushnil(lua_); size > 0 && lua_next(lua_, table) != 0; lua_pop(lua_, 1), --size) {
      lua_pushvalue(lua_, -2);
      write(depth + 1);
      lua_pop(lua_, 1);
      if (with_values) write(depth + 1);
    }
    // A weak table may have lost entries since they were counted.
    for (size *= with_values ? 2 : 1; size > 0; --size) out_.null();
  }

  // These three call nothing of Lua's.

  void write_double(double number) { out_.real(spelling_of(number)); }

  void write_big_number(std::string_view digits) {
    std::string text(digits);
    std::ranges::replace_if(text, [](char c) { return c == '\r' || c == '\n'; }, ' ');
    out_.resp3() ? out_.encoded("(" + text + "\r\n") : out_.string(text);
  }

  void write_verbatim(std::string_view format, std::string_view text) {
    if (!out_.resp3()) return out_.string(text);
    std::string prefix(format);
    prefix.resize(3, ' ');
    resp::append_header(*state_.result, '=', std::ssize(text) + 4);
    state_.result->append(prefix).append(":").append(text).append("\r\n");
  }

  lua_State* lua_;
  session& state_;
  commands::reply_writer out_;
  std::size_t values_ = 0;
};

static_assert(std::is_trivially_destructible_v<value_writer>);

}  // namespace

std::string spelling_of(double number) {
  return std::isnan(number) ? "nan" : commands::format_score(number);
}

void push_tagged(lua_State* lua, const char* tag, std::string_view text) {
  lua_createtable(lua, 0, 1);
  push_text(lua, text);
  lua_setfield(lua, -2, tag);
}

void push_reply(lua_State* lua, resp::view reply) {
  luaL_checkstack(lua, 4, "the reply is nested too deeply");
  switch (reply.kind()) {
    case resp::type::string: return push_text(lua, reply.text());
    case resp::type::integer: return lua_pushnumber(lua, static_cast<lua_Number>(reply.integer()));
    case resp::type::boolean: return lua_pushboolean(lua, static_cast<int>(reply.integer()));
    case resp::type::status: return push_tagged(lua, "ok", reply.text());
    case resp::type::error: return push_tagged(lua, "err", reply.text());
    case resp::type::big_number: return push_tagged(lua, "big_number", reply.text());
    case resp::type::null:
      if (session_of(lua).version == commands::protocol::resp3) return lua_pushnil(lua);
      return lua_pushboolean(lua, 0);
    case resp::type::real:
      lua_createtable(lua, 0, 1);
      lua_pushnumber(lua, std::strtod(reply.text().data(), nullptr));  // A CR ends it.
      return lua_setfield(lua, -2, "double");
    default: return push_aggregate(lua, reply);
  }
}

void pop_as_reply(lua_State* lua) {
  value_writer(lua).write(1);
  lua_pop(lua, 1);
}

}  // namespace slotwise::scripts
// NOLINTEND(misc-no-recursion)
