// Reading SLOWLOG GET.
#include "survey/slow_log.hpp"

#include <algorithm>
#include <string_view>
#include <vector>

#include <slotwise/proto/command_table.hpp>
#include <slotwise/proto/text.hpp>

namespace slotwise::program {
namespace {

/// Servers cut an argument here, and add a note on how much is missing.
constexpr std::size_t max_logged_bytes = 128;

void take_words(const std::vector<std::string_view>& words, slow_command& entry) {
  const auto* known = proto::find_command(words[0], words.size() > 1 ? words[1] : "");
  if (known == nullptr) {
    // The new name of a renamed command is a secret. A module's commands read like `JSON.GET`.
    const bool of_module = words[0].find('.') != std::string_view::npos;
    entry.name = of_module ? proto::in_capitals(words[0]) : "(other)";
    return;
  }
  entry.name = proto::in_capitals(known->name);
  const auto keys = proto::keys_of(*known, words);
  if (keys.empty()) return;
  entry.key = keys.front();
  if (keys.front().size() <= max_logged_bytes) entry.slot = slot_of(keys.front());
}

}  // namespace

std::string slow_command::client() const {
  return client_name.empty() ? client_address : client_address + " (" + client_name + ')';
}

}  // namespace slotwise::program

bool slotwise::decoder<slotwise::program::slow_command>::decode(resp::view from,
                                                                program::slow_command& to) {
  if (from.size() < 6 || from[3].size() == 0) return false;
  // Bounded, so that no arithmetic on them overflows.
  const auto bounded = [](resp::view number) {
    return std::clamp<std::int64_t>(number.integer(), 0, std::int64_t{1} << 32U);
  };
  to.when += std::chrono::seconds(bounded(from[1]));
  to.took = std::chrono::microseconds(bounded(from[2]));
  to.client_address = from[4].text();
  to.client_name = from[5].text();
  std::vector<std::string_view> words;
  for (const resp::view word : from[3]) words.push_back(word.text());
  program::take_words(words, to);
  return true;
}
