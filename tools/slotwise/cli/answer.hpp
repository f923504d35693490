// What a command came to, and how that is printed.
#pragma once

#include <variant>
#include <vector>

#include <slotwise/proto/key_split.hpp>
#include <slotwise/reply.hpp>
#include <slotwise/result.hpp>

namespace slotwise::program::cli {

/// The outcome of a command that was sent once for each of its keys.
struct split_answer {
  using merge = proto::key_split::merge;

  merge how = merge::values;
  std::vector<result<reply>> keys;
};

using answer = std::variant<result<reply>, split_answer>;

bool succeeded(const answer& outcome);

void print_as_text(const answer& outcome);
void print_as_json(const answer& outcome);

}  // namespace slotwise::program::cli
