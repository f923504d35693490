// Places, units and distances in arguments and replies. A function here that gives nothing has
// written the error.
#pragma once

#include <optional>
#include <string_view>

#include "server/commands/geohash.hpp"
#include "server/commands/reply_writer.hpp"

namespace slotwise::commands::geo {

std::optional<point> place_argument(reply_writer& reply, std::string_view longitude,
                                    std::string_view latitude);

/// In metres.
std::optional<double> unit_argument(reply_writer& reply, std::string_view word);

void reply_with_place(reply_writer& reply, point place);

/// To four places.
void reply_with_distance(reply_writer& reply, double distance);

}  // namespace slotwise::commands::geo
