// Takes the lengths and texts of the RDB format from bytes that nobody vouches for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/dump/content.hpp"
#include "server/dump/payload.hpp"
#include "server/values/encoding.hpp"

namespace slotwise::dump {

/// A two's complement number of up to eight bytes, the lowest first.
std::int64_t load_signed(std::string_view bytes) noexcept;

/// After the first refusal it gives zeros and empty texts. A loop over a claimed count asks `ok`.
class reader {
public:
  reader(std::string_view bytes, text_store& store, std::size_t max_bytes) noexcept
      : in_(bytes), store_(store), bytes_left_(max_bytes) {}

  bool ok() const noexcept { return in_.intact(); }
  void refuse(flaw kind, std::string_view detail);

  /// Refuses the payload as malformed unless `holds`.
  void expect(bool holds, std::string_view otherwise) {
    if (!holds) refuse(flaw::malformed, otherwise);
  }

  /// The first refusal, if any. No byte may be left.
  std::optional<refusal> finish();

  std::string_view bytes(std::uint64_t size) noexcept { return in_.bytes(size); }
  std::uint64_t length();
  std::string_view text();

  /// Says whether that much more memory may be taken.
  bool charge(std::uint64_t size);

  /// Appends, and charges for it.
  template <class Element>
  void add(std::vector<Element>& to, Element element) {
    if (charge(sizeof element)) to.push_back(std::move(element));
  }

  /// In digits.
  std::string_view keep(std::int64_t number);

  /// Refuses the payload if a text comes twice among every `stride`th of `all`.
  void expect_distinct(const texts& all, std::size_t stride, std::string_view otherwise);

private:
  std::uint64_t length_after(unsigned first);
  std::string_view decompress();

  values::decoder in_;
  text_store& store_;
  std::string* digits_ = nullptr;  // In the store. It never outgrows its capacity.
  std::size_t bytes_left_;
  std::optional<refusal> refusal_;
};

}  // namespace slotwise::dump
