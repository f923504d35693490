// A listpack is `bytes:u32 count:u16`, elements that each end with their own size, and 0xff.
// A ziplist is `bytes:u32 last:u32 count:u16`, elements that each start with the size of the one
// before, and 0xff. An intset is `width:u32 count:u32` and ascending numbers.
#include "server/dump/packed.hpp"

#include <algorithm>

#include "server/values/encoding.hpp"

namespace slotwise::dump {
namespace {

constexpr std::size_t count_unknown = 0xffff;
constexpr std::size_t listpack_frame_bytes = 7;
constexpr std::string_view corrupt_listpack = "a listpack is corrupt";
constexpr std::string_view corrupt_ziplist = "a ziplist is corrupt";

// What lies between the size and the end mark.
values::decoder open_frame(reader& in, std::string_view otherwise) {
  const std::string_view whole = in.text();
  values::decoder inside(whole.substr(0, whole.size() - 1));
  in.expect(inside.fixed<std::uint32_t>() == whole.size() && whole.ends_with('\xff'), otherwise);
  return inside;
}

// The size that ends an element of a listpack: seven bits to a byte, to be read from the right.
std::string trailing_size(std::size_t size) {
  std::size_t bytes = 1;
  while (size >> (7 * bytes) != 0) ++bytes;
  std::string out(bytes, '\0');
  for (std::size_t at = 0; at < bytes; ++at) {
    out[at] = static_cast<char>((size >> (7 * (bytes - 1 - at)) & 0x7fU) | (at > 0 ? 0x80U : 0));
  }
  return out;
}

std::string_view take_ziplist_element(reader& in, values::decoder& rest) {
  const unsigned code = rest.fixed<std::uint8_t>();
  if (code < 0x40) return rest.bytes(code);
  if (code < 0x80) return rest.bytes((code & 0x3fU) << 8U | rest.fixed<std::uint8_t>());
  if (code < 0xc0) return rest.bytes(values::load_big_endian(rest.bytes(4)));
  if (code > 0xf0 && code < 0xfe) return in.keep(code - 0xf1);
  switch (code) {
    case 0xfe: return in.keep(load_signed(rest.bytes(1)));
    case 0xc0: return in.keep(load_signed(rest.bytes(2)));
    case 0xf0: return in.keep(load_signed(rest.bytes(3)));
    case 0xd0: return in.keep(load_signed(rest.bytes(4)));
    case 0xe0: return in.keep(load_signed(rest.bytes(8)));
    default: rest.fail(); return {};
  }
}

}  // namespace

void unpack_listpack(reader& in, texts& elements) {
  for (listpack_reader pack(in); pack.more();) in.add(elements, pack.text());
}

void unpack_ziplist(reader& in, texts& elements) {
  values::decoder rest = open_frame(in, corrupt_ziplist);
  rest.fixed<std::uint32_t>();  // Only a walk from the end needs it.
  const std::size_t claimed = rest.fixed<std::uint16_t>();
  std::size_t taken = 0;
  for (std::size_t previous = 0; in.ok() && !rest.rest().empty(); ++taken) {
    const std::size_t left = rest.rest().size();
    const std::size_t first = rest.fixed<std::uint8_t>();
    const std::size_t noted = first == 0xfe ? rest.fixed<std::uint32_t>() : first;
    in.expect(first != 0xff && noted == previous, corrupt_ziplist);
    in.add(elements, take_ziplist_element(in, rest));
    previous = left - rest.rest().size();
  }
  in.expect(rest.intact() && (claimed == taken || claimed == count_unknown), corrupt_ziplist);
}

void unpack_intset(reader& in, texts& elements) {
  values::decoder rest(in.text());
  const std::uint64_t width = rest.fixed<std::uint32_t>();
  const std::uint64_t count = rest.fixed<std::uint32_t>();
  in.expect((width == 2 || width == 4 || width == 8) && width * count == rest.rest().size(),
            "an intset is corrupt");
  while (in.ok() && !rest.rest().empty()) in.add(elements, in.keep(load_signed(rest.bytes(width))));
}

listpack_reader::listpack_reader(reader& in)
    : in_(in), rest_(open_frame(in, corrupt_listpack)), claimed_(rest_.fixed<std::uint16_t>()) {}

bool listpack_reader::more() {
  if (!rest_.rest().empty()) return in_.ok();
  in_.expect(rest_.intact() && (claimed_ == taken_ || claimed_ == count_unknown), corrupt_listpack);
  return false;
}

std::variant<std::string_view, std::int64_t> listpack_reader::take_element() {
  const unsigned code = rest_.fixed<std::uint8_t>();
  if (code < 0x80) return std::int64_t{code};
  if (code < 0xc0) return rest_.bytes(code & 0x3fU);
  if (code < 0xe0) {
    const std::int64_t number = (code & 0x1fU) << 8U | rest_.fixed<std::uint8_t>();
    return number < 4096 ? number : number - 8192;
  }
  if (code < 0xf0) return rest_.bytes((code & 0x0fU) << 8U | rest_.fixed<std::uint8_t>());
  if (code == 0xf0) return rest_.bytes(rest_.fixed<std::uint32_t>());
  if (code <= 0xf4) return load_signed(rest_.bytes(code == 0xf4 ? 8 : code - 0xef));
  rest_.fail();
  return {};
}

std::variant<std::string_view, std::int64_t> listpack_reader::next() {
  const std::size_t left = rest_.rest().size();
  const auto element = take_element();
  const std::size_t size = left - rest_.rest().size();
  // Redis 7 puts a zero before a size that just fits its bytes.
  std::uint64_t noted = rest_.fixed<std::uint8_t>();
  for (int bytes = 1; noted < size && bytes < 5; ++bytes) {
    noted = noted << 7U | (rest_.fixed<std::uint8_t>() & 0x7fU);
  }
  in_.expect(rest_.intact() && noted == size, corrupt_listpack);
  ++taken_;
  return element;
}

std::string_view listpack_reader::text() {
  const auto element = next();
  const auto* const number = std::get_if<std::int64_t>(&element);
  return number != nullptr ? in_.keep(*number) : std::get<std::string_view>(element);
}

std::int64_t listpack_reader::integer() {
  const auto element = next();
  const auto* const number = std::get_if<std::int64_t>(&element);
  in_.expect(number != nullptr, "a listpack has a text in place of a number");
  return number != nullptr ? *number : 0;
}

void listpack_writer::text(std::string_view text) {
  const std::size_t start = elements_.size();
  if (text.size() < 0x40) {
    values::append_big_endian(elements_, text.size() | 0x80U, 1);
  } else if (text.size() < 0x1000) {
    values::append_big_endian(elements_, text.size() | 0xe000U, 2);
  } else {
    elements_.push_back('\xf0');
    values::append_fixed(elements_, static_cast<std::uint32_t>(text.size()));
  }
  elements_.append(text);
  end_element(start);
}

void listpack_writer::integer(std::int64_t number) {
  const std::size_t start = elements_.size();
  const auto bits = static_cast<std::uint64_t>(number);
  if (bits < 0x80) {
    values::append_big_endian(elements_, bits, 1);
  } else if (number >= -4096 && number < 4096) {
    values::append_big_endian(elements_, (bits & 0x1fffU) | 0xc000U, 2);
  } else if (number == static_cast<std::int32_t>(number)) {
    elements_.push_back('\xf3');
    values::append_fixed(elements_, static_cast<std::uint32_t>(bits));
  } else {
    elements_.push_back('\xf4');
    values::append_fixed(elements_, bits);
  }
  end_element(start);
}

void listpack_writer::end_element(std::size_t start) {
  elements_.append(trailing_size(elements_.size() - start));
  ++count_;
}

void listpack_writer::append(const listpack_writer& other) {
  elements_.append(other.elements_);
  count_ += other.count_;
}

std::string listpack_writer::finish() const {
  std::string whole;
  values::append_fixed(whole, static_cast<std::uint32_t>(elements_.size() + listpack_frame_bytes));
  values::append_fixed(whole, static_cast<std::uint16_t>(std::min(count_, count_unknown)));
  whole.append(elements_).push_back('\xff');
  return whole;
}

}  // namespace slotwise::dump
