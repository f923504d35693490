// Commands on sorted sets of places. Each is named for the server's command, and its documentation
// applies. Angles are in degrees and lengths in metres. To remove a place, use zrem.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <slotwise/arguments.hpp>
#include <slotwise/cmd/sorted_sets.hpp>
#include <slotwise/command.hpp>
#include <slotwise/text_view.hpp>

namespace slotwise {

struct geo_point {
  geo_point() noexcept = default;
  geo_point(double east, double north) noexcept : longitude(east), latitude(north) {}

  double longitude = 0;
  double latitude = 0;

  bool operator==(const geo_point&) const = default;
};

/// Members with their positions: `{{"Oslo", {10.75, 59.91}}}`, a `std::map`, any range of pairs.
using place_list = list_of<std::pair<word, geo_point>>;

/// Where to search: around a point or a member, or within corners.
class geo_area {
public:
  static geo_area circle(geo_point centre, double radius_metres);
  static geo_area circle(const word& member, double radius_metres);
  static geo_area box(geo_point centre, double width_metres, double height_metres);
  static geo_area box(const word& member, double width_metres, double height_metres);
  /// From Valkey 9.0.
  static geo_area polygon(const list_of<geo_point>& corners);

private:
  friend class detail::draft;
  explicit geo_area(const word_list& words);
  void write(detail::draft& to) const;

  std::vector<std::string> words_;
};

/// Without options, a search gives all matches in no order.
class geo_search_options {
public:
  geo_search_options() noexcept {}  // Not `= default`: GCC 12 needs this in co_await.

  geo_search_options& nearest_first() noexcept;
  geo_search_options& farthest_first() noexcept;
  /// Only the first `matches`: by default, the nearest.
  geo_search_options& count(std::int64_t matches) noexcept;
  /// Only the first `matches` that the server comes upon, which is quicker.
  geo_search_options& any(std::int64_t matches) noexcept;

private:
  friend class detail::draft;
  void write(detail::draft& to) const;

  std::string_view order_;
  std::optional<std::int64_t> count_;
  bool any_ = false;
};

struct geo_match {
  std::string member;
  double distance_metres = 0;  ///< From the centre of the area.
  geo_point position;

  bool operator==(const geo_match&) const = default;
};

template <>
struct decoder<geo_point> {
  static bool decode(resp::view from, geo_point& to);
};

template <>
struct decoder<geo_match> {
  static bool decode(resp::view from, geo_match& to);
};

namespace cmd {

/// Whether the member is new. Of the options, `if_greater` and `if_less` do not apply.
command<bool> geo_add(text_view key, const word& member, geo_point position,
                      const zadd_options& options = zadd_options());
/// How many members are new.
command<std::int64_t> geo_add(text_view key, const place_list& places,
                              const zadd_options& options = zadd_options());

/// The server keeps a position to within about a metre.
command<std::vector<std::optional<geo_point>>> geo_pos(text_view key, const word_list& members);
command<std::vector<std::optional<std::string>>> geo_hash(text_view key, const word_list& members);
/// Nothing if either member is missing.
command<std::optional<double>> geo_dist(text_view key, const word& from, const word& to);

command<std::vector<std::string>> geo_search(
    text_view key, const geo_area& area, const geo_search_options& options = geo_search_options());
command<std::vector<geo_match>> geo_search_with_details(
    text_view key, const geo_area& area, const geo_search_options& options = geo_search_options());

/// These store the matches, as places or scored by their distances, and tell how many there are.
/// The two keys must share a slot.
command<std::int64_t> geo_search_store(text_view destination, text_view key, const geo_area& area,
                                       const geo_search_options& options = geo_search_options());
command<std::int64_t> geo_search_store_distances(
    text_view destination, text_view key, const geo_area& area,
    const geo_search_options& options = geo_search_options());

}  // namespace cmd
}  // namespace slotwise
