// The overheads of one key.
#include "sizing/footprint.hpp"

#include <algorithm>
#include <cmath>

namespace slotwise::program::sizing {
namespace {

// Valkey 9.1, with jemalloc.
constexpr double valkey_key_bytes = 54;
constexpr double valkey_string_header_bytes = 6;

// slotwise-server.
constexpr double record_bytes = 56;
constexpr double index_entry_bytes = 30.6;
constexpr double max_whole_bytes = 16 * 1024;
constexpr double tree_page_bytes = 8 * 1024;
constexpr double tree_page_fill = 0.7;
constexpr double length_bytes = 2;
constexpr double tree_cell_bytes = 17;

/// jemalloc has four sizes for each doubling.
double allocated(double bytes) noexcept {
  const double step = std::max(16.0, std::exp2(std::floor(std::log2(bytes)) - 2));
  return std::ceil(bytes / step) * step;
}

}  // namespace

void footprint::add(const footprint& other, double times) noexcept {
  keys += times * other.keys;
  data_bytes += times * other.data_bytes;
  valkey_bytes += times * other.valkey_bytes;
  log_bytes += times * other.log_bytes;
  index_bytes += times * other.index_bytes;
}

footprint footprint_of(const key_shape& key) noexcept {
  double stored = key.value_bytes + key.elements * length_bytes;
  const double in_valkey = allocated(stored + valkey_string_header_bytes);
  double pages = 0;
  if (stored > max_whole_bytes && key.kind == layout::string) {
    pages = std::ceil(stored / max_whole_bytes);
  } else if (stored > max_whole_bytes) {
    if (key.kind != layout::sequence) stored += key.elements * tree_cell_bytes;
    if (key.kind == layout::ranking) stored *= 2;
    pages = std::ceil(stored / (tree_page_bytes * tree_page_fill));
  }
  return {.keys = 1,
          .data_bytes = key.name_bytes + key.value_bytes,
          .valkey_bytes = key.name_bytes + in_valkey + valkey_key_bytes,
          .log_bytes = key.name_bytes + stored + (1 + pages) * record_bytes,
          .index_bytes = (1 + pages) * index_entry_bytes};
}

}  // namespace slotwise::program::sizing
