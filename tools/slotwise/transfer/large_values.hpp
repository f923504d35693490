// Reading a large collection in pieces of about a megabyte, so that it neither stalls the server
// nor fills this process.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>

#include "transfer/database.hpp"
#include "transfer/record.hpp"

namespace slotwise::program::transfer {

/// How many things of unknown size to ask for at once: few at first, and then by what came.
class stride {
public:
  explicit stride(std::size_t aim_bytes = std::size_t{1} << 20U, std::size_t most = 4096) noexcept
      : aim_bytes_(aim_bytes), most_(most) {}

  std::size_t count() const noexcept { return count_; }

  /// The last `count()` of them took `bytes`.
  void observe(std::size_t bytes) noexcept {
    count_ =
        std::clamp<std::size_t>(count_ * aim_bytes_ / (bytes + 1), 1, std::min(4 * count_, most_));
  }

private:
  std::size_t aim_bytes_;
  std::size_t most_;
  std::size_t count_ = 2;
};

/// Gives `value`, a collection, its `fetch`.
void read_in_pieces(database& from, record& value, bool lists_at_once);

request ask_field_expiries(const std::string& key, const piece& fields);

/// The expiries of those `fields` that have one. Fields that are gone by now are taken out.
piece take_field_expiries(piece& fields, const flat_reply& times);

}  // namespace slotwise::program::transfer
