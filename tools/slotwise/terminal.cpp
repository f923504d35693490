// Writing text for people, such that nothing a server or a user supplied can steer the terminal.
#include "terminal.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include <fmt/core.h>

#include <slotwise/proto/text.hpp>
#include <slotwise/proto/utf8.hpp>

namespace slotwise::program {
namespace {

std::string escape_byte(char byte) {
  switch (byte) {
    case '\n': return "\\n";
    case '\r': return "\\r";
    case '\t': return "\\t";
    default: return fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
  }
}

std::string escape(std::string_view bytes, std::string_view behind_backslash) {
  std::string text;
  while (!bytes.empty()) {
    const proto::character next = proto::first_character(bytes);
    if (!next.harmless()) {
      text += escape_byte(bytes.front());
      bytes.remove_prefix(1);
      continue;
    }
    if (behind_backslash.find(bytes.front()) != std::string_view::npos) text += '\\';
    text += bytes.substr(0, next.size);
    bytes.remove_prefix(next.size);
  }
  return text;
}

}  // namespace

bool is_utf8(std::string_view bytes) noexcept {
  while (!bytes.empty()) {
    const std::size_t size = proto::first_character(bytes).size;
    if (size == 0) return false;
    bytes.remove_prefix(size);
  }
  return true;
}

std::string escaped(std::string_view bytes) { return escape(bytes, ""); }

std::string escaped_lines(std::string_view bytes) {
  std::string text;
  for (auto end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    const bool crlf = end > 0 && bytes[end - 1] == '\r';
    text += escaped(bytes.substr(0, crlf ? end - 1 : end)) + '\n';
    bytes.remove_prefix(end + 1);
  }
  return text + escaped(bytes);
}

std::string in_quotes(std::string_view bytes) { return '"' + escape(bytes, "\"\\") + '"'; }

std::string shell_word(std::string_view text) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyz0123456789-_./:,";
  if (!text.empty() && proto::to_lower(text).find_first_not_of(plain) == std::string::npos) {
    return std::string(text);
  }
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return word + '\'';
}

bool is_in_background(int descriptor) noexcept {
  const pid_t foreground = ::tcgetpgrp(descriptor);
  return foreground > 0 && foreground != ::getpgrp();
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return std::to_string(count) + ' ' + std::string(noun) + (count == 1 ? "" : "s");
}

void print_line(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() ||
      std::fputc('\n', stdout) == EOF || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  }
}

std::vector<std::string> table_lines(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], escaped(row[column]).size());
    }
  }
  std::vector<std::string> lines;
  for (const auto& row : rows) {
    std::string& line = lines.emplace_back();
    for (std::size_t column = 0; column < row.size(); ++column) {
      line += fmt::format("{:{}}  ", escaped(row[column]), widths[column]);
    }
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

void print_table(const std::vector<std::vector<std::string>>& rows) {
  for (const std::string& line : table_lines(rows)) print_line(line);
}

void print_notice(std::string_view text) {
  // There is nowhere left to report that this failed.
  static_cast<void>(std::fputs(("slotwise: " + escaped_lines(text) + "\n").c_str(), stderr));
}

}  // namespace slotwise::program
