// A command is a form whose `$words` are filled in, followed by some of its options.
#include "server/commands/random_commands.hpp"

#include <slotwise/proto/command_table.hpp>
#include <slotwise/proto/text.hpp>
#include <slotwise/slot.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <vector>

namespace slotwise::test {
namespace {

struct command_form {
  unsigned weight;
  std::string_view words;  // A word with commas is one of its parts.
  std::string_view options = {};
  unsigned most_options = 3;
};

constexpr std::string_view set_options =
    "nx|xx|get|keepttl|persist|ifeq $value|ex $seconds|px $ms|exat $second|pxat $millisecond";
constexpr std::string_view scan_options =
    "match $pattern|count 3,10,100,5000,0,-1|novalues|noscores|type string,HASH,list,nothing";

constexpr auto forms = std::to_array<command_form>({
    {60, "set $string $value", set_options},
    {40, "get,get,get,strlen,getdel $string"},
    {30, "append,append,getset,setnx,delifeq $string $value"},
    {5, "setex $string $seconds $value"},
    {5, "psetex $string $ms $value"},
    {15, "getex $string", set_options, 2},
    {10, "mget $string", "$string"},
    {15, "mset,msetnx $string $value", "$string $value"},
    {8, "msetex 1 $string $value", set_options, 2},
    {8, "msetex 2 $string $value $string $value", set_options, 2},
    {25, "getrange,substr $string $index $index"},
    {25, "setrange $string $offset $value"},
    {15, "incr,decr $counter"},
    {15, "incrby,decrby $counter $integer"},
    {15, "incrbyfloat $counter $float"},
    {10, "set $counter $integer,$float"},
    {8, "mset {t}a $text {t}b $text"},
    {15, "lcs {t}a {t}b,{t}a,{t}none", "len|idx|idx|withmatchlen|minmatchlen -1,0,2,3"},
    {2, "lcs $hash {a}none"},

    {8, "del,unlink $key", "$key", 1},
    {10, "exists,touch $key", "$key"},
    {5, "type $key"},
    {8, "rename,renamenx $key $key"},
    {8, "copy $key $key", "replace|replace|db 0,0,1,-1,4294967296"},
    {10, "expire $key $seconds", "nx|xx|gt|lt", 2},
    {10, "pexpire $key $ms", "nx|xx|gt|lt", 2},
    {10, "expireat $key $second", "nx|xx|gt|lt", 2},
    {10, "pexpireat $key $millisecond", "nx|xx|gt|lt", 2},
    {40, "ttl,pttl,expiretime,pexpiretime,persist $key"},

    {60, "hset,hset,hmset $hash $field $value", "$field $value"},
    {8, "hset $hash $many_pairs"},
    {6, "hdel,hmget $hash $many_fields"},
    {10, "hsetnx $hash $field $value"},
    {40, "hget,hget,hexists,hstrlen $hash $field"},
    {30, "hmget,hdel $hash $field", "$field"},
    {10, "hgetdel $hash fields 2,2,2,2,1,0 $field $field"},
    {15, "hlen,hlen,hgetall,hkeys,hvals $hash"},
    {15, "hincrby $hash $field $integer"},
    {15, "hincrbyfloat $hash $field $float"},
    {3, "hrandfield $hash"},
    {8, "hrandfield $hash 0,1,-1,3,-3,40,-40,4611686018427387904", "withvalues", 2},
    {10, "hscan $hash 0", scan_options, 2},
    {10, "hset $ordered $text,a,b,c,d $text"},
    {4, "hdel $ordered a,b,c,d"},
    {6, "hgetall,hkeys,hvals $ordered"},

    {10, "set $text,$text,{a}a,{a}ab,{b}a 1"},
    {20, "keys $pattern"},
    {10, "scan 0", scan_options},
    {2, "scan,hscan -1,x,,1x,18446744073709551616 0"},
    {6, "dbsize,randomkey"},
    {1, "flushall,flushdb", "sync|async|now", 2},
});

const std::map<std::string_view, std::string_view> listed_words = {
    {"$ordered", ordered_hash},
    {"$integer", "0,1,-1,7,-12,100,9223372036854775807,-9223372036854775808,4611686018427387904"},
    {"$float", "0.1,-0.1,1.5,-2.25,3e3,1e-17,-1e-30,0x1p4,.5,5.,+7,1e4932,1e-4940,1e-5000,inf,-0"},
    {"$index",
     "0,1,-1,5,-5,16383,16384,-16385,32768,70000,-70000,9223372036854775807,"
     "-9223372036854775808"},
    {"$offset", "0,1,5,16380,16383,16384,32767,32768,70000,-1,536870913,9223372036854775807"},
    {"$second", "4102444800,4102444800,4102444801,5000000000,9223372036854775,9223372036854776,1"},
    {"$millisecond", "4102444800000,4102444800499,4102444800500,9223372036854775807,1"},
};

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

// Valkey 9.1.0 lets MSETEX write keys of several slots, and then cannot find them.
bool is_msetex_across_slots(const command_words& command) {
  if (!proto::equal_ignoring_case(command[0], "msetex")) return false;
  const std::vector<std::string_view> words(command.begin(), command.end());
  const auto keys = proto::keys_of(*proto::find_command("msetex"), words);
  return std::ranges::any_of(keys, [&](auto key) { return slot_of(key) != slot_of(keys[0]); });
}

}  // namespace

command_words random_commands::next() {
  unsigned total = 0;
  for (const command_form& form : forms) total += form.weight;
  auto drawn = dice_.below(total);
  const auto* form = forms.begin();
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
  return is_msetex_across_slots(command) ? next() : command;
}

void random_commands::spoil(command_words& command) {
  std::string& word = command[dice_.below(command.size())];
  const std::uint64_t way = dice_.below(5);
  if (way == 0) {
    command.push_back(one_of(junk));
  } else if (way == 1 && command.size() > 1) {
    command.pop_back();
  } else if (way == 2 || &word == command.data()) {
    for (char& c : word) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  } else {
    word = one_of(junk);
  }
}

void random_commands::expand(std::string_view form, command_words& command) {
  for (const std::string_view word : split(form, ' ')) expand_word(one_of(word), command);
}

void random_commands::expand_word(std::string_view word, command_words& command) {
  const auto add = [&](std::string text) { command.push_back(std::move(text)); };
  if (const auto listed = listed_words.find(word); listed != listed_words.end()) {
    return add(one_of(listed->second));
  }
  if (word == "$key") return add(key({}));
  if (word == "$string") return add(key("s1,s2,s3"));
  if (word == "$counter") return add(key("n1,n2"));
  if (word == "$hash") return add(key("h1,h2"));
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
  const bool any = usual_names.empty() || dice_.one_in(15);
  return tag_ + one_of(any ? "s1,s2,s3,n1,n2,h1,h2,none" : usual_names);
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
  if (dice_.one_in(15))
    return std::string(dice_.one_in(2) ? 1500 : 17'000, 'f').append(one_of(",a"));
  if (dice_.one_in(4)) return "f" + std::to_string(dice_.below(1200));
  return one_of(std::string_view("f1,f2,f3,n,,a\0b", 15));
}

}  // namespace slotwise::test
