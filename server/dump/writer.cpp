// See reader.cpp for the forms.
#include "server/dump/writer.hpp"

#include <lzf.h>

#include <limits>

#include "server/values/encoding.hpp"

namespace slotwise::dump {

void append_length(std::string& out, std::uint64_t length) {
  if (length < 0x40) return values::append_big_endian(out, length, 1);
  if (length < 0x4000) return values::append_big_endian(out, length | 0x4000U, 2);
  const bool wide = length > std::numeric_limits<std::uint32_t>::max();
  out.push_back(wide ? '\x81' : '\x80');
  values::append_big_endian(out, length, wide ? 8 : 4);
}

void append_text(std::string& out, std::string_view text) {
  // A shorter one would not pay for setting up LZF's table.
  constexpr std::size_t min_compressed_bytes = std::size_t{16} << 10U;
  if (text.size() >= min_compressed_bytes) {
    std::string packed(text.size() - text.size() / 8, '\0');
    packed.resize(lzf_compress(text.data(), static_cast<unsigned>(text.size()), packed.data(),
                               static_cast<unsigned>(packed.size())));
    if (!packed.empty()) {
      out.push_back('\xc3');
      append_length(out, packed.size());
      append_length(out, text.size());
      out.append(packed);
      return;
    }
  }
  append_length(out, text.size());
  out.append(text);
}

}  // namespace slotwise::dump
