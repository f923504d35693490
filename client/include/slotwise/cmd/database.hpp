// Commands on the whole data set. Each goes to every primary, and fails if any of them does.
#pragma once

#include <cstdint>

#include <slotwise/command.hpp>

namespace slotwise::cmd {

/// The sum over the primaries.
command<std::int64_t> db_size();

/// Deletes the keys of every database.
command<void> flush_all();

/// Deletes the keys of the client's database.
command<void> flush_db();

}  // namespace slotwise::cmd
