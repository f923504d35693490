// The C library reads the loose forms, since they are whatever it accepts. The server never leaves
// the "C" locale.
#include "server/commands/numbers.hpp"

#include <array>
#include <cctype>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include <slotwise/proto/text.hpp>

namespace slotwise::commands {

std::optional<std::int64_t> parse_integer(std::string_view text) noexcept {
  if ((text.starts_with('0') && text.size() > 1) || text.starts_with("-0")) return std::nullopt;
  return proto::parse_number<std::int64_t>(text.substr(0, max_number_bytes));
}

std::optional<long double> parse_float(std::string_view text) {
  if (text.empty() || text.size() > max_number_bytes) return std::nullopt;
  if (std::isspace(static_cast<unsigned char>(text.front())) != 0) return std::nullopt;
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const long double number = std::strtold(terminated.c_str(), &end);
  const bool out_of_range = errno == ERANGE && (std::isinf(number) || number == 0);
  if (end != terminated.data() + terminated.size() || out_of_range || std::isnan(number)) {
    return std::nullopt;
  }
  return number;
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text) {
  if (text.empty() || text.size() > max_number_bytes) return std::nullopt;
  if (parse_integer(text).value_or(0) < 0) return std::nullopt;
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const std::uint64_t number = std::strtoull(terminated.c_str(), &end, 10);
  if (end != terminated.data() + terminated.size() || errno != 0) return std::nullopt;
  return number;
}

std::string format_float(long double number) {
  std::array<char, max_number_bytes + 1> buffer{};
  std::snprintf(buffer.data(), buffer.size(), "%.17Lf", number);
  std::string_view text(buffer.data());
  text = text.substr(0, text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.remove_suffix(1);
  return std::string(text == "-0" ? "0" : text);
}

}  // namespace slotwise::commands
