// Random data commands, most of them valid, whose replies do not depend on when they run.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/storage/simulated_disk.hpp"
#include "support/raw_client.hpp"

namespace slotwise::test {

/// A hash that stays so small that both servers keep the order of its fields.
inline constexpr std::string_view ordered_hash = "{a}ordered";

/// An expiry that counts from now lands beyond this second, and one that is given outright before.
inline constexpr std::int64_t relative_expiries_from = 10'000'000'000;

class random_commands {
public:
  explicit random_commands(std::uint64_t seed) : dice_(seed) {}

  command_words next();

private:
  void expand(std::string_view form, command_words& command);
  void expand_word(std::string_view word, command_words& command);
  void spoil(command_words& command);
  std::string one_of(std::string_view choices);
  std::string letters(std::string_view alphabet, std::size_t size);
  std::string key(std::string_view usual_names);
  std::string value();
  std::string field();

  dice dice_;
  std::string tag_;  // Of the command that is being made.
};

}  // namespace slotwise::test
