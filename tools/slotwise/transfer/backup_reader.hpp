// A backup as the origin of keys.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/local/descriptor.hpp>

#include "transfer/backup_format.hpp"
#include "transfer/origin.hpp"

namespace slotwise::program::transfer {

class backup_reader final : public origin {
public:
  /// Reads all of `file` once, and throws unless it is a whole and sound backup.
  explicit backup_reader(std::filesystem::path file);

  std::uint64_t id() const noexcept { return id_; }
  const backup_summary& summary() const noexcept { return summary_; }

  std::optional<page> next() override;
  void read(const page& wanted, const group_visitor& visit) override;
  void read_again(std::vector<record>& group, int attempt, const group_visitor& visit) override;

private:
  struct block {
    block_kind kind = block_kind::keys;
    std::string body;
  };

  void check_header();
  void check_blocks();

  /// These move `offset` past what they read.
  block_header skip_block(std::uint64_t& offset) const;
  block read_block(std::uint64_t& offset) const;
  void read_pieces(std::uint64_t& offset, record& large, const piece_visitor& visit) const;

  std::string bytes_at(std::uint64_t offset, std::uint64_t size) const;
  [[noreturn]] void refuse(std::string_view why) const;
  [[noreturn]] void refuse_as_damaged(std::uint64_t offset, std::string_view how) const;

  std::filesystem::path file_;
  local::descriptor in_;
  std::uint64_t size_ = 0;
  std::uint64_t id_ = 0;
  backup_summary summary_;
  std::uint64_t next_offset_ = file_header_bytes;
};

}  // namespace slotwise::program::transfer
