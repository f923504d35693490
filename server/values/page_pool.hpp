// The pages of one collection: which numbers are in use, and which are free.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "server/storage/transaction.hpp"
#include "server/values/any_value.hpp"
#include "server/values/encoding.hpp"

namespace slotwise::values {

/// Shared by a collection's trees and blobs. Lasts for one attempt.
class page_pool {
public:
  /// Of a new object.
  explicit page_pool(storage::transaction& data) : data_(data), object_(data.create_object()) {}

  /// Takes its part from the start of a root.
  page_pool(storage::transaction& data, storage::object_id object, decoder& root);

  page_pool(const page_pool&) = delete;
  page_pool& operator=(const page_pool&) = delete;

  storage::transaction& data() const noexcept { return data_; }
  storage::object_id object() const noexcept { return object_; }

  std::optional<std::string_view> read(page_number page) const;
  void write(page_number page, std::string_view bytes) { data_.put_page(object_, page, bytes); }

  /// The caller writes the page, or releases it.
  page_number allocate();
  void release(page_number page);

  /// Writes the list of free pages, and appends its part to a root.
  void save(std::string& root);

private:
  static constexpr page_number no_page = std::numeric_limits<page_number>::max();

  bool open_list();

  storage::transaction& data_;
  storage::object_id object_;
  page_number count_ = 0;
  page_number list_page_ = no_page;
  std::string list_;  // What `list_page_` is to hold. Empty until that has to change.
};

}  // namespace slotwise::values
