// Starting a scan, and reading the items of its pages.
#include <slotwise/scan.hpp>

#include <slotwise/proto/text.hpp>

namespace slotwise {
namespace cmd {

scan_query<std::string> scan() { return detail::access::make<scan_query<std::string>>("SCAN"); }

scan_query<std::pair<std::string, std::string>> hscan(text_view key) {
  return detail::access::make<scan_query<std::pair<std::string, std::string>>>("HSCAN",
                                                                               std::string(key));
}

scan_query<std::string> sscan(text_view key) {
  return detail::access::make<scan_query<std::string>>("SSCAN", std::string(key));
}

scan_query<std::pair<std::string, double>> zscan(text_view key) {
  return detail::access::make<scan_query<std::pair<std::string, double>>>("ZSCAN",
                                                                          std::string(key));
}

}  // namespace cmd

namespace detail {

bool to_items(std::vector<std::string>&& words, std::vector<std::string>& items) {
  items = std::move(words);
  return true;
}

bool to_items(std::vector<std::string>&& words,
              std::vector<std::pair<std::string, std::string>>& items) {
  items.reserve(words.size() / 2);
  for (std::size_t at = 0; at + 1 < words.size(); at += 2) {
    items.emplace_back(std::move(words[at]), std::move(words[at + 1]));
  }
  return words.size() % 2 == 0;
}

bool to_items(std::vector<std::string>&& words,
              std::vector<std::pair<std::string, double>>& items) {
  items.reserve(words.size() / 2);
  for (std::size_t at = 0; at + 1 < words.size(); at += 2) {
    const auto score = proto::parse_number<double>(words[at + 1]);
    if (!score) return false;
    items.emplace_back(std::move(words[at]), *score);
  }
  return words.size() % 2 == 0;
}

}  // namespace detail
}  // namespace slotwise
