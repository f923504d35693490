// Things that one thread uses again, so that the request path does not allocate.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace slotwise::server {

/// The last one given is the first taken, since it is likely to be in the processor's cache.
template <class Thing>
class spares {
public:
  static constexpr std::size_t max_kept = 256;

  /// A default-constructed one if there is none.
  Thing take() {
    if (kept_.empty()) return {};
    Thing thing = std::move(kept_.back());
    kept_.pop_back();
    return thing;
  }

  void give(Thing thing) {
    if (kept_.size() < max_kept) kept_.push_back(std::move(thing));
  }

private:
  std::vector<Thing> kept_;
};

/// Empties a string or a vector, and frees its memory if that is over `max_bytes`.
template <class Container>
void clear_and_trim(Container& used, std::size_t max_bytes) {
  if (used.capacity() * sizeof(typename Container::value_type) > max_bytes) Container().swap(used);
  used.clear();
}

}  // namespace slotwise::server
