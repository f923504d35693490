// Ways to compare replies that need not be the same byte for byte.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "support/raw_client.hpp"

namespace slotwise::test {

/// Whether two aggregates hold the same elements, taken `width` (1 or 2) at a time.
bool same_in_any_order(const std::string& expected, const std::string& got, std::size_t width);

/// The types and lengths of a reply's aggregates.
std::string shape_of(const raw_reply& reply);

/// Appends all the strings in a reply.
void flatten(const raw_reply& reply, std::vector<std::string>& texts);

/// Whether `keyword` is among the words, in any case.
bool has_word(const command_words& command, std::string_view keyword);

/// If Valkey refuses a command, which changes nothing, expects the same error and says so.
bool both_refuse(const command_words& command, raw_client& valkey, raw_client& ours);

/// Expects two whole scans to find the same. Each result has `width` elements.
void compare_scans(const command_words& command, std::size_t cursor_at, std::size_t width,
                   raw_client& valkey, raw_client& ours);

}  // namespace slotwise::test
