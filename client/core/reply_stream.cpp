// Keeping the start of an unfinished reply, and explaining bytes that are no reply.
#include "core/reply_stream.hpp"

namespace slotwise::core {
namespace {

std::string explain(std::string_view bytes, std::string_view problem) {
  constexpr char tls_alert = 0x15;
  constexpr char tls_handshake = 0x16;
  if (bytes.front() == tls_alert || bytes.front() == tls_handshake) {
    return "the server expects TLS: use valkeys:// or rediss://";
  }
  if (bytes.starts_with("HTTP/")) return "the peer speaks HTTP, not RESP: check the port";
  if (std::string_view("$=!+-:_#,(*%~>|").find(bytes.front()) == std::string_view::npos) {
    return "the peer does not speak RESP: check the port";
  }
  return "the reply is not valid RESP: " + std::string(problem);
}

}  // namespace

// In pieces, so that the replies behind it are not copied too.
bool reply_stream::finish_kept() {
  constexpr std::size_t piece_bytes = 2048;
  while (!unread_.empty() && problem_.empty()) {
    const std::size_t had = kept_.size();
    kept_.append(unread_.substr(0, piece_bytes));
    gave_kept_ = holds_reply(kept_);
    unread_.remove_prefix((gave_kept_ ? parser_.message_bytes() : kept_.size()) - had);
    if (gave_kept_) return true;
    check(kept_);
  }
  unread_ = {};
  return false;
}

bool reply_stream::keep_the_rest() {
  check(unread_);
  if (problem_.empty()) kept_.assign(unread_);
  unread_ = {};
  return false;
}

bool reply_stream::give_up_for_memory() {
  std::string().swap(kept_);
  parser_ = resp::parser();
  unread_ = {};
  problem_ = "there is not enough memory for a reply";
  return false;
}

void reply_stream::check(std::string_view unfinished) {
  if (!parser_.problem().empty()) {
    problem_ = explain(unfinished, parser_.problem());
  } else if (unfinished.size() > max_reply_bytes_) {
    problem_ = "a reply is longer than max_reply_bytes (" + std::to_string(max_reply_bytes_) + ")";
  }
}

void reply_stream::shrink() {
  if (!kept_.empty()) return;
  kept_.shrink_to_fit();
  parser_.shrink();
}

}  // namespace slotwise::core
