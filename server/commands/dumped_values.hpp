// Between stored values and the contents of DUMP's payloads.
#pragma once

#include <optional>
#include <string_view>

#include "server/commands/data_command.hpp"
#include "server/dump/content.hpp"
#include "server/storage/transaction.hpp"

namespace slotwise::commands {

/// Its texts lie in the transaction and in `store`. Nothing if the attempt is incomplete, or if it
/// has written the error.
std::optional<dump::content> content_of(data_call& call, const storage::record& stored,
                                        dump::text_store& store);

/// Whether no part of it is beyond what its type holds.
bool is_storable(const dump::content& value);

/// Replaces whatever `key` holds with a value that does not expire. Reads nothing.
void put_content(storage::transaction& data, std::string_view key, const dump::content& value);

}  // namespace slotwise::commands
