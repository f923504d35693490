// Appends the lengths and texts of the RDB format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace slotwise::dump {

/// The low `size` bytes of `number`, the highest first.
void append_big_endian(std::string& out, std::uint64_t number, std::size_t size);

void append_length(std::string& out, std::uint64_t length);

/// Compresses a long one, if that saves an eighth.
void append_text(std::string& out, std::string_view text);

}  // namespace slotwise::dump
