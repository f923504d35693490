// A command is a form whose `$words` are filled in, followed by some of its options.
#include "server/commands/random_commands.hpp"

#include <slotwise/proto/command_table.hpp>
#include <slotwise/proto/text.hpp>
#include <slotwise/slot.hpp>

#include <algorithm>
#include <vector>

namespace slotwise::test {
namespace {

// No small positive number, which could become an expiry that passes during the test.
constexpr std::string_view junk =
    ",0,-1,-0,007,+1, 1,1 ,1.0,1e3,nan,x,a\r\nb,nx,count,9223372036854775807,"
    "9223372036854775808,-9223372036854775808";

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t at = 0; at <= text.size(); at += parts.back().size() + 1) {
    parts.push_back(text.substr(at, text.find(separator, at) - at));
  }
  return parts;
}

// Valkey 9.1.0 cuts LSET's index to 32 bits, and so may write an element that was not meant.
bool is_lset_at_huge_index(const command_words& command) {
  return command.size() > 2 && proto::equal_ignoring_case(command[0], "lset") &&
         command[2].size() > 10;
}

// Valkey 9.1.0 lets MSETEX write keys of several slots, and then cannot find them. And where a
// count of keys is too high, it complains of that and we of the slots. Of STORE and STOREDIST it
// checks only the last.
bool counts_keys_across_slots(const command_words& command) {
  using enum proto::movable_keys;
  const proto::command_info* info = proto::find_command(command[0]);
  const proto::movable_keys kind = info != nullptr ? info->movable : none;
  if (kind == none || kind == streams) return false;
  const std::vector<std::string_view> words(command.begin(), command.end());
  const auto keys = proto::keys_of(*info, words);
  return std::ranges::any_of(keys, [&](auto key) { return slot_of(key) != slot_of(keys[0]); });
}

}  // namespace

random_commands::random_commands(std::uint64_t seed, const family& focus)
    : dice_(seed), focus_(focus) {
  for (const family* each : all_families()) {
    for (const auto& [word, names] : each->keys) all_keys_.append(names).append(",");
  }
  all_keys_ += "none";
}

command_words random_commands::next() {
  const auto families = all_families();
  const auto& forms = (dice_.one_in(8)    ? families[dice_.below(families.size())]
                       : dice_.one_in(12) ? &key_family()
                                          : &focus_)
                          ->forms;
  unsigned total = 0;
  for (const command_form& form : forms) total += form.weight;
  auto drawn = dice_.below(total);
  auto form = forms.begin();
  for (; drawn >= form->weight; ++form) drawn -= form->weight;
  // Or nothing would live to grow large.
  if (form->words.starts_with("flush") && !dice_.one_in(2)) return next();

  tag_ = one_of("{a},{a},{a},{b},{c}");
  command_words command;
  expand(form->words, command);
  if (!form->options.empty()) {
    const auto options = split(form->options, '|');
    for (auto left = dice_.below(form->most_options + 1); left > 0; --left) {
      expand(options[dice_.below(options.size())], command);
    }
  }
  if (dice_.one_in(10)) spoil(command);
  return counts_keys_across_slots(command) || is_lset_at_huge_index(command) ? next() : command;
}

void random_commands::spoil(command_words& command) {
  std::string& word = command[dice_.below(command.size())];
  const std::uint64_t way = dice_.below(5);
  if (way == 0) {
    command.push_back(one_of(junk));
  } else if (way == 1 && command.size() > 1) {
    command.pop_back();
  } else if (way == 2 || &word == command.data()) {
    word = proto::to_upper(word);
  } else {
    word = one_of(junk);
  }
}

void random_commands::expand(std::string_view form, command_words& command) {
  for (const std::string_view word : split(form, ' ')) expand_word(one_of(word), command);
}

void random_commands::expand_word(std::string_view word, command_words& command) {
  const auto add = [&](std::string text) { command.push_back(std::move(text)); };
  if (!word.starts_with('$')) return add(std::string(word));
  for (const family* each : all_families()) {
    if (each->keys.contains(word)) return add(key(each->keys.at(word)));
    if (each->listed_words.contains(word)) return add(one_of(each->listed_words.at(word)));
    if (each->expand != nullptr && each->expand(word, *this, command)) return;
  }
  if (word == "$key") {
    const bool of_focus = !focus_.keys.empty() && dice_.one_in(2);
    return add(key(of_focus ? focus_.keys.begin()->second : all_keys_));
  }
  if (word == "$value") return add(value());
  if (word == "$field") return add(field());
  if (word == "$text") return add(letters("aab-]^\\\xe9", dice_.below(dice_.one_in(2) ? 4 : 30)));
  if (word == "$pattern") {
    const std::string start = one_of(",,,*,f,{a},{b},{");  // Compilers order a sum differently.
    return add(start + letters("***??[[]]^-\\aab1}\xe9", dice_.below(6)));
  }
  if (word == "$seconds" || word == "$ms") {
    // So far apart that the moment at which they are given never decides which is later.
    const auto seconds = dice_.between(relative_expiries_from, 10'000 * relative_expiries_from);
    return add(std::to_string(word == "$ms" ? 1000 * seconds : seconds));
  }
  if (word == "$many_fields" || word == "$many_pairs") {
    const std::uint64_t first = dice_.below(600);
    const std::uint64_t end = first + dice_.between(100, 600);
    for (std::uint64_t number = first; number < end; ++number) {
      add("f" + std::to_string(number));
      if (word == "$many_pairs") add(dice_.bytes(dice_.below(40)));
    }
    return;
  }
  add(std::string(word));
}

std::string random_commands::one_of(std::string_view choices) {
  const auto parts = split(choices, ',');
  return std::string(parts[dice_.below(parts.size())]);
}

std::string random_commands::letters(std::string_view alphabet, std::size_t size) {
  std::string text(size, '\0');
  for (char& letter : text) letter = alphabet[dice_.below(alphabet.size())];
  return text;
}

std::string random_commands::key(std::string_view usual_names) {
  if (dice_.one_in(40)) return one_of("{a},{b},{c}") + std::string("\0\r\n\xff", 4);
  return tag_ + one_of(dice_.one_in(15) ? all_keys_ : usual_names);
}

// Near the sizes at which a string, a hash or one of its texts goes onto pages.
std::string random_commands::value() {
  switch (dice_.below(12)) {
    case 0: return dice_.bytes(dice_.between(1499, 1502));
    case 1: return dice_.bytes(dice_.between(16370, 16386));
    case 2: return dice_.bytes(dice_.one_in(3) ? 32768 : dice_.below(60'000));
    case 3: return std::string(20'000, 'x').append(one_of("a,b"));
    case 4:
    case 5:
    case 6: return dice_.bytes(dice_.below(200));
    default: return one_of(",a,a,b,10,-3,2.5");
  }
}

std::string random_commands::field() {
  if (dice_.one_in(15)) {
    return std::string(dice_.one_in(2) ? 1500 : 17'000, 'f').append(one_of(",a"));
  }
  if (dice_.one_in(4)) return "f" + std::to_string(dice_.below(1200));
  return one_of(std::string_view("f1,f2,f3,n,,a\0b", 15));
}

}  // namespace slotwise::test
