// What a script is given for a value that is still on the device.
//
// The attempt is lost anyway. But the longer the script survives, the more of its reads one attempt
// finds, and a script that uses a value would die of a null.
#include <algorithm>
#include <array>

#include "server/commands/registry.hpp"
#include "server/scripts/session.hpp"

namespace slotwise::scripts {
namespace {

constexpr std::string_view guessed_value = "0";  // It passes for text, a number and JSON.

struct guessed_form {
  std::string_view name;
  std::size_t words = 0;
};

constexpr auto forms_with_one_value = std::to_array<guessed_form>({
    {"get", 2},
    {"getdel", 2},
    {"getset", 3},
    {"hget", 3},
    {"lindex", 3},
    {"lmove", 5},
    {"lpop", 2},
    {"rpop", 2},
    {"rpoplpush", 3},
    {"spop", 2},
    {"srandmember", 2},
    {"zscore", 3},
});

// Each word after so many asks for a value.
constexpr auto forms_with_many_values =
    std::to_array<guessed_form>({{"hmget", 2}, {"mget", 1}, {"zmscore", 2}});

int guess_field(lua_State* lua) {
  lua_pushnumber(lua, 0);
  return 1;
}

}  // namespace

bool push_guessed_reply(lua_State* lua) {
  session& state = session_of(lua);
  const std::string_view name = commands::command_for(state.words)->info.name;
  const std::size_t words = state.words.size();
  const auto* const one = std::ranges::find(forms_with_one_value, name, &guessed_form::name);
  const auto* const many = std::ranges::find(forms_with_many_values, name, &guessed_form::name);
  if (name == "getex" || (one != forms_with_one_value.end() && one->words == words)) {
    push_text(lua, guessed_value);
  } else if (many != forms_with_many_values.end()) {
    const auto values = static_cast<int>(words - many->words);
    lua_createtable(lua, values, 0);
    for (int index = 1; index <= values; ++index) {
      push_text(lua, guessed_value);
      lua_rawseti(lua, -2, index);
    }
  } else {
    return false;
  }
  state.has_guessed = true;
  return true;
}

bool push_guessed_document(lua_State* lua, std::string_view json) {
  if (!session_of(lua).has_guessed || json != guessed_value) return false;
  lua_newtable(lua);
  lua_newtable(lua);
  lua_pushcfunction(lua, guess_field);
  lua_setfield(lua, -2, "__index");
  lua_setmetatable(lua, -2);
  return true;
}

}  // namespace slotwise::scripts
