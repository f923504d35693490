// What became of a key, and whether to try it again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <slotwise/error.hpp>

namespace slotwise::program::transfer {

enum class fate : std::uint8_t {
  copied,
  same,      ///< The target has it as the source does.
  gone,      ///< It expired or was deleted before its turn.
  repaired,  ///< It differed, and was copied or deleted.
  conflict,  ///< The target has something else under its name, which was left alone.
  different,
  failed,
  uncounted,
};

inline constexpr std::size_t counted_fates = static_cast<std::size_t>(fate::uncounted);

struct outcome {
  fate what = fate::uncounted;
  std::string reason;
  int retries = 0;  ///< How many more looks it is worth, in all.
  std::optional<error> cause;

  bool is_problem() const noexcept {
    return what == fate::conflict || what == fate::different || what == fate::failed;
  }
};

inline outcome failure_outcome(const error& cause) {
  const bool is_final =
      cause.kind() == errc::server_error
          ? !cause.cause().starts_with("WRONGTYPE")
          : cause.kind() == errc::invalid_command || cause.kind() == errc::unexpected_reply;
  return {fate::failed, cause.message(), is_final ? 0 : 3, cause};
}

}  // namespace slotwise::program::transfer
