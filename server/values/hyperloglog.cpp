// The header is "HYLL", the form, three spare bytes, and the last estimate. The dense form packs
// the registers into six bits each. The sparse form is runs: 00nnnnnn and 01nnnnnn nnnnnnnn are
// n + 1 registers of 0, and 1rrrrrnn is n + 1 registers of r + 1.
#include "server/values/hyperloglog.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "server/values/encoding.hpp"

namespace slotwise::values {
namespace {
namespace hll {

constexpr unsigned index_bits = 14;
constexpr std::size_t registers = std::size_t{1} << index_bits;
constexpr unsigned max_rank = 64 - index_bits + 1;
constexpr std::size_t header_bytes = 16;
constexpr std::size_t dense_bytes = registers * 6 / 8;
constexpr std::size_t max_sparse_bytes = 3000;
constexpr unsigned max_sparse_rank = 32;
constexpr std::string_view dense_start{"HYLL\0", 5};
constexpr std::string_view sparse_start{"HYLL\1", 5};
constexpr std::uint64_t outdated = std::uint64_t{1} << 63U;  // In the header's estimate.

// Austin Appleby's MurmurHash64A, with the seed that the format fixes.
std::uint64_t hash_of(std::string_view text) noexcept {
  constexpr std::uint64_t factor = 0xc6a4a7935bd1e995;
  const auto fold = [](std::uint64_t word) { return word ^ (word >> 47U); };
  std::uint64_t hash = 0xadc83b19 ^ (text.size() * factor);
  for (; text.size() >= 8; text.remove_prefix(8)) {
    hash = (hash ^ (fold(load_fixed<std::uint64_t>(text.data()) * factor) * factor)) * factor;
  }
  if (!text.empty()) {
    std::array<char, 8> tail{};
    text.copy(tail.data(), text.size());
    hash = (hash ^ load_fixed<std::uint64_t>(tail.data())) * factor;
  }
  return fold(fold(hash) * factor);
}

// The two series of Otmar Ertl's estimator, which correct for registers that are empty and full.
// Each is summed until a term no longer counts.
double sigma(double share) noexcept {
  double sum = share;
  for (double weight = 1, before = -1; sum != before; weight *= 2) {
    before = sum;
    share *= share;
    sum += share * weight;
  }
  return sum;
}

double tau(double share) noexcept {
  if (share == 0) return 0;
  double sum = 1 - share;
  for (double weight = 0.5, before = -1; sum != before; weight /= 2) {
    before = sum;
    share = std::sqrt(share);
    sum -= (1 - share) * (1 - share) * weight;
  }
  return sum / 3;
}

void append_zeros(std::string& text, std::size_t count) {
  if (count > 64) text.push_back(static_cast<char>(0x40U | (count - 1) >> 8U));
  if (count > 0) text.push_back(static_cast<char>(count - 1));
}

}  // namespace hll
}  // namespace

// A spare byte lets the last register be read as the others are.
hyperloglog::hyperloglog()
    : registers_(hll::dense_bytes + 1, '\0'), noted_estimate_(hll::outdated) {}

bool hyperloglog::has_header(std::string_view start, std::size_t size) noexcept {
  if (start.starts_with(hll::dense_start)) return size == hll::header_bytes + hll::dense_bytes;
  return start.starts_with(hll::sparse_start) && size >= hll::header_bytes;
}

std::optional<hyperloglog> hyperloglog::parse(std::string_view text) {
  if (!has_header(text, text.size())) return std::nullopt;
  hyperloglog parsed;
  parsed.noted_estimate_ = load_fixed<std::uint64_t>(&text[8]);
  parsed.dense_ = text.starts_with(hll::dense_start);
  text.remove_prefix(hll::header_bytes);
  if (parsed.dense_) {
    text.copy(parsed.registers_.data(), text.size());
  } else if (!parsed.parse_sparse(text)) {
    return std::nullopt;
  }
  return parsed;
}

bool hyperloglog::parse_sparse(std::string_view runs) noexcept {
  decoder in(runs);
  std::size_t index = 0;
  while (!in.rest().empty()) {
    const unsigned code = in.fixed<std::uint8_t>();
    if (code < 0x40) {
      index += code + 1;
    } else if (code < 0x80) {
      index += ((code & 0x3fU) << 8U) + in.fixed<std::uint8_t>() + 1;
    } else {
      const std::size_t end = index + (code & 3U) + 1;
      if (end > hll::registers) return false;
      for (; index < end; ++index) raise(index, (code >> 2U & 0x1fU) + 1);
    }
  }
  return in.intact() && index == hll::registers;
}

unsigned hyperloglog::at(std::size_t index) const noexcept {
  const unsigned pair = load_fixed<std::uint16_t>(&registers_[index * 6 / 8]);
  return pair >> (index * 6 % 8) & 0x3fU;
}

bool hyperloglog::raise(std::size_t index, unsigned rank) noexcept {
  const unsigned old = at(index);
  if (rank <= old) return false;
  char* const pair = &registers_[index * 6 / 8];
  const unsigned added = (rank - old) << (index * 6 % 8);
  store_fixed(pair, static_cast<std::uint16_t>(load_fixed<std::uint16_t>(pair) + added));
  noted_estimate_ |= hll::outdated;
  return true;
}

// The first register from `index` on that is not 0, or the number of registers.
std::size_t hyperloglog::next_used(std::size_t index) const noexcept {
  for (; index < hll::registers && at(index) == 0; ++index) {
    const std::size_t byte = registers_.find_first_not_of('\0', index * 6 / 8);
    if (byte == std::string::npos) return hll::registers;
    index = std::max(index + 1, byte * 8 / 6) - 1;
  }
  return index;
}

bool hyperloglog::add(std::string_view element) {
  const std::uint64_t hash = hll::hash_of(element);
  const auto zeros = static_cast<unsigned>(std::countr_zero(hash >> hll::index_bits));
  return raise(hash % hll::registers, std::min(zeros + 1, hll::max_rank));
}

void hyperloglog::merge(const hyperloglog& other) {
  for (std::size_t index = other.next_used(0); index < hll::registers;
       index = other.next_used(index + 1)) {
    raise(index, other.at(index));
  }
  dense_ = dense_ || other.dense_;
  noted_estimate_ |= hll::outdated;
}

std::int64_t hyperloglog::estimate() const {
  if (noted_estimate_ < hll::outdated) return static_cast<std::int64_t>(noted_estimate_);
  constexpr double all = hll::registers;
  std::array<unsigned, 64> with_rank{hll::registers};
  for (std::size_t index = next_used(0); index < hll::registers; index = next_used(index + 1)) {
    ++with_rank[at(index)];
    --with_rank[0];
  }
  if (with_rank[0] == hll::registers) return 0;

  double sum = all * hll::tau((all - with_rank[hll::max_rank]) / all);
  for (unsigned rank = hll::max_rank - 1; rank > 0; --rank) sum = (sum + with_rank[rank]) / 2;
  sum += all * hll::sigma(with_rank[0] / all);
  const double numerator = std::numbers::log2e / 2 * all * all;
  // Only registers that were written by hand get this far.
  if (sum <= numerator * 0x1p-63) return std::numeric_limits<std::int64_t>::max();
  return std::llround(numerator / sum);
}

// False if the registers do not fit that form.
bool hyperloglog::append_sparse(std::string& text) const {
  for (std::size_t index = 0; index < hll::registers && text.size() <= hll::max_sparse_bytes;) {
    const std::size_t first = next_used(index);
    hll::append_zeros(text, first - index);
    if (first == hll::registers) break;
    const unsigned rank = at(first);
    if (rank > hll::max_sparse_rank) return false;
    index = first + 1;
    while (index < std::min(first + 4, hll::registers) && at(index) == rank) ++index;
    text.push_back(static_cast<char>(0x80U | (rank - 1) << 2U | (index - first - 1)));
  }
  return text.size() <= hll::max_sparse_bytes;
}

std::string hyperloglog::encode() const {
  const auto header = [this](std::string_view start) {
    std::string text(start);
    text.resize(8);
    append_fixed(text, noted_estimate_);
    return text;
  };
  if (std::string text = header(hll::sparse_start); !dense_ && append_sparse(text)) return text;
  return header(hll::dense_start).append(registers_, 0, hll::dense_bytes);
}

}  // namespace slotwise::values
