// A HyperLogLog in the string format that Valkey and Redis share, with their hash and estimator.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace slotwise::values {

class hyperloglog {
public:
  /// Of a string that can be one: every register takes two bytes of the sparse form at worst.
  static constexpr std::size_t max_bytes = 16 + 2 * 16384;

  /// An empty one.
  hyperloglog();

  /// Whether a string of `size` bytes that begins with `start` claims to be one.
  static bool has_header(std::string_view start, std::size_t size) noexcept;

  /// Nothing if `text` is corrupt.
  static std::optional<hyperloglog> parse(std::string_view text);

  /// Says whether that changed it.
  bool add(std::string_view element);
  void merge(const hyperloglog& other);

  std::int64_t estimate() const;

  /// Sparse until that takes over 3,000 bytes, and dense from then on.
  std::string encode() const;

private:
  unsigned at(std::size_t index) const noexcept;
  bool raise(std::size_t index, unsigned rank) noexcept;
  std::size_t next_used(std::size_t index) const noexcept;
  bool parse_sparse(std::string_view runs) noexcept;
  bool append_sparse(std::string& text) const;

  std::string registers_;  // As in the dense form.
  std::uint64_t noted_estimate_;
  bool dense_ = false;
};

}  // namespace slotwise::values
