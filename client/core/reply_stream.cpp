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

void reply_stream::keep_the_rest() {
  if (!parser_.problem().empty()) {
    problem_ = explain(unread_, parser_.problem());
  } else if (unread_.size() > max_reply_bytes_) {
    problem_ = "a reply is longer than max_reply_bytes (" + std::to_string(max_reply_bytes_) + ")";
  } else if (straddles_) {
    kept_.erase(0, kept_.size() - unread_.size());
  } else if (!unread_.empty()) {
    kept_.assign(unread_);
  }
  unread_ = {};
}

void reply_stream::shrink() {
  if (!kept_.empty()) return;
  kept_.shrink_to_fit();
  parser_.shrink();
}

}  // namespace slotwise::core
