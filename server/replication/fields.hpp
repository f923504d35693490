// The binary form of messages and notes: their `fields()`, one after another.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "server/replication/orders.hpp"
#include "server/storage/bytes.hpp"

namespace slotwise::replication {

template <class Value>
concept has_fields = requires(Value value) { value.fields(); };

/// Numbers are little-endian. A string or a list has a 16-bit count.
template <class Value>
void write_fields(std::string& out, Value& value) {
  if constexpr (has_fields<Value>) {
    std::apply([&](auto&... each) { (write_fields(out, each), ...); }, value.fields());
  } else if constexpr (std::is_class_v<Value>) {
    auto count = static_cast<std::uint16_t>(value.size());
    write_fields(out, count);
    for (std::size_t index = 0; index < count; ++index) write_fields(out, value[index]);
  } else {
    out.resize(out.size() + sizeof value);
    storage::pack(&out[out.size() - sizeof value], value);
  }
}

/// False if `in` is too short, or holds what the type cannot.
template <class Value>
bool read_fields(std::string_view& in, Value& value) {
  if constexpr (has_fields<Value>) {
    return std::apply([&](auto&... each) { return (read_fields(in, each) && ...); },
                      value.fields());
  } else if constexpr (std::is_class_v<Value>) {
    std::uint16_t count = 0;
    if (!read_fields(in, count) || count > in.size()) return false;
    value.resize(count);
    for (auto& each : value) {
      if (!read_fields(in, each)) return false;
    }
    return true;
  } else {
    if (in.size() < sizeof value) return false;
    const auto first = static_cast<std::uint8_t>(in.front());
    if (std::is_same_v<Value, bool> && first > 1) return false;
    if (std::is_same_v<Value, duty> && duty{first} > duty::lead) return false;
    if (std::is_same_v<Value, copy_state> && copy_state{first} > copy_state::exact) return false;
    storage::unpack(in.data(), value);
    in.remove_prefix(sizeof value);
    return true;
  }
}

template <has_fields Value>
std::string encoded(Value value) {
  std::string out;
  write_fields(out, value);
  return out;
}

template <has_fields Value>
std::optional<Value> decoded(std::string_view in) {
  Value value;
  if (!read_fields(in, value) || !in.empty()) return std::nullopt;
  return value;
}

}  // namespace slotwise::replication
