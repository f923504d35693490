// The texts and the roundings are Valkey's.
#include "server/commands/geo_words.hpp"

#include <cmath>

#include <fmt/core.h>

#include "server/commands/arguments.hpp"
#include "server/commands/numbers.hpp"
#include "server/commands/scores.hpp"

namespace slotwise::commands::geo {

std::optional<point> place_argument(reply_writer& reply, std::string_view longitude,
                                    std::string_view latitude) {
  const auto east = score_argument(reply, longitude);
  const auto north = east ? score_argument(reply, latitude) : std::nullopt;
  if (!north) return std::nullopt;
  if (std::abs(*east) <= max_longitude && std::abs(*north) <= max_latitude) {
    return point{*east, *north};
  }
  return refuse(reply, fmt::format("ERR invalid longitude,latitude pair {:f},{:f}", *east, *north));
}

std::optional<double> unit_argument(reply_writer& reply, std::string_view word) {
  if (is_keyword(word, "m")) return 1;
  if (is_keyword(word, "km")) return 1000;
  if (is_keyword(word, "ft")) return 0.3048;
  if (is_keyword(word, "mi")) return 1609.34;
  return refuse(reply, "ERR unsupported unit provided. please use M, KM, FT, MI");
}

void reply_with_place(reply_writer& reply, point place) {
  reply.array(2);
  reply.real(format_float(place.longitude));
  reply.real(format_float(place.latitude));
}

void reply_with_distance(reply_writer& reply, double distance) {
  const long long scaled = std::llrint(distance * 10'000);
  reply.string(fmt::format("{}.{:04}", scaled / 10'000, scaled % 10'000));
}

}  // namespace slotwise::commands::geo
