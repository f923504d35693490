// A row's bits are the even ones of a score, and a column's the odd ones.
#include "server/commands/geohash.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

namespace slotwise::commands::geo {
namespace {

std::uint64_t interleave(std::uint32_t column, std::uint32_t row) noexcept {
  const auto spread = [](std::uint64_t bits) {
    bits = (bits | bits << 16U) & 0x0000ffff0000ffffU;
    bits = (bits | bits << 8U) & 0x00ff00ff00ff00ffU;
    bits = (bits | bits << 4U) & 0x0f0f0f0f0f0f0f0fU;
    bits = (bits | bits << 2U) & 0x3333333333333333U;
    return (bits | bits << 1U) & 0x5555555555555555U;
  };
  return spread(column) << 1U | spread(row);
}

std::uint32_t even_bits(std::uint64_t bits) noexcept {
  bits &= 0x5555555555555555U;
  bits = (bits | bits >> 1U) & 0x3333333333333333U;
  bits = (bits | bits >> 2U) & 0x0f0f0f0f0f0f0f0fU;
  bits = (bits | bits >> 4U) & 0x00ff00ff00ff00ffU;
  bits = (bits | bits >> 8U) & 0x0000ffff0000ffffU;
  return static_cast<std::uint32_t>(bits | bits >> 16U);
}

double parts_at(unsigned level) noexcept { return static_cast<double>(std::uint64_t{1} << level); }

// Of the parts of the span from -`limit` to `limit`.
std::uint32_t part_with(double angle, double limit, unsigned level) noexcept {
  const double share = (std::clamp(angle, -limit, limit) + limit) / (2 * limit);
  return static_cast<std::uint32_t>(share * parts_at(level));
}

double start_of_part(double part, double limit, unsigned level) noexcept {
  return -limit + part / parts_at(level) * (2 * limit);
}

}  // namespace

cell cell::around(point place, unsigned level) noexcept {
  return {level, part_with(place.longitude, max_longitude, level),
          part_with(place.latitude, max_latitude, level)};
}

area cell::extent() const noexcept {
  const auto corner = [this](double beyond) {
    return point{start_of_part(column + beyond, max_longitude, level),
                 start_of_part(row + beyond, max_latitude, level)};
  };
  return {corner(0), corner(1)};
}

double cell::first_score() const noexcept {
  return static_cast<double>(interleave(column, row) << 2 * (finest_level - level));
}

double cell::end_score() const noexcept {
  return static_cast<double>((interleave(column, row) + 1) << 2 * (finest_level - level));
}

std::uint64_t hash_of(double score) noexcept {
  return score >= 0 && score < 0x1p63 ? static_cast<std::uint64_t>(score) : 0;
}

point place_of(double score) noexcept {
  const std::uint64_t bits = hash_of(score);
  const auto [low, high] = cell{finest_level, even_bits(bits >> 1U), even_bits(bits)}.extent();
  return {std::min((low.longitude + high.longitude) / 2, max_longitude),
          std::min((low.latitude + high.latitude) / 2, max_latitude)};
}

std::string text_of(point place) {
  constexpr std::string_view alphabet = "0123456789bcdefghjkmnpqrstuvwxyz";
  const std::uint64_t bits = interleave(part_with(place.longitude, max_longitude, finest_level),
                                        part_with(place.latitude, 90, finest_level));
  std::string text;
  for (unsigned left = 2 * finest_level; left >= 5; left -= 5) {
    text.push_back(alphabet[(bits >> (left - 5)) % alphabet.size()]);
  }
  text.push_back('0');  // Two bits are too few for the last character.
  return text;
}

// By the haversine formula.
double distance_m(point from, point to) noexcept {
  const double start = radians(from.latitude);
  const double end = radians(to.latitude);
  const double across = std::sin((radians(to.longitude) - radians(from.longitude)) / 2);
  if (std::abs(across) <= 1e-15) return earth_radius_m * std::abs(end - start);
  const double up = std::sin((end - start) / 2);
  const double haversine = up * up + std::cos(start) * std::cos(end) * across * across;
  return 2 * earth_radius_m * std::asin(std::sqrt(std::min(haversine, 1.0)));
}

}  // namespace slotwise::commands::geo
