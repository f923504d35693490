// An invalidation goes to the client's own inbox, or to that of the client that it redirects to.
#include "server/messages/tracker.hpp"

#include <string>
#include <utility>

#include <slotwise/resp/writer.hpp>

namespace slotwise::messages {

push_body make_key_list(std::span<const std::string_view> keys) {
  std::string body;
  resp::append_header(body, '*', std::ssize(keys));
  for (const std::string_view key : keys) resp::append_string(body, key);
  return std::make_shared<const std::string>(std::move(body));
}

void tracker::redirect(redirection to) {
  const std::scoped_lock lock(mutex_);
  redirection_ = std::move(to);
  broken_ = false;
}

void tracker::invalidate(const push_body& keys) {
  if (ended()) return;
  ++counted_.invalidations;
  const std::scoped_lock lock(mutex_);
  if (!redirection_.target) {
    own_->post({push_kind::invalidation, keys});
  } else if (!redirection_.target->post({push_kind::redirected, keys})) {
    broken_ = true;
    own_->post({push_kind::notice, make_push({"tracking-redir-broken"}, redirection_.client_id)});
  }
}

}  // namespace slotwise::messages
