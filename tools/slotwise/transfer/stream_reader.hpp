// Reading a stream with its groups, consumers and pending entries.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "transfer/database.hpp"
#include "transfer/record.hpp"

namespace slotwise::program::transfer {

/// Asks for all of a stream, but for at most `limit` entries and as many pending in each group.
command<reply> ask_stream(const std::string& key, std::size_t limit);

/// The pieces in the answer, unless `limit` may have cut it short.
std::optional<std::vector<piece>> whole_stream(const reply& answered, std::size_t limit);

/// Entries that are added meanwhile are left out. Throws `bad_result_access`.
void read_large_stream(database& from, const std::string& key, const piece_visitor& visit);

}  // namespace slotwise::program::transfer
