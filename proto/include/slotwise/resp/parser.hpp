// An incremental RESP2 and RESP3 parser that copies nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <slotwise/resp/view.hpp>

namespace slotwise::resp {

inline constexpr std::size_t max_string_bytes = std::size_t{512} << 20U;
inline constexpr std::size_t max_line_bytes = std::size_t{64} << 10U;
inline constexpr std::size_t max_elements = (std::size_t{1} << 31U) - 1;
inline constexpr std::size_t max_depth = 128;

/// Finds messages in a stream, one at a time. The caller keeps the bytes; the parser keeps its
/// place in them, so the work and memory spent follow the bytes received however they are split,
/// and never a length that was merely claimed. Attributes are checked and dropped.
class parser {
public:
  enum class status : std::uint8_t { complete, incomplete, malformed };

  /// Looks for the message at the start of `bytes`. After `incomplete`, call again with the same
  /// bytes (they may have moved) and more behind them. After `complete`, the next call starts a
  /// new message. `malformed` is final.
  status parse(std::string_view bytes);

  /// After `complete`: the message, and how many bytes it took.
  view message() const noexcept { return {tokens_.data(), bytes_.data()}; }
  std::size_t message_bytes() const noexcept { return position_; }

  /// After `malformed`: what was wrong.
  std::string_view problem() const noexcept { return problem_; }

  /// Gives back the memory that an unusually large message needed. Ends the life of message().
  void shrink();

private:
  struct open_aggregate {
    std::size_t token;
    std::uint32_t missing;
    bool attribute;
  };

  status read_value();
  status read_line(std::string_view& line);
  status read_number(std::int64_t& number, std::size_t& end);
  status read_scalar(char marker);
  status read_blob(char marker);
  status read_aggregate(char marker);
  status accept(type kind, std::size_t size, std::int64_t value, std::size_t end);
  void close_finished_aggregates();
  status refuse(std::string_view problem);

  std::string_view bytes_;
  std::size_t position_ = 0;
  std::size_t searched_ = 0;  // No line ends between position_ and here.
  std::vector<token> tokens_;
  std::vector<open_aggregate> open_;
  std::string_view problem_;
  bool complete_ = false;
};

}  // namespace slotwise::resp
