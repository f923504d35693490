// Places on the earth as scores: the map is halved 26 times each way, and the bits of a cell's
// column and row are interleaved. The arithmetic is in Valkey's order, so that every digit agrees.
#pragma once

#include <cstdint>
#include <numbers>
#include <string>

namespace slotwise::commands::geo {

inline constexpr double max_longitude = 180;
inline constexpr double max_latitude = 85.05112878;  ///< Where the Mercator map is square.
inline constexpr double earth_radius_m = 6372797.560856;
inline constexpr unsigned finest_level = 26;

constexpr double radians(double angle) noexcept { return angle * (std::numbers::pi / 180); }
constexpr double degrees(double angle) noexcept { return angle / (std::numbers::pi / 180); }

/// In degrees.
struct point {
  double longitude = 0;
  double latitude = 0;
};

/// The west and the east edge may lie beyond the antimeridian.
struct area {
  point south_west;
  point north_east;
};

/// One of the 2^level columns and rows. The map's east and north edges are a further one each.
struct cell {
  unsigned level;
  std::uint32_t column;
  std::uint32_t row;

  /// The nearest to `place`, if that is off the map.
  static cell around(point place, unsigned level) noexcept;

  area extent() const noexcept;

  /// Its places have the scores from the first up to the end.
  double first_score() const noexcept;
  double end_score() const noexcept;

  bool operator==(const cell&) const = default;
};

inline double score_of(point place) noexcept {
  return cell::around(place, finest_level).first_score();
}

/// The score as GEOSEARCH's WITHHASH gives it. 0 if it is that of no place.
std::uint64_t hash_of(double score) noexcept;

/// The middle of the score's cell.
point place_of(double score) noexcept;

/// The standard geohash, whose map reaches the poles, in 11 characters.
std::string text_of(point place);

/// Along a great circle.
double distance_m(point from, point to) noexcept;

}  // namespace slotwise::commands::geo
