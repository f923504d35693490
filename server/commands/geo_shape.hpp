// The part of the earth that a search covers, and the scores that places in it can have.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "server/commands/geohash.hpp"

namespace slotwise::commands::geo {

/// From the first score up to the end.
struct score_span {
  double first;
  double end;
};

class shape {
public:
  static shape circle(point centre, double radius_m);

  /// Its width is measured at each place's own latitude.
  static shape box(point centre, double width_m, double height_m);

  /// Its edges are straight on a map of longitudes and latitudes. It has at least three corners.
  static shape polygon(std::vector<point> corners);

  /// How far `place` is from the centre, if it is inside.
  std::optional<double> distance_inside_m(point place) const noexcept;

  /// At most a few dozen spans that do not overlap, and that hold every place inside. Those
  /// around the centre come first.
  std::vector<score_span> spans() const;

private:
  enum class form : std::uint8_t { circle, box, polygon };

  shape(form kind, point centre) noexcept : form_(kind), centre_(centre) {}

  void bound_by(double half_height_m, double sine_of_reach, double stretch) noexcept;
  bool polygon_holds(point place) const noexcept;
  unsigned level() const noexcept;
  bool touches(const cell& part) const noexcept;
  void add_spans(const cell& part, unsigned last_level, std::vector<score_span>& found) const;

  form form_;
  point centre_;
  double radius_m_ = 0;  // Of a circle, or about that of one around the shape.
  double half_width_m_ = 0;
  double half_height_m_ = 0;
  std::vector<point> corners_;
  area bounds_;
};

}  // namespace slotwise::commands::geo
