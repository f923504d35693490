// What a link carries: frames of a bounded size, each with a version and a checksum.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace slotwise::replication {

inline constexpr std::uint8_t protocol_version = 1;
inline constexpr std::size_t frame_header_bytes = 16;

/// Room for a piece with the longest key. A larger change spans frames.
inline constexpr std::size_t max_frame_bytes = std::size_t{4} << 20U;

/// The numbers are on the wire. messages.hpp has the payloads.
enum class frame_kind : std::uint8_t {
  // The first from the node that dialled.
  follow_request = 1,
  move_request = 2,
  question = 3,

  // The answers.
  welcome = 4,
  refusal = 5,
  standing = 6,

  // These overtake the stream.
  heartbeat = 7,
  acknowledgement = 8,

  // These are applied in order.
  changes = 9,  ///< The next bytes of the stream, cut anywhere.
  pieces = 10,  ///< Whole records of a first copy, which take no offsets.
  mark = 11,
};

struct frame {
  frame_kind kind{};
  std::string_view payload;
};

void append_frame(std::string& out, frame_kind kind, std::string_view payload);

struct parsed_frame {
  frame found;
  std::size_t bytes = 0;  ///< That it took. 0 if it is incomplete or malformed.
  std::string problem;    ///< Set if it is malformed.
};

parsed_frame parse_frame(std::string_view input);

}  // namespace slotwise::replication
