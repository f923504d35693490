// The pages of a stream, which may have none.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "server/storage/transaction.hpp"
#include "server/values/blob.hpp"
#include "server/values/encoding.hpp"
#include "server/values/page_pool.hpp"

namespace slotwise::values {

/// A stream's object, which is made when the first page is needed.
class stream_pages {
public:
  explicit stream_pages(storage::transaction& data) noexcept : data_(data) {}

  /// Takes its part from the start of a root.
  void open(storage::object_id object, decoder& root);

  storage::transaction& data() const noexcept { return data_; }
  storage::object_id object() const noexcept {
    return pool_ ? pool_->object() : storage::object_id::none;
  }
  page_pool& pool() { return pool_ ? *pool_ : pool_.emplace(data_); }

  void encode(std::string_view text, std::string& out);
  blob decode(decoder& in) const;
  void release(const blob& text);

  /// Fails the attempt unless `in` has been taken apart to its end.
  void expect_end(const decoder& in) const noexcept;

  void save(std::string& root);

private:
  storage::transaction& data_;
  std::optional<page_pool> pool_;
};

}  // namespace slotwise::values
