// The commands that publish.
#include <slotwise/cmd/pubsub.hpp>

namespace slotwise::cmd {

command<std::int64_t> publish(text_view channel, const word& payload) {
  return detail::build<std::int64_t, "PUBLISH">(channel, payload);
}

command<std::int64_t> spublish(text_view channel, const word& payload) {
  return detail::build<std::int64_t, "SPUBLISH">(channel, payload);
}

}  // namespace slotwise::cmd
