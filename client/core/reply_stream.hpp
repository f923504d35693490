// Cutting a connection's bytes into replies.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <slotwise/resp/parser.hpp>

namespace slotwise::core {

/// Parses replies where the network put them, and copies only one that is cut off.
class reply_stream {
public:
  explicit reply_stream(std::size_t max_reply_bytes) noexcept : max_reply_bytes_(max_reply_bytes) {}

  /// `bytes` must stay valid until next() has returned false.
  void feed(std::string_view bytes) {
    straddles_ = !kept_.empty();
    unread_ = straddles_ ? kept_.append(bytes) : bytes;
    taken_ = 0;
  }

  /// Moves on to the next reply. False if it is not all here, or if problem() is not empty.
  bool next() {
    if (!unread_.empty() && parser_.parse(unread_) == resp::parser::status::complete &&
        parser_.message_bytes() <= max_reply_bytes_) {
      unread_.remove_prefix(parser_.message_bytes());
      ++taken_;
      return true;
    }
    keep_the_rest();
    return false;
  }

  resp::view reply() const noexcept { return parser_.message(); }

  /// Whether all of reply() came with the last feed().
  bool arrived_whole() const noexcept { return !straddles_ || taken_ > 1; }

  /// Why the stream cannot go on, with the likely cause; empty if it can.
  const std::string& problem() const noexcept { return problem_; }

  /// Gives back the memory that large replies needed, unless one is under way.
  void shrink();

private:
  void keep_the_rest();

  resp::parser parser_;
  std::string_view unread_;
  std::string kept_;
  std::string problem_;
  std::size_t max_reply_bytes_;
  std::size_t taken_ = 0;
  bool straddles_ = false;
};

}  // namespace slotwise::core
