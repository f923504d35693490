// Writing the commands on HyperLogLogs.
#include <slotwise/cmd/hyperloglog.hpp>

#include "api/cmd/draft.hpp"

namespace slotwise::cmd {

using detail::draft_of;

command<bool> pfadd(text_view key, const word_list& elements) {
  return draft_of<"PFADD">(key, elements);
}

command<std::int64_t> pfcount(const key_list& keys) { return draft_of<"PFCOUNT">(keys); }

command<void> pfmerge(text_view destination, const key_list& keys) {
  return draft_of<"PFMERGE">(destination, keys);
}

}  // namespace slotwise::cmd
