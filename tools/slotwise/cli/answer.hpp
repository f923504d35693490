// What a command came to, and how that is printed.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include <slotwise/reply.hpp>
#include <slotwise/result.hpp>

namespace slotwise::program::cli {

/// The outcome of a command that was sent once for each of its keys.
struct split_answer {
  enum class merge : std::uint8_t { values, all_ok, sum };

  merge how = merge::values;
  std::vector<result<reply>> keys;
};

using answer = std::variant<result<reply>, split_answer>;

bool succeeded(const answer& outcome);

void print_as_text(const answer& outcome);
void print_as_json(const answer& outcome);

}  // namespace slotwise::program::cli
