// Checking a password without telling how near a guess came.
#include "server/node/password.hpp"

namespace slotwise::server {

bool shared_password::accepts(std::string_view attempt) const {
  const std::scoped_lock lock(mutex_);
  if (text_.empty()) return true;
  // Volatile, so that the loop cannot be made to stop at the first difference.
  volatile std::size_t difference = attempt.size() ^ text_.size();
  for (std::size_t i = 0; i < attempt.size(); ++i) {
    difference = difference | static_cast<unsigned char>(attempt[i] ^ text_[i % text_.size()]);
  }
  return difference == 0;
}

std::string shared_password::for_peers() const {
  const std::scoped_lock lock(mutex_);
  return text_;
}

void shared_password::set(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  text_ = text;
  required_ = !text.empty();
}

}  // namespace slotwise::server
