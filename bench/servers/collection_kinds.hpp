// Each type of large value: how it is filled, and the commands on one element that are measured.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "servers/load.hpp"

namespace slotwise::bench {

inline constexpr std::string_view collection_key = "large";
inline constexpr std::size_t element_bytes = 100;

struct point_operation {
  enum class effect : std::uint8_t {
    reads,    ///< An element that is there.
    changes,  ///< Likewise.
    adds,     ///< The next element.
  };

  std::string name;
  effect does;
  dialogue words;  ///< For an element's number.
};

struct collection_kind {
  std::string name;
  traffic filling;
  std::vector<point_operation> operations;  ///< To be run in this order.
};

/// For values of `elements`, which are numbered from 0.
std::vector<collection_kind> collection_kinds(std::uint64_t elements);

}  // namespace slotwise::bench
