// The writes of one transaction, held back until it commits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/storage/log_writer.hpp"
#include "server/storage/record_list.hpp"

namespace slotwise::storage {

struct staged_record : new_record {
  std::string_view erased_key;  ///< Of a tombstone, for the feed and the listeners.

  record_id id() const noexcept { return what.id; }
};

/// Holds the last write to each key or page. Bodies stay where they are until `compact` or `clear`.
class write_batch {
public:
  bool empty() noexcept { return records_.items().empty(); }
  std::vector<staged_record>& records() noexcept { return records_.items(); }
  const staged_record* find(record_id id) noexcept { return records_.find(id); }

  /// False, and nothing is staged, if that would exceed `max_transaction_bytes`.
  bool stage(entry what, const body& content) {
    const std::size_t size = content.encoded_bytes();
    if (bytes_ + size > max_transaction_bytes) return false;
    char* const out = allocate(size);
    content.encode(out, what.id);
    what.body_bytes = static_cast<std::uint32_t>(size);
    replace({{what, std::string_view(out, size)}});
    return true;
  }

  /// Keeps a copy of `key`, of which there are no more bytes than the command has.
  void stage(const entry& deletion, std::string_view key = {}) { replace({{deletion}, keep(key)}); }

  /// Remembers whose pages these are, in case only they are written.
  void note_owner(object_id object, std::string_view key) { owners_.try_emplace(object, key); }

  std::optional<std::string_view> owner_of(object_id object) const {
    const auto found = owners_.find(object);
    if (found == owners_.end()) return std::nullopt;
    return found->second;
  }

  /// Gives up the bodies that were replaced, once there may be as many bytes of those as of others.
  void compact() {
    if (bytes_ <= chunk_bytes + 2 * compacted_bytes_) return;
    const auto old_chunks = std::exchange(chunks_, {});
    bytes_ = used_ = 0;
    for (staged_record& staged : records_.items()) {
      staged.body = keep(staged.body);
      staged.erased_key = keep(staged.erased_key);
    }
    compacted_bytes_ = bytes_;
  }

  void clear() noexcept {
    records_.clear();
    if (!owners_.empty()) owners_.clear();
    if (chunks_.size() > 1) chunks_.resize(1);
    bytes_ = used_ = compacted_bytes_ = 0;
  }

private:
  static constexpr std::size_t chunk_bytes = std::size_t{2} << 20U;
  static_assert(chunk_bytes >= body::max_bytes);

  void replace(const staged_record& record) {
    if (staged_record* const earlier = records_.find(record.id())) {
      *earlier = record;
    } else {
      records_.add(record);
    }
  }

  std::string_view keep(std::string_view bytes) {
    char* const copy = bytes.data() == nullptr ? nullptr : allocate(bytes.size());
    copy_bytes(bytes, copy);
    return {copy, bytes.size()};
  }

  char* allocate(std::size_t size) {
    if (chunks_.empty() || size > chunk_bytes - used_) {
      chunks_.push_back(std::make_unique_for_overwrite<char[]>(chunk_bytes));
      used_ = 0;
    }
    bytes_ += size;
    return chunks_.back().get() + std::exchange(used_, used_ + size);
  }

  record_list<staged_record> records_;
  std::vector<std::unique_ptr<char[]>> chunks_;
  std::size_t used_ = 0;
  std::size_t bytes_ = 0;
  std::size_t compacted_bytes_ = 0;
  std::map<object_id, std::string> owners_;
};

}  // namespace slotwise::storage
