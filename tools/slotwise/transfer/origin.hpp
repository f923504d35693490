// Where a job's keys come from, in pages that threads work on side by side.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "transfer/record.hpp"

namespace slotwise::program::transfer {

struct page {
  word_vector keys;          ///< Of a scan,
  std::uint64_t offset = 0;  ///< or else where its keys are in a backup.
  std::string cursor_after;  ///< Where a scan goes on once this page and all before are done.
  std::uint64_t number = 0;  ///< From 0. The runner gives it.
};

class origin {
public:
  virtual ~origin() = default;

  /// Called by one thread at a time. The others may be called by many.
  virtual std::optional<page> next() = 0;

  virtual void read(const page& wanted, const group_visitor& visit) = 0;

  /// Gives the same keys again, for try number `attempt`: the first was 0.
  virtual void read_again(std::vector<record>& group, int attempt, const group_visitor& visit) = 0;
};

}  // namespace slotwise::program::transfer
