// The commands on the bits of a string.
#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "server/commands/arguments.hpp"
#include "server/commands/data_command.hpp"
#include "server/commands/numbers.hpp"
#include "server/commands/stored_strings.hpp"
#include "server/values/bitmap.hpp"

namespace slotwise::commands {
namespace {
namespace bitmaps {

using values::bit_field;
using values::bit_operation;

constexpr std::string_view offset_error = "ERR bit offset is not an integer or out of range";

// With a `width`, `#N` names the Nth field of that many bits.
std::optional<std::uint64_t> offset_argument(reply_writer& reply, std::string_view word,
                                             unsigned width = 0) {
  const bool in_fields = width > 0 && word.starts_with('#');
  // The product wraps, as Valkey's does.
  const std::optional<std::int64_t> number = parse_integer(word.substr(in_fields ? 1 : 0));
  const auto offset = static_cast<std::uint64_t>(number.value_or(0)) * (in_fields ? width : 1);
  if (number && offset / 8 < values::max_text_bytes) return offset;
  return refuse(reply, offset_error);
}

void getbit(data_call& call) {
  const auto offset = offset_argument(call.reply, call.words[2]);
  const auto text = offset ? read_string(call) : std::nullopt;
  if (text) call.reply.integer(values::bitmap(call.data, *text).get({*offset}) != 0);
}

void setbit(data_call& call) {
  const auto offset = offset_argument(call.reply, call.words[2]);
  if (!offset) return;
  if (call.words[3] != "0" && call.words[3] != "1") {
    return call.reply.error("ERR bit is not an integer or out of range");
  }
  const auto text = read_string(call);
  if (!text) return;
  values::bitmap map(call.data, *text);
  call.reply.integer(map.get({*offset}) != 0);
  map.set({*offset}, call.words[3] == "1");
  map.save(call.words[1]);
}

// `[start [end [BYTE | BIT]]]`
struct span_argument {
  std::int64_t start = 0;
  std::optional<std::int64_t> end;
  std::uint64_t unit_bits = 8;

  values::bit_range in(const values::string_value& text) const noexcept {
    const auto [first, count] =
        places_between(start, end.value_or(-1), 8 * text.size() / unit_bits);
    return {first * unit_bits, (first + count) * unit_bits};
  }
};

std::optional<span_argument> parse_span(reply_writer& reply,
                                        std::span<const std::string_view> words) {
  span_argument span;
  if (words.empty()) return span;
  if (words.size() > 3) return refuse(reply, errors::syntax);
  const auto start = integer_argument(reply, words[0]);
  if (!start) return std::nullopt;
  span.start = *start;
  if (words.size() == 3 && !is_keyword(words[2], "byte")) {
    if (!is_keyword(words[2], "bit")) return refuse(reply, errors::syntax);
    span.unit_bits = 1;
  }
  if (words.size() == 1) return span;
  span.end = integer_argument(reply, words[1]);
  return span.end ? std::optional(span) : std::nullopt;
}

void bitcount(data_call& call) {
  const auto span = parse_span(call.reply, call.words.subspan(2));
  const auto text = span ? read_string(call) : std::nullopt;
  if (!text) return;
  if (span->start < 0 && span->start > span->end.value_or(0)) return call.reply.integer(0);
  call.reply.natural(values::count_bits(*text, span->in(*text)));
}

void bitpos(data_call& call) {
  const auto bit = integer_argument(call.reply, call.words[2]);
  if (!bit) return;
  if (*bit != 0 && *bit != 1) return call.reply.error("ERR The bit argument must be 1 or 0.");
  const auto span = parse_span(call.reply, call.words.subspan(3));
  const auto text = span ? read_string(call) : std::nullopt;
  if (!text) return;
  if (!text->exists()) return call.reply.integer(-*bit);
  const values::bit_range range = span->in(*text);
  auto found = values::find_bit(*text, range, *bit == 1);
  // A range with no end goes on into the zeros that follow the string.
  if (!found && *bit == 0 && !span->end && range.first < range.end) found = range.end;
  call.reply.integer(found ? static_cast<std::int64_t>(*found) : -1);
}

std::optional<bit_operation> operation_named(std::string_view word) noexcept {
  if (is_keyword(word, "and")) return bit_operation::in_all;
  if (is_keyword(word, "or")) return bit_operation::in_any;
  if (is_keyword(word, "xor")) return bit_operation::in_odd;
  if (is_keyword(word, "not")) return bit_operation::in_none;
  return std::nullopt;
}

void bitop(data_call& call) {
  const auto operation = operation_named(call.words[1]);
  if (!operation) return call.reply.error(errors::syntax);
  if (operation == bit_operation::in_none && call.words.size() != 4) {
    return call.reply.error("ERR BITOP NOT must be called with a single source key.");
  }
  std::vector<values::string_value> sources;
  for (const std::string_view key : call.words.subspan(3)) {
    const auto text = read_string(call, key);
    if (!text) return;
    sources.push_back(*text);
  }
  const std::string result = values::combine_bits(*operation, sources);
  if (result.empty()) {
    call.data.erase(call.words[2]);
  } else {
    values::put_string(call.data, call.words[2], result, storage::never);
  }
  call.reply.integer(std::ssize(result));
}

enum class field_action : std::uint8_t { get, set, add };
enum class overflow_rule : std::uint8_t { wrap, saturate, fail };

struct field_step {
  field_action action = field_action::get;
  overflow_rule overflow = overflow_rule::wrap;
  bool is_signed = false;
  bit_field field;
  std::int64_t operand = 0;

  // The number that the low bits of `raw` stand for.
  std::int64_t number_in(std::uint64_t raw) const noexcept {
    const unsigned spare = 64 - field.width;
    return is_signed ? static_cast<std::int64_t>(raw << spare) >> spare
                     : static_cast<std::int64_t>(raw << spare >> spare);
  }

  // What a field that holds `old` is to hold. Nothing if it is to stay as it is.
  std::optional<std::int64_t> applied_to(std::int64_t old) const noexcept {
    std::int64_t sum = 0;
    const bool wide = __builtin_add_overflow(action == field_action::add ? old : 0, operand, &sum);
    const std::int64_t wrapped = number_in(static_cast<std::uint64_t>(sum));
    if (overflow == overflow_rule::wrap || (!wide && wrapped == sum)) return wrapped;
    if (overflow == overflow_rule::fail) return std::nullopt;
    const std::uint64_t lowest = is_signed ? std::uint64_t{1} << (field.width - 1) : 0;
    // An unsigned field takes a negative number that it is set to for a huge one.
    const bool too_low = operand < 0 && (is_signed || action == field_action::add);
    return number_in(too_low ? lowest : lowest - 1);
  }
};

// `words` start with the type.
bool parse_operands(reply_writer& reply, std::span<const std::string_view> words,
                    field_step& step) {
  step.is_signed = words[0].starts_with('i');
  const bool typed = step.is_signed || words[0].starts_with('u');
  const std::int64_t width = typed ? parse_integer(words[0].substr(1)).value_or(0) : 0;
  if (width < 1 || width > (step.is_signed ? 64 : 63)) {
    reply.error(
        "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but "
        "i64 is.");
    return false;
  }
  step.field.width = static_cast<unsigned>(width);
  const auto offset = offset_argument(reply, words[1], step.field.width);
  if (!offset) return false;
  step.field.offset = *offset;
  if (step.action == field_action::get) return true;
  const auto operand = integer_argument(reply, words[2]);
  step.operand = operand.value_or(0);
  return operand.has_value();
}

std::optional<overflow_rule> overflow_argument(reply_writer& reply, std::string_view word) {
  if (is_keyword(word, "wrap")) return overflow_rule::wrap;
  if (is_keyword(word, "sat")) return overflow_rule::saturate;
  if (is_keyword(word, "fail")) return overflow_rule::fail;
  return refuse(reply, "ERR Invalid OVERFLOW type specified");
}

std::optional<std::vector<field_step>> parse_steps(reply_writer& reply,
                                                   std::span<const std::string_view> words) {
  std::vector<field_step> steps;
  for (field_step step; !words.empty();) {
    if (words.size() >= 2 && is_keyword(words[0], "overflow")) {
      const auto rule = overflow_argument(reply, words[1]);
      if (!rule) return std::nullopt;
      step.overflow = *rule;
      words = words.subspan(2);
      continue;
    }
    if (words.size() >= 3 && is_keyword(words[0], "get")) {
      step.action = field_action::get;
    } else if (words.size() >= 4 && is_keyword(words[0], "set")) {
      step.action = field_action::set;
    } else if (words.size() >= 4 && is_keyword(words[0], "incrby")) {
      step.action = field_action::add;
    } else {
      return refuse(reply, errors::syntax);
    }
    if (!parse_operands(reply, words.subspan(1), step)) return std::nullopt;
    steps.push_back(step);
    words = words.subspan(step.action == field_action::get ? 3 : 4);
  }
  return steps;
}

template <bool MayWrite>
void bitfield(data_call& call) {
  const auto steps = parse_steps(call.reply, call.words.subspan(2));
  if (!steps) return;
  std::uint64_t written_to = 0;
  for (const field_step& step : *steps) {
    if (step.action == field_action::get) continue;
    written_to = std::max(written_to, step.field.offset + step.field.width);
  }
  if (!MayWrite && written_to > 0) {
    return call.reply.error("ERR BITFIELD_RO only supports the GET subcommand");
  }
  if (written_to > 8 * values::max_text_bytes) {
    return call.reply.error(offset_error);
  }
  const auto text = read_string(call);
  if (!text) return;

  values::bitmap map(call.data, *text);
  call.reply.array(steps->size());
  for (const field_step& step : *steps) {
    const std::int64_t old = step.number_in(map.get(step.field));
    if (step.action == field_action::get) {
      call.reply.integer(old);
      continue;
    }
    const auto number = step.applied_to(old);
    map.set(step.field, static_cast<std::uint64_t>(number.value_or(old)));  // It grows either way.
    number ? call.reply.integer(step.action == field_action::set ? old : *number)
           : call.reply.null();
  }
  map.save(call.words[1]);
}

constexpr auto table = std::to_array<data_command>({
    {"bitcount", bitcount, true},
    {"bitfield", bitfield<true>, true},
    {"bitfield_ro", bitfield<false>, true},
    {"bitop", bitop, true},
    {"bitpos", bitpos, true},
    {"getbit", getbit, true},
    {"setbit", setbit, true},
});

}  // namespace bitmaps
}  // namespace

std::span<const data_command> bitmap_commands() noexcept { return bitmaps::table; }

}  // namespace slotwise::commands
