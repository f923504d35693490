// The shapes of a value's rows, and the types that have them.
#include "transfer/record.hpp"

#include <algorithm>
#include <array>

#include <slotwise/proto/text.hpp>

namespace slotwise::program::transfer {
namespace {

/// How many words the row at the start of `rest` has, or 0 if that cannot be told.
std::size_t row_width(part what, row rest) {
  switch (what) {
    case part::string:
    case part::list_elements:
    case part::set_members:
    case part::payload: return 1;
    case part::scored_members:
    case part::hash_fields:
    case part::field_expiries:
    case part::stream_consumers: return 2;
    case part::stream_history:
    case part::stream_groups: return 3;
    case part::stream_pending: return 5;
    case part::stream_entries:
      if (rest.size() < 2) return 0;
      return 2 + std::size_t{proto::parse_number<std::uint32_t>(rest[1]).value_or(0)};
  }
  return 0;
}

constexpr auto types_with_parts = std::to_array<known_type>({{"string", "STRLEN"},
                                                             {"list", "LLEN"},
                                                             {"set", "SCARD"},
                                                             {"zset", "ZCARD"},
                                                             {"hash", "HLEN"},
                                                             {"stream", "XLEN"}});

}  // namespace

std::vector<row> piece::rows() const {
  std::vector<row> all;
  for (row rest = words; !rest.empty();) {
    const std::size_t width = row_width(what, rest);
    if (width == 0 || width > rest.size()) {
      throw bad_result_access({errc::unexpected_reply, "a piece of a value is malformed"});
    }
    all.push_back(rest.first(width));
    rest = rest.subspan(width);
  }
  return all;
}

std::size_t piece::bytes() const noexcept {
  std::size_t total = 0;
  for (const std::string& word : words) total += word.size();
  return total;
}

std::size_t record::bytes() const noexcept {
  std::size_t total = key.size();
  for (const piece& each : pieces) total += each.bytes();
  return total;
}

void record::for_each_piece(const piece_visitor& visit) {
  if (fetch) return fetch(*this, visit);
  for (const piece& each : pieces) visit(each);
}

word_vector keys_of(const std::vector<record>& group) {
  word_vector keys;
  keys.reserve(group.size());
  for (const record& value : group) keys.push_back(value.key);
  return keys;
}

std::span<const known_type> known_types() noexcept { return types_with_parts; }

const known_type* find_type(std::string_view name) noexcept {
  const auto* const found = std::ranges::find(types_with_parts, name, &known_type::name);
  return found == types_with_parts.end() ? nullptr : found;
}

std::int64_t number_in(std::string_view word) noexcept {
  return proto::parse_number<std::int64_t>(word).value_or(0);
}

error changed_meanwhile(std::string_view how) { return {errc::conflict, how}; }

}  // namespace slotwise::program::transfer
