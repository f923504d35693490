// Reads a text file as any editor may have saved it.
#include "server/cluster/text_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <string_view>
#include <system_error>

#include <slotwise/proto/quantity.hpp>

namespace slotwise::server {
namespace {

std::string read_bytes(const std::string& path, std::size_t max_bytes) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"), close);

  std::string bytes;
  std::array<char, 4096> piece{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    bytes.append(piece.data(), std::fread(piece.data(), 1, piece.size(), file.get()));
    if (bytes.size() > max_bytes) {
      throw unreadable_file("it is larger than " + proto::format_size(max_bytes));
    }
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw unreadable_file("cannot read it: " + std::generic_category().message(errno));
  }
  return bytes;
}

}  // namespace

std::string read_text_file(const std::string& path, std::size_t max_bytes) {
  const std::string bytes = read_bytes(path, max_bytes);
  if (bytes.find('\0') != std::string::npos) {
    throw unreadable_file("it is UTF-16, or not text: save it as UTF-8");
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string_view rest = bytes;
  while (rest.starts_with(byte_order_mark)) rest.remove_prefix(byte_order_mark.size());

  std::string text;
  for (; !rest.empty(); rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1)) {
    text += rest.front() == '\r' ? '\n' : rest.front();
  }
  return text;
}

std::optional<std::string> read_password_line(const std::string& path) {
  std::string text = read_text_file(path, 4096);
  while (text.ends_with('\n')) text.pop_back();
  if (text.empty() || text.find('\n') != std::string::npos) return std::nullopt;
  return text;
}

std::size_t column_after(std::string_view line_start) noexcept {
  const auto starts_a_character = [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; };
  return std::ranges::count_if(line_start, starts_a_character) + 1;
}

}  // namespace slotwise::server
