// A text of any size inside a collection: in place if it is short, and otherwise on pages.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "server/values/encoding.hpp"
#include "server/values/page_pool.hpp"

namespace slotwise::values {

/// A view, which reads no page until it has to.
class blob {
public:
  static constexpr std::size_t max_bytes_in_place = 1500;

  /// Appends a blob of `text` to `out`: its size, and at most `max_bytes_in_place`.
  static void encode(page_pool& pages, std::string_view text, std::string& out);
  static blob decode(const page_pool& pages, decoder& in);

  /// Of a text that is at hand.
  explicit blob(std::string_view text) noexcept : size_(text.size()), in_place_(text) {}

  std::size_t size() const noexcept { return size_; }

  /// Asks for all its pages at once. False if it has pages, and the attempt is incomplete.
  bool load() const;

  /// After `load`.
  void append_to(std::string& out) const;

  /// Loads it, and joins its pages in `joined` if it has any. Empty if they are not at hand.
  std::string_view view(std::string& joined) const;

  /// Frees its pages.
  void release(page_pool& pages) const;

private:
  blob(const page_pool* pages, std::size_t size, std::string_view in_place) noexcept
      : pages_(pages), size_(size), in_place_(in_place) {}

  bool spilled() const noexcept { return size_ != in_place_.size(); }
  blob page_list() const noexcept;
  template <class Visit>
  bool for_each_page(Visit visit) const;

  const page_pool* pages_ = nullptr;
  std::size_t size_;
  std::string_view in_place_;
};

using blob_visitor = std::function<void(const blob&)>;

}  // namespace slotwise::values
