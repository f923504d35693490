// Matches from left to right. A mismatch goes back only to the last star: whatever an earlier one
// could take, that one can take as well.
#include "server/commands/glob.hpp"

#include <algorithm>

#include <slotwise/proto/text.hpp>

namespace slotwise::commands {
namespace {

constexpr std::int64_t glob_steps_per_byte = 256;

// With more, Valkey matches nothing.
constexpr std::size_t max_glob_stars = 1000;

}  // namespace

char glob::fold(char letter) const noexcept {
  return letters_ == letter_case::ignored ? proto::to_lower(letter) : letter;
}

// `at` is behind the `[`. A class that is never closed runs to the end of the pattern.
bool glob::take_class(std::size_t& at, char letter) const noexcept {
  const bool negated = pattern_.substr(at).starts_with('^');
  if (negated) ++at;
  bool found = false;
  while (at < pattern_.size() && pattern_[at] != ']') {
    const std::string_view rest = pattern_.substr(at);
    if (rest.size() >= 2 && rest[0] == '\\') {
      found |= rest[1] == letter;
      at += 2;
    } else if (rest.size() >= 3 && rest[1] == '-') {
      const auto [low, high] = std::minmax(rest[0], rest[2]);
      found |= fold(low) <= fold(letter) && fold(letter) <= fold(high);
      at += 3;
    } else {
      found |= fold(rest[0]) == fold(letter);
      ++at;
    }
  }
  if (at < pattern_.size()) ++at;
  return found != negated;
}

// Steps over what stands for one byte, and says whether `letter` is such a byte.
bool glob::take_one(std::size_t& at, char letter) const noexcept {
  char wanted = pattern_[at++];
  if (wanted == '?') return true;
  if (wanted == '[') return take_class(at, letter);
  if (wanted == '\\' && at < pattern_.size()) wanted = pattern_[at++];
  return fold(wanted) == fold(letter);
}

bool glob::matches(std::string_view text) noexcept {
  if (pattern_ == "*") return true;
  if (gave_up()) return false;
  if (text.empty()) return pattern_.empty();  // As in Valkey, not even `**`.
  steps_left_ += glob_steps_per_byte * std::ssize(text);

  std::size_t at = 0;
  std::size_t stars = 0;
  std::size_t after_star = 0;
  std::size_t star_took_until = 0;
  for (std::size_t taken = 0; !gave_up();) {
    const std::size_t from = at;
    const bool star = at < pattern_.size() && pattern_[at] == '*';
    if (!star && taken == text.size()) return at == pattern_.size();
    if (star) at = std::min(pattern_.find_first_not_of('*', at), pattern_.size());
    const bool fits = star || (at < pattern_.size() && take_one(at, text[taken++]));
    steps_left_ -= static_cast<std::int64_t>(at - from);

    if (star) {
      if (at == pattern_.size()) return true;
      if (++stars > max_glob_stars) return false;
      after_star = at;
      star_took_until = taken;
    } else if (!fits) {
      if (stars == 0) return false;
      at = after_star;
      taken = ++star_took_until;
    }
  }
  return false;
}

std::optional<hash_slot> glob::only_slot() const noexcept {
  const std::string_view literal = pattern_.substr(0, pattern_.find_first_of("*?[\\"));
  if (literal.size() < pattern_.size() && hash_tag(literal).size() == literal.size()) {
    return std::nullopt;
  }
  return slot_of(literal);
}

}  // namespace slotwise::commands
