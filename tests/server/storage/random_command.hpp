// A random transaction that checks all that it reads against the model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/storage/simulated_disk.hpp"
#include "server/storage/store_model.hpp"
#include "server/storage/transaction.hpp"

namespace slotwise::test {

/// What one seed's commands are like.
struct command_mix {
  std::vector<std::vector<std::string>> keys;  ///< Grouped by slot.
  std::size_t value_bytes = 0;                 ///< The most, but for a rare large one.
  std::size_t piece_bytes = 0;                 ///< The most that a value or a page ever has.
  std::uint64_t expiring_percent = 0;
  std::uint64_t erasing_percent = 0;
  std::uint64_t paged_percent = 0;
};

/// A key with its pages. Nothing if it is absent, or if the transaction is then `incomplete`.
std::optional<key_state> read_whole(storage::transaction& reading, const std::string& key);

class random_command {
public:
  random_command(dice& random, const command_mix& mix, storage::unix_ms now);

  hash_slot slot() const noexcept { return slot_; }
  const std::string& first_key() const noexcept { return steps_.front().key; }

  /// One attempt. Throws `broken_promise`.
  void run(storage::transaction& changes, const store_model& model);

  // Of the last attempt.
  const key_changes& changed() const noexcept { return changed_; }
  std::size_t written_bytes() const noexcept { return written_bytes_; }  ///< 0 if it only deletes.

private:
  enum class action : std::uint8_t { read, put, erase, put_object, put_page, rename, expire };

  struct step {
    action what = action::read;
    std::string key;
    std::string other_key;
    storage::key_info info;
    std::string value;
    std::vector<std::string> pages;
    std::uint64_t choice = 0;
  };

  std::optional<key_state> expected(const std::string& key) const;
  void check(const std::string& key, const std::optional<key_state>& found) const;
  void put(const std::string& key, const storage::key_info& info, std::string_view value,
           std::vector<fingerprint> pages);
  void put_page(storage::object_id object, std::size_t page, std::string_view bytes);
  void erase(const std::string& key);
  void put_object(const step& next);
  void rewrite(const step& next);

  hash_slot slot_;
  std::vector<step> steps_;
  storage::transaction* changes_ = nullptr;
  const store_model* model_ = nullptr;
  key_changes changed_;
  std::size_t written_bytes_ = 0;
};

}  // namespace slotwise::test
