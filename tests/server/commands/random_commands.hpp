// Random data commands, most of them valid, whose replies do not depend on when they run.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/commands/family.hpp"
#include "server/storage/simulated_disk.hpp"
#include "support/raw_client.hpp"

namespace slotwise::test {

/// An expiry that counts from now lands beyond this second, and one that is given outright before.
inline constexpr std::int64_t relative_expiries_from = 10'000'000'000;

inline constexpr std::string_view scan_options =
    "match $pattern|count 3,10,100,5000,0,-1|novalues|noscores|type string,HASH,list,nothing";

class random_commands {
public:
  /// Most commands are of `focus`.
  random_commands(std::uint64_t seed, const family& focus);

  command_words next();

  // For the families' own words.
  dice& chance() noexcept { return dice_; }
  void expand(std::string_view form, command_words& command);
  std::string one_of(std::string_view choices);
  std::string letters(std::string_view alphabet, std::size_t size);
  std::string value();
  std::string field();

private:
  void expand_word(std::string_view word, command_words& command);
  void spoil(command_words& command);
  std::string key(std::string_view usual_names);

  dice dice_;
  const family& focus_;
  std::string all_keys_;
  std::string tag_;  // Of the command that is being made.
};

}  // namespace slotwise::test
