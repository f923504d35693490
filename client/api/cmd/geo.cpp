// Writing the commands on places, and reading their replies.
#include <slotwise/cmd/geo.hpp>

#include "api/cmd/draft.hpp"

namespace slotwise {

geo_area::geo_area(const word_list& words) : words_(detail::copy_words(words)) {}

geo_area geo_area::circle(geo_point centre, double radius_metres) {
  return geo_area(
      {"FROMLONLAT", centre.longitude, centre.latitude, "BYRADIUS", radius_metres, "M"});
}

geo_area geo_area::circle(const word& member, double radius_metres) {
  return geo_area({"FROMMEMBER", member, "BYRADIUS", radius_metres, "M"});
}

geo_area geo_area::box(geo_point centre, double width_metres, double height_metres) {
  return geo_area(
      {"FROMLONLAT", centre.longitude, centre.latitude, "BYBOX", width_metres, height_metres, "M"});
}

geo_area geo_area::box(const word& member, double width_metres, double height_metres) {
  return geo_area({"FROMMEMBER", member, "BYBOX", width_metres, height_metres, "M"});
}

geo_area geo_area::polygon(const list_of<geo_point>& corners) {
  std::vector<word> words{"BYPOLYGON", 0};
  corners.for_each(
      [&](geo_point next) { words.insert(words.end(), {next.longitude, next.latitude}); });
  words[1] = (words.size() - 2) / 2;
  return geo_area(words);
}

void geo_area::write(detail::draft& to) const { to.add(words_); }

geo_search_options& geo_search_options::nearest_first() noexcept {
  order_ = "ASC";
  return *this;
}

geo_search_options& geo_search_options::farthest_first() noexcept {
  order_ = "DESC";
  return *this;
}

geo_search_options& geo_search_options::count(std::int64_t matches) noexcept {
  count_ = matches;
  any_ = false;
  return *this;
}

geo_search_options& geo_search_options::any(std::int64_t matches) noexcept {
  count_ = matches;
  any_ = true;
  return *this;
}

void geo_search_options::write(detail::draft& to) const {
  to.add_keyword(order_).add_option("COUNT", count_).add_if(any_, "ANY");
}

bool decoder<geo_point>::decode(resp::view from, geo_point& to) {
  return decode_elements(from, to.longitude, to.latitude);
}

bool decoder<geo_match>::decode(resp::view from, geo_match& to) {
  return decode_elements(from, to.member, to.distance_metres, to.position);
}

namespace cmd {

using detail::draft_of;

command<bool> geo_add(text_view key, const word& member, geo_point position,
                      const zadd_options& options) {
  return draft_of<"GEOADD">(key, options, position.longitude, position.latitude, member);
}

command<std::int64_t> geo_add(text_view key, const place_list& places,
                              const zadd_options& options) {
  auto built = draft_of<"GEOADD">(key, options);
  places.for_each([&](const auto& next) {
    built.add(next.second.longitude, next.second.latitude, next.first);
  });
  return built;
}

command<std::vector<std::optional<geo_point>>> geo_pos(text_view key, const word_list& members) {
  return draft_of<"GEOPOS">(key, members);
}

command<std::vector<std::optional<std::string>>> geo_hash(text_view key, const word_list& members) {
  return draft_of<"GEOHASH">(key, members);
}

command<std::optional<double>> geo_dist(text_view key, const word& from, const word& to) {
  return draft_of<"GEODIST">(key, from, to);
}

command<std::vector<std::string>> geo_search(text_view key, const geo_area& area,
                                             const geo_search_options& options) {
  return draft_of<"GEOSEARCH">(key, area, options);
}

command<std::vector<geo_match>> geo_search_with_details(text_view key, const geo_area& area,
                                                        const geo_search_options& options) {
  return draft_of<"GEOSEARCH">(key, area, options, "WITHDIST", "WITHCOORD");
}

command<std::int64_t> geo_search_store(text_view destination, text_view key, const geo_area& area,
                                       const geo_search_options& options) {
  return draft_of<"GEOSEARCHSTORE">(destination, key, area, options);
}

command<std::int64_t> geo_search_store_distances(text_view destination, text_view key,
                                                 const geo_area& area,
                                                 const geo_search_options& options) {
  return draft_of<"GEOSEARCHSTORE">(destination, key, area, options, "STOREDIST");
}

}  // namespace cmd
}  // namespace slotwise
