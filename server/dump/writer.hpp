// Appends the lengths and texts of the RDB format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace slotwise::dump {

void append_length(std::string& out, std::uint64_t length);

/// Compresses a long one, if that saves an eighth.
void append_text(std::string& out, std::string_view text);

}  // namespace slotwise::dump
