// Letting go of a working set's pins, reads and place in a queue.
#include "server/storage/working_set.hpp"

#include "server/storage/partition_parts.hpp"

namespace slotwise::storage {

void holdings::clear() noexcept {
  leave_queue();
  seed.reset();
  has_turn = false;
  if (!pins.items().empty()) parts.reader.forget(*this);
}

working_set::working_set(partition& owner, waiter& to_resume)
    : held_(std::make_unique<holdings>(owner.parts(), to_resume)) {}

working_set::working_set(working_set&&) noexcept = default;
working_set& working_set::operator=(working_set&&) noexcept = default;
working_set::~working_set() = default;

void working_set::clear() noexcept { held_->clear(); }

}  // namespace slotwise::storage
