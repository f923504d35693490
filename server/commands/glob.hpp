// Valkey's patterns: `*`, `?`, `[a-z]`, `[^a]`, and `\` to take the next byte as it is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <slotwise/slot.hpp>

namespace slotwise::commands {

/// For a command whose glob `gave_up`.
inline constexpr std::string_view costly_pattern_error =
    "ERR the pattern takes too long to match: shorten what follows its stars";

enum class letter_case : std::uint8_t { exact, ignored };

/// Keeps a view of its pattern. Matching can take the product of the two sizes, so all of a glob's
/// matches share an allowance, which grows with the texts that it is given.
class glob {
public:
  explicit glob(std::string_view pattern, letter_case letters = letter_case::exact) noexcept
      : pattern_(pattern), letters_(letters) {}

  /// False from the moment that it `gave_up`.
  bool matches(std::string_view text) noexcept;
  bool gave_up() const noexcept { return steps_left_ < 0; }

  /// The slot of every key that can match, if the pattern spells out its hash tag.
  std::optional<hash_slot> only_slot() const noexcept;

private:
  char fold(char letter) const noexcept;
  bool take_one(std::size_t& at, char letter) const noexcept;
  bool take_class(std::size_t& at, char letter) const noexcept;

  std::string_view pattern_;
  letter_case letters_;
  std::int64_t steps_left_ = std::int64_t{1} << 22U;
};

}  // namespace slotwise::commands
