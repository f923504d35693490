// Decoding numbers and booleans, and the error for a reply that does not fit.
#include <slotwise/decode.hpp>

#include <slotwise/proto/text.hpp>

namespace slotwise {
namespace {

template <class Number>
bool decode_number(resp::view from, Number& to) {
  if (from.kind() == resp::type::integer) {
    if (std::is_unsigned_v<Number> && from.integer() < 0) return false;
    to = static_cast<Number>(from.integer());
    return true;
  }
  const auto number = proto::parse_number<Number>(from.text());
  if (number) to = *number;
  return number.has_value();
}

}  // namespace

bool decoder<std::int64_t>::decode(resp::view from, std::int64_t& to) {
  return decode_number(from, to);
}

bool decoder<std::uint64_t>::decode(resp::view from, std::uint64_t& to) {
  return decode_number(from, to);
}

bool decoder<float>::decode(resp::view from, float& to) { return decode_number(from, to); }

bool decoder<double>::decode(resp::view from, double& to) { return decode_number(from, to); }

bool decoder<bool>::decode(resp::view from, bool& to) {
  using enum resp::type;
  to = from.kind() == status || from.integer() != 0;
  return from.kind() == status || from.kind() == integer || from.kind() == boolean ||
         from.is_null();
}

bool detail::has_flat_pairs(resp::view from) noexcept {
  return from.kind() == resp::type::map || (from.size() > 0 && !from[0].is_aggregate());
}

void detail::copy_into(result<std::optional<std::string_view>>& to, std::span<char> buffer,
                       resp::view from, const std::string& node) noexcept {
  if (from.is_null()) return;
  const std::string_view text = from.text();
  if (!from.is_string()) {
    to = undecodable(from, node, nullptr);
  } else if (text.size() > buffer.size()) {
    const std::string sizes = "it has " + std::to_string(text.size()) +
                              " bytes, and the buffer only " + std::to_string(buffer.size());
    to = undecodable(from, node, sizes.c_str());
  } else {
    to->emplace(buffer.data(), text.copy(buffer.data(), text.size()));
  }
}

void detail::copy_into(result<std::optional<std::string_view>>& to, std::string* buffer,
                       resp::view from, const std::string& node) noexcept try {
  if (!from.is_string()) return copy_into(to, std::span<char>(), from, node);
  to->emplace(buffer->assign(from.text()));
} catch (const std::bad_alloc& thrown) {
  to = undecodable(from, node, thrown.what());
}

// The reply's contents stay out of the message: they are the user's data.
error detail::undecodable(resp::view from, const std::string& node, const char* reason) {
  std::string cause = "the reply is " + std::string(resp::describe(from.kind())) +
                      ", and does not fit the type that was asked for";
  if (reason != nullptr) cause += ": " + proto::printable(reason);
  return {errc::unexpected_reply, cause, node, delivery::executed};
}

}  // namespace slotwise
