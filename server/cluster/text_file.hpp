// Reads a small file that a person wrote.
#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace slotwise::server {

/// The cause, without the file's name or any of its contents.
class unreadable_file : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Drops a byte order mark, and makes every line end with `\n` alone. Throws `unreadable_file`.
std::string read_text_file(const std::string& path, std::size_t max_bytes);

/// The file's one line, or nothing if it has none or several. Throws `unreadable_file`.
std::optional<std::string> read_password_line(const std::string& path);

/// The column, in characters and from 1, of what follows `line_start` in a line.
std::size_t column_after(std::string_view line_start) noexcept;

}  // namespace slotwise::server
