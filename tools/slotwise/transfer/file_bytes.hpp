// What ledgers and backups share: numbers as bytes, locks, and whole reads and writes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include <slotwise/local/descriptor.hpp>

namespace slotwise::program::transfer {

/// Eight bytes, the lowest first.
void append_fixed(std::string& out, std::uint64_t number);
std::uint64_t fixed_at(std::string_view bytes, std::size_t offset);

/// Opens `file`, creating it for its owner alone. Throws `if_taken` if another process
/// has done the same.
local::descriptor lock_file(const std::filesystem::path& file, const std::string& if_taken);

// In these, `name` is for the exception.
/// Gives less than `size` only at the end of the file.
std::string read_at(const local::descriptor& file, std::uint64_t offset, std::size_t size,
                    const std::filesystem::path& name);
void write_at(const local::descriptor& file, std::uint64_t offset, std::string_view bytes,
              const std::filesystem::path& name);
void cut_to(const local::descriptor& file, std::uint64_t size, const std::filesystem::path& name);

}  // namespace slotwise::program::transfer
