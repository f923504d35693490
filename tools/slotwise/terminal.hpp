// Writing text for people, such that nothing a server or a user supplied can steer the terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace slotwise::program {

enum class line_style : std::uint8_t { plain, heading, alarm };

struct styled_line {
  std::string text;  ///< Escaped already.
  line_style style = line_style::plain;
};

/// Whether `descriptor` is a terminal that would stop this process for reading or setting it up.
bool is_in_background(int descriptor) noexcept;

bool is_utf8(std::string_view bytes) noexcept;

/// `bytes` with control characters and whatever is not UTF-8 spelt as `\n`, `\t` or `\xNN`.
std::string escaped(std::string_view bytes);

/// The same, except that line ends stay line ends.
std::string escaped_lines(std::string_view bytes);

/// `bytes` escaped between double quotes, in the form that `slotwise cli` reads back.
std::string in_quotes(std::string_view bytes);

/// `text` as one word of a shell command, in quotes unless it needs none. It is not escaped.
std::string shell_word(std::string_view text);

/// `1 slot`, `2 slots`.
std::string counted(std::uint64_t count, std::string_view noun);

/// Writes `text` as it is and a newline to standard output, and flushes. Throws if that fails.
void print_line(std::string_view text);

/// Rows of cells, escaped and in columns.
std::vector<std::string> table_lines(const std::vector<std::vector<std::string>>& rows);

/// Writes those to standard output.
void print_table(const std::vector<std::vector<std::string>>& rows);

/// Writes `text`, escaped, to standard error after the program's name.
void print_notice(std::string_view text);

}  // namespace slotwise::program
