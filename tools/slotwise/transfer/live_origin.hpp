// The keys of running servers, by the client's scan, which misses none across a resharding.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <slotwise/scan.hpp>

#include "transfer/database.hpp"
#include "transfer/origin.hpp"

namespace slotwise::program::transfer {

enum class reading : std::uint8_t { values, names };

class live_origin final : public origin {
public:
  live_origin(database& from, const job_settings& job, reading depth = reading::values);

  /// Gives `first` as a page of their own, and then goes on from `cursor`.
  void resume(const std::string& cursor, word_vector first);

  std::optional<page> next() override;
  void read(const page& wanted, const group_visitor& visit) override;
  void read_again(std::vector<record>& group, int attempt, const group_visitor& visit) override;

private:
  database& from_;
  reading depth_;
  scan_query<std::string> query_ = cmd::scan();
  word_vector first_;
};

}  // namespace slotwise::program::transfer
