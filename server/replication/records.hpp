// The stream's bytes: changes, each behind its size and its slot.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "server/replication/slot_mask.hpp"
#include "server/storage/key_info.hpp"

namespace slotwise::replication {

struct record_header {
  static constexpr std::size_t bytes = 6;
  static constexpr std::size_t max_change_bytes = storage::max_transaction_bytes / 2 * 3;

  std::size_t change_bytes = 0;
  std::optional<hash_slot> slot;  ///< Unset: the change is for every partition.

  std::array<char, bytes> packed() const noexcept;

  /// `from` has at least `bytes`.
  static record_header of(std::string_view from) noexcept;
  bool sound() const noexcept;
  std::size_t record_bytes() const noexcept { return bytes + change_bytes; }
};

std::string make_record(std::optional<hash_slot> slot, std::string_view change);

/// Puts records together from bytes that were cut anywhere.
class record_assembler {
public:
  struct record {
    std::optional<hash_slot> slot;
    std::string_view bytes;                    ///< With the header.
    std::shared_ptr<const std::string> owner;  ///< Of `bytes`, unless they are in the input.
  };

  /// Takes from `input`. Nothing if it needs more, or has become `malformed`.
  std::optional<record> next(std::string_view& input);

  bool malformed() const noexcept { return malformed_; }
  bool between_records() const noexcept { return begun_.empty(); }

private:
  std::string begun_;
  bool malformed_ = false;
};

/// Picks the records of some slots out of bytes that were cut anywhere, and holds none back.
class slot_filter {
public:
  explicit slot_filter(const slot_mask& wanted) noexcept : wanted_(wanted) {}

  void pass(std::string_view input, std::string& out);

private:
  slot_mask wanted_;
  std::string header_;
  std::size_t left_ = 0;  // Of the present change.
  bool keeping_ = false;
};

}  // namespace slotwise::replication
