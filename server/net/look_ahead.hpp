// The keys that a worker's next commands will probably name.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "server/storage/partition.hpp"

namespace slotwise::server {

/// Only a hint, for `partition::warm`: a wrong or missing key costs nothing but time.
class look_ahead {
public:
  /// The text must last until `warm`.
  void expect(hash_slot slot, std::string_view key);

  /// Takes the second word of each request in `input` for a key, which it nearly always is.
  void expect_requests(std::span<char> input);

  /// Also forgets the keys. There may be no `data` yet.
  void warm(storage::partition* data);

private:
  std::vector<storage::slot_key> keys_;
  std::vector<std::string_view> words_;
};

}  // namespace slotwise::server
