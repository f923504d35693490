// The forms in which one text of a payload holds many elements: listpack, ziplist and intset.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "server/dump/content.hpp"
#include "server/dump/reader.hpp"
#include "server/values/encoding.hpp"

namespace slotwise::dump {

/// Each takes the next text of `in` apart, and appends its elements.
void unpack_listpack(reader& in, texts& elements);
void unpack_ziplist(reader& in, texts& elements);
void unpack_intset(reader& in, texts& elements);

/// Goes through the listpack that is the next text of `in`, and tells `in` of its flaws.
class listpack_reader {
public:
  explicit listpack_reader(reader& in);

  /// Whether an element is left. At the end it checks their number.
  bool more();

  std::string_view text();
  std::int64_t integer();

private:
  std::variant<std::string_view, std::int64_t> next();
  std::variant<std::string_view, std::int64_t> take_element();

  reader& in_;
  values::decoder rest_;
  std::size_t claimed_ = 0;
  std::size_t taken_ = 0;
};

class listpack_writer {
public:
  void text(std::string_view text);
  void integer(std::int64_t number);

  std::size_t size_bytes() const noexcept { return elements_.size(); }
  std::string finish() const;

  /// Puts all elements of `other` behind its own.
  void append(const listpack_writer& other);

private:
  void end_element(std::size_t start);

  std::string elements_;
  std::size_t count_ = 0;
};

}  // namespace slotwise::dump
