// The URL argument that most subcommands take.
#pragma once

#include <string_view>

#include <slotwise/options.hpp>

namespace slotwise::program {

/// The options that `url` spells, or that $SLOTWISE_URL does if it is `-`. A client made with them
/// has a topology once it has connected. Throws if they are not valid.
options read_url(std::string_view url);

}  // namespace slotwise::program
