// Guessing keys from input that has not been parsed yet.
#include "server/net/look_ahead.hpp"

#include <algorithm>

#include "server/net/limits.hpp"

namespace slotwise::server {
namespace {

constexpr std::size_t max_expected_keys = 512;  // What more would bring in pushes the first out.
constexpr std::size_t max_peeked_bytes = 16 * limits::kib;

}  // namespace

void look_ahead::expect(hash_slot slot, std::string_view key) {
  if (keys_.size() < max_expected_keys) keys_.push_back({slot, key});
}

void look_ahead::expect_requests(std::span<char> input) {
  input = input.first(std::min(input.size(), max_peeked_bytes));
  resp::request_parser parser;
  for (std::size_t count = 0; count < limits::round_commands; ++count) {
    // Parsing an inline command would rewrite it.
    if (input.empty() || input.front() != '*' || keys_.size() == max_expected_keys) return;
    const auto found = parser.parse(input, limits::after_auth.request, words_);
    if (found != resp::request_parser::status::complete) return;
    if (words_.size() > 1) expect(slot_of(words_[1]), words_[1]);
    input = input.subspan(parser.size());
  }
}

void look_ahead::warm(storage::partition* data) {
  if (data != nullptr && keys_.size() > 1) data->warm(keys_);
  keys_.clear();
}

}  // namespace slotwise::server
