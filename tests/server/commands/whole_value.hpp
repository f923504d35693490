// For tests that move values between servers of different makes.
#pragma once

#include <string>
#include <vector>

#include "support/raw_client.hpp"

namespace slotwise::test {

/// Split at spaces.
command_words words_in(const std::string& line);
std::vector<command_words> lines(const std::vector<std::string>& all);

/// In a form that is the same for all servers. Empty only for a key that is absent.
/// `of_consumers` is what it takes of all that XINFO STREAM tells of each.
std::vector<std::string> value_in(raw_client& server, const std::string& key,
                                  const std::string& of_consumers = "name seen-time pending");

}  // namespace slotwise::test
