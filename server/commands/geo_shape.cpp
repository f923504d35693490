// A search takes the cell of its centre and the eight around it, of a size at which they cover the
// shape's bounds. As those can be many times as large as the shape, they are cut into quarters, and
// those again, and the parts that lie outside the bounds are left out.
#include "server/commands/geo_shape.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace slotwise::commands::geo {
namespace {

constexpr unsigned times_quartered = 3;
constexpr double rounding_margin = 1e-6;  // In degrees, for bounds.

// The angle that this distance along a great circle takes, up to a right one.
double arc_of(double distance) noexcept {
  return std::min(distance / earth_radius_m, std::numbers::pi / 2);
}

point mean_direction(const std::vector<point>& places) noexcept {
  double x = 0;
  double y = 0;
  double z = 0;
  for (const auto& [longitude, latitude] : places) {
    x += std::cos(radians(latitude)) * std::cos(radians(longitude));
    y += std::cos(radians(latitude)) * std::sin(radians(longitude));
    z += std::sin(radians(latitude));
  }
  return {degrees(std::atan2(y, x)), degrees(std::atan2(z, std::sqrt(x * x + y * y)))};
}

// In the order in which Valkey looks at them, which a search without ASC or DESC shows.
std::vector<cell> cells_around(const cell& middle) {
  constexpr std::array<std::pair<int, int>, 9> steps{
      {{0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}}};
  const std::uint32_t edge = 1U << middle.level;
  std::vector<cell> cells;
  const auto add = [&](std::uint32_t column, std::uint32_t row) {
    const cell next{middle.level, column, row};
    if (std::ranges::find(cells, next) == cells.end()) cells.push_back(next);
  };
  for (const auto& [east, north] : steps) {
    const std::uint32_t column = (middle.column + east) % edge;
    const std::uint32_t row = std::min(middle.row, edge - 1) + north;
    if (row > edge) continue;  // South of the map.
    for (const std::uint32_t each_row : {row, row + 1 == edge ? edge : row}) {
      add(column, each_row);
      if (column == 0 || column + 1 == edge) add(edge, each_row);
    }
  }
  return cells;
}

}  // namespace

shape shape::circle(point centre, double radius_m) {
  shape made(form::circle, centre);
  made.radius_m_ = radius_m;
  made.bound_by(radius_m, std::sin(arc_of(radius_m)) / std::cos(radians(centre.latitude)), 1);
  return made;
}

shape shape::box(point centre, double width_m, double height_m) {
  shape made(form::box, centre);
  made.half_width_m_ = width_m / 2;
  made.half_height_m_ = height_m / 2;
  made.radius_m_ = std::hypot(width_m / 2, height_m / 2);
  const double widest_at =
      std::min(std::abs(centre.latitude) + degrees(arc_of(height_m / 2)), max_latitude);
  made.bound_by(height_m / 2, std::sin(arc_of(width_m / 4)) / std::cos(radians(widest_at)), 2);
  return made;
}

shape shape::polygon(std::vector<point> corners) {
  shape made(form::polygon, mean_direction(corners));
  const auto [west, east] = std::ranges::minmax(corners, {}, &point::longitude);
  const auto [south, north] = std::ranges::minmax(corners, {}, &point::latitude);
  made.bounds_ = {{west.longitude, south.latitude}, {east.longitude, north.latitude}};
  for (const double longitude : {west.longitude, east.longitude}) {
    for (const double latitude : {south.latitude, north.latitude}) {
      made.radius_m_ = std::max(made.radius_m_, distance_m(made.centre_, {longitude, latitude}));
    }
  }
  made.corners_ = std::move(corners);
  return made;
}

// It reaches east and west by `stretch` times the angle with that sine, or else all around.
void shape::bound_by(double half_height_m, double sine_of_reach, double stretch) noexcept {
  const double up = degrees(half_height_m / earth_radius_m);
  const double across = sine_of_reach < 1 ? stretch * degrees(std::asin(sine_of_reach)) : 180;
  bounds_ = {{centre_.longitude - across, std::max(centre_.latitude - up, -max_latitude)},
             {centre_.longitude + across, std::min(centre_.latitude + up, max_latitude)}};
}

// A ray to the east then crosses an odd number of edges.
bool shape::polygon_holds(point place) const noexcept {
  bool inside = false;
  point to = corners_.back();
  for (const point from : corners_) {
    if ((from.latitude > place.latitude) != (to.latitude > place.latitude)) {
      const double run = (to.longitude - from.longitude) * (place.latitude - from.latitude);
      if (place.longitude < run / (to.latitude - from.latitude) + from.longitude) inside = !inside;
    }
    to = from;
  }
  return inside;
}

std::optional<double> shape::distance_inside_m(point place) const noexcept {
  if (form_ == form::polygon && !polygon_holds(place)) return std::nullopt;
  if (form_ == form::box &&
      (distance_m(place, {place.longitude, centre_.latitude}) > half_height_m_ ||
       distance_m(place, {centre_.longitude, place.latitude}) > half_width_m_)) {
    return std::nullopt;
  }
  const double distance = distance_m(centre_, place);
  if (form_ == form::circle && distance > radius_m_) return std::nullopt;
  return distance;
}

// Starts from Valkey's guess, so that unsorted results mostly come in its order.
unsigned shape::level() const noexcept {
  constexpr double half_equator_m = 20037726.37;
  int guess = -1;
  while (guess < 32 && std::ldexp(radius_m_, guess + 1) < half_equator_m) ++guess;
  for (const double latitude : {66, 80}) guess -= std::abs(centre_.latitude) > latitude ? 1 : 0;

  auto found = static_cast<unsigned>(std::clamp<int>(guess, 1, finest_level - 1));
  for (; found > 1; --found) {
    const auto [low, high] = cell::around(centre_, found).extent();
    const double width = high.longitude - low.longitude - rounding_margin;
    const double height = high.latitude - low.latitude - rounding_margin;
    if (low.longitude - width < bounds_.south_west.longitude &&
        high.longitude + width > bounds_.north_east.longitude &&
        low.latitude - height < bounds_.south_west.latitude &&
        high.latitude + height > bounds_.north_east.latitude) {
      break;
    }
  }
  return found;
}

bool shape::touches(const cell& part) const noexcept {
  const area extent = part.extent();
  const auto overlaps = [&](double point::* angle, double shift) {
    return extent.south_west.*angle + shift <= bounds_.north_east.*angle + rounding_margin &&
           extent.north_east.*angle + shift >= bounds_.south_west.*angle - rounding_margin;
  };
  return overlaps(&point::latitude, 0) &&
         (overlaps(&point::longitude, 0) || overlaps(&point::longitude, 360) ||
          overlaps(&point::longitude, -360));
}

void shape::add_spans(const cell& part, unsigned last_level, std::vector<score_span>& found) const {
  const std::uint32_t edge = 1U << part.level;
  if (part.column > edge || part.row > edge || !touches(part)) return;
  if (part.level < last_level) {
    for (std::uint32_t quarter = 0; quarter < 4; ++quarter) {
      add_spans({part.level + 1, 2 * part.column + quarter / 2, 2 * part.row + quarter % 2},
                last_level, found);
    }
  } else if (!found.empty() && found.back().end == part.first_score()) {
    found.back().end = part.end_score();
  } else {
    found.push_back({part.first_score(), part.end_score()});
  }
}

std::vector<score_span> shape::spans() const {
  const unsigned first_level = level();
  // On the east edge a score has 54 bits, and loses the last. So no cell is of the finest level.
  const unsigned last_level = std::min(first_level + times_quartered, finest_level - 1);
  std::vector<score_span> found;
  for (const cell& each : cells_around(cell::around(centre_, first_level))) {
    add_spans(each, last_level, found);
  }
  return found;
}

}  // namespace slotwise::commands::geo
