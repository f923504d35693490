// What the `--json` output of all subcommands has in common.
#include "json_output.hpp"

#include <vector>

#include <openssl/evp.h>
#include <nlohmann/json.hpp>

#include "terminal.hpp"

namespace slotwise::program {
namespace {

// A reply's strings are at most 512 MiB, so the sizes fit an int.
std::string base64(std::string_view bytes) {
  const std::vector<unsigned char> plain(bytes.begin(), bytes.end());
  std::vector<unsigned char> coded(((plain.size() + 2) / 3 * 4) + 1);
  const int size = EVP_EncodeBlock(coded.data(), plain.data(), static_cast<int>(plain.size()));
  return {coded.begin(), coded.begin() + size};
}

}  // namespace

json json_bytes(std::string_view bytes) {
  if (is_utf8(bytes)) return bytes;
  return {{"base64", base64(bytes)}};
}

json json_or_null(const std::string& text) { return text.empty() ? json() : json(text); }

json json_or_null(std::optional<double> number) { return number ? json(*number) : json(); }

json json_slots(const std::vector<slot_range>& slots) {
  json ranges = json::array();
  for (const slot_range range : slots) {
    ranges.push_back({to_index(range.first), to_index(range.last)});
  }
  return ranges;
}

json json_error(const error& failure) {
  return {{"error",
           {{"code", to_string(failure.kind())},
            {"delivery", to_string(failure.delivery())},
            {"message", failure.message()}}}};
}

void print_json(const json& document) {
  // Plain ASCII keeps the control characters beyond it away from terminals, and from readers that
  // take U+0085 or U+2028 for the end of a line.
  print_line(document.dump(-1, ' ', /*ensure_ascii=*/true, json::error_handler_t::replace));
}

void print_json_error(const error& failure) { print_json(json_error(failure)); }

void print_json_error(std::string_view code, std::string_view message) {
  print_json({{"error", {{"code", code}, {"delivery", nullptr}, {"message", message}}}});
}

}  // namespace slotwise::program
