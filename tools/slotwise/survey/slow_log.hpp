// The entries of SLOWLOG, less whatever may be a password or a user's value.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include <slotwise/decode.hpp>
#include <slotwise/slot.hpp>

namespace slotwise::program {

/// The client names that mark this program's own commands in slow logs.
inline constexpr std::string_view surveyor_name = "slotwise-survey";
inline constexpr std::string_view drill_client_name = "slotwise-drill";

struct slow_command {
  std::chrono::system_clock::time_point when;
  std::chrono::microseconds took{};
  std::string name;                ///< In capitals, such as `HGETALL`.
  std::optional<std::string> key;  ///< The first. No other argument is kept.
  std::optional<hash_slot> slot;   ///< Unknown if the server has cut the key short.
  std::string client_address;
  std::string client_name;

  /// The client's address, and its name if it has one.
  std::string client() const;
};

}  // namespace slotwise::program

template <>
struct slotwise::decoder<slotwise::program::slow_command> {
  static bool decode(resp::view from, program::slow_command& to);
};
