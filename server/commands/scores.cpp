// The standard library finds the digits. Where the point and the exponent go is Valkey's choice.
#include "server/commands/scores.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>

namespace slotwise::commands {
namespace {

struct parsed_score {
  double number = 0;
  bool in_range = true;
};

std::optional<parsed_score> parse_score(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  parsed_score parsed;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, parsed.number);
  if (error == std::errc::invalid_argument || stop != end || std::isnan(parsed.number)) {
    return std::nullopt;
  }
  if (error == std::errc::result_out_of_range) {
    parsed.number = std::strtod(std::string(text).c_str(), nullptr);
    parsed.in_range = parsed.number != 0 && !std::isinf(parsed.number);
  }
  return parsed;
}

// Of a number above 0 that is finite.
std::string format_magnitude(double number) {
  std::array<char, 32> buffer{};
  char* const end = buffer.data() + buffer.size() - 1;
  const std::string_view scientific(
      buffer.data(), std::to_chars(buffer.data(), end, number, std::chars_format::scientific).ptr);
  const std::string_view mantissa = scientific.substr(0, scientific.find('e'));
  const long exponent = std::strtol(&buffer[mantissa.size() + 1], nullptr, 10);
  std::string digits(mantissa);
  std::erase(digits, '.');

  const long places = std::ssize(digits) - 1 - exponent;  // Behind the point.
  if (places <= 0 && places > -8) return digits.append(-places, '0');
  if (places > 0 && (places < 7 || std::abs(exponent) < 4)) {
    return exponent >= 0 ? digits.insert(exponent + 1, 1, '.')
                         : std::string("0.").append(-exponent - 1, '0').append(digits);
  }
  return std::string(mantissa).append(exponent < 0 ? "e" : "e+").append(std::to_string(exponent));
}

}  // namespace

std::optional<double> parse_score_loosely(std::string_view text) {
  const auto parsed = parse_score(text);
  if (!parsed) return std::nullopt;
  return parsed->number;
}

std::optional<double> score_argument(reply_writer& reply, std::string_view word,
                                     std::string_view error) {
  const auto parsed = parse_score(word);
  if (!parsed || !parsed->in_range) return refuse(reply, error);
  return parsed->number;
}

std::string format_score(double score) {
  std::string text(std::signbit(score) ? 1 : 0, '-');
  const double magnitude = std::abs(score);
  if (std::isinf(magnitude)) return text.append("inf");
  if (magnitude <= 0x1p62 && magnitude == std::trunc(magnitude)) {
    return text.append(std::to_string(static_cast<std::int64_t>(magnitude)));
  }
  return text.append(format_magnitude(magnitude));
}

}  // namespace slotwise::commands
