// Burying what was deleted at once, and reaping it in slices.
#include "server/storage/graveyard.hpp"

namespace slotwise::storage {

void graveyard::bury(std::unique_ptr<slot_index> slot) { dig({.slot = std::move(slot)}); }

void graveyard::bury(std::vector<page_entry> pages) { dig({.pages = std::move(pages)}); }

void graveyard::dig(grave added) {
  if (graves_.empty()) pool_.set_reaping(worker_, true);
  graves_.push_back(std::move(added));
}

void graveyard::reap_some() {
  constexpr std::size_t reaped_per_slice = 4096;
  if (graves_.empty()) return;
  for (std::size_t done = 0; done < reaped_per_slice && !graves_.empty();) {
    const std::size_t steps = reap_from(graves_.front());
    if (steps == 0) {
      graves_.pop_front();
      ++reaped_;
    }
    done += steps + 1;
  }
  if (graves_.empty()) pool_.set_reaping(worker_, false);
}

// Gives the amount of work that it did: none if the grave is empty.
std::size_t graveyard::reap_from(grave& oldest) {
  std::size_t steps = 1;
  const auto forget = [&](location where, std::uint32_t entry_size, std::uint32_t body_size) {
    pool_.live_in(where.segment).fetch_sub(format_.cost(entry_size, body_size));
    ++steps;
  };
  if (!oldest.pages.empty()) {
    const page_entry page = oldest.pages.back();
    oldest.pages.pop_back();
    if (page.body_bytes > 0) forget(page.where, entry::min_bytes, page.body_bytes);
    return steps;
  }
  if (!oldest.slot) return 0;
  slot_index& slot = *oldest.slot;
  const auto forget_keys = [&](auto& table, bool expires) {
    return table.drain([&](const key_entry& key) {
      forget(key.where, entry_bytes(expires, key.paged != 0), key.body_bytes);
    });
  };
  if (forget_keys(slot.lasting, false) || forget_keys(slot.expiring, true)) return steps;
  if (!slot.paged) return 0;
  paged_values& paged = *slot.paged;
  if (!paged.object_of.empty()) paged.object_of.erase(paged.object_of.begin());
  if (paged.objects.empty()) return 0;
  oldest.pages = std::move(paged.objects.extract(paged.objects.begin()).mapped().pages);
  return steps;
}

}  // namespace slotwise::storage
