// Rewords those of CLI11's messages that quote the command line.
#include "usage/mistake.hpp"

#include <algorithm>

#include <slotwise/proto/text.hpp>

namespace slotwise::program {
namespace {

/// A stray word may be a misplaced URL or password, so only the names of flags are repeated.
std::string describe_extras(const std::vector<std::string>& extras) {
  const auto flag = std::ranges::find_if(extras, is_flag);
  if (flag == extras.end()) return "there are more arguments than expected";
  const std::size_t name_size =
      flag->starts_with("--") ? flag->find_first_not_of("-abcdefghijklmnopqrstuvwxyz") : 2;
  return "there is no flag " + flag->substr(0, name_size);
}

/// CLI11 quotes a value that it cannot use, which may be the URL if the real one was left out.
std::string describe_bad_value(std::string_view message, const std::vector<std::string>& words) {
  const auto quotes_secret = [&](std::string_view word) {
    if (is_flag(word)) word.remove_prefix(word.find('=') + 1);
    // Of a list it quotes one item, and a URL with several seeds passes for a list.
    while (!word.empty()) {
      const std::string_view item = proto::take_until(word, ",");
      const bool may_be_secret = item.find_first_of("@:=") != std::string_view::npos;
      if (may_be_secret && message.find(item) != std::string_view::npos) return true;
    }
    return false;
  };
  const auto secret = std::ranges::find_if(words, quotes_secret);
  if (secret == words.end()) return std::string(message);
  const std::string& flag = is_flag(*secret) || secret == words.begin() ? *secret : secret[-1];
  return flag.substr(0, flag.find_first_of("@:=")) + " lacks a value that it can use";
}

}  // namespace

std::string describe_mistake(std::string_view message, const std::vector<std::string>& words,
                             const std::vector<std::string>& extras) {
  return extras.empty() ? describe_bad_value(message, words) : describe_extras(extras);
}

}  // namespace slotwise::program
