// Cutting a connection's bytes into replies.
#pragma once

#include <cstddef>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include <slotwise/resp/parser.hpp>

namespace slotwise::core {

/// Parses replies where the network put them, and copies only one that is cut off.
class reply_stream {
public:
  explicit reply_stream(std::size_t max_reply_bytes) noexcept : max_reply_bytes_(max_reply_bytes) {}

  /// `bytes` must stay valid until next() has returned false.
  void feed(std::string_view bytes) noexcept { unread_ = bytes; }

  /// Moves on to the next reply. False if it is not all here, or if problem() is not empty.
  bool next() try {
    if (!kept_.empty() && !gave_kept_) return finish_kept();
    if (std::exchange(gave_kept_, false)) kept_.clear();
    if (unread_.empty()) return false;
    if (!holds_reply(unread_)) return keep_the_rest();
    unread_.remove_prefix(parser_.message_bytes());
    return true;
  } catch (const std::bad_alloc&) {
    return give_up_for_memory();
  }

  resp::view reply() const noexcept { return parser_.message(); }

  /// Whether all of reply() came with the last feed().
  bool arrived_whole() const noexcept { return !gave_kept_; }

  /// Why the stream cannot go on, with the likely cause; empty if it can.
  const std::string& problem() const noexcept { return problem_; }

  /// Gives back the memory that large replies needed, unless one is under way.
  void shrink();

private:
  bool holds_reply(std::string_view bytes) {
    return parser_.parse(bytes) == resp::parser::status::complete &&
           parser_.message_bytes() <= max_reply_bytes_;
  }

  // These three give what next() is to return.
  bool finish_kept();
  bool keep_the_rest();
  bool give_up_for_memory();
  void check(std::string_view unfinished);

  resp::parser parser_;
  std::string_view unread_;
  std::string kept_;
  std::string problem_;
  std::size_t max_reply_bytes_;
  bool gave_kept_ = false;
};

}  // namespace slotwise::core
