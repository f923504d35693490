// The arguments of GEOSEARCH, GEOSEARCHSTORE and the GEORADIUS family.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "server/commands/data_command.hpp"
#include "server/commands/geo_shape.hpp"
#include "server/values/sorted_set_value.hpp"

namespace slotwise::commands::geo {

enum class search_form : std::uint8_t { around_place, around_member, by_options };

enum class search_order : std::uint8_t { any, nearest_first, farthest_first };

struct query {
  std::optional<shape> within;
  double unit_m = 1;
  search_order order = search_order::any;
  std::uint64_t count = 0;  ///< 0: all.
  bool takes_any = false;   ///< The first `count` that are found will do.
  bool with_distance = false;
  bool with_hash = false;
  bool with_place = false;
  std::optional<std::string_view> destination;
  bool stores_distance = false;
};

/// `set` is the one to search, which may hold the centre. Gives a query with a shape, or else has
/// written the error.
std::optional<query> parse_query(data_call& call, search_form form, bool may_store,
                                 const values::sorted_set_value& set);

}  // namespace slotwise::commands::geo
