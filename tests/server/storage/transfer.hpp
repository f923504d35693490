// An operation that owns its memory and remembers how it ended, for tests of queues.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "server/disk/buffer.hpp"
#include "server/disk/queue.hpp"

namespace slotwise::test {

struct transfer final : disk::operation {
  transfer(kind wanted, std::uint64_t at, std::uint64_t bytes, char fill = '\0') {
    what = wanted;
    offset = at;
    size = bytes;
    if (what != kind::read && what != kind::write) return;
    memory = disk::buffer(bytes);
    data = memory.data();
    std::fill_n(data, bytes, fill);
  }

  void finished(int error) override {
    result = error;
    if (then) then();
  }

  /// Starts it, waits for it, and gives its result.
  int run(disk::queue& io) {
    io.start(*this);
    while (!result) io.wait();
    return *result;
  }

  std::string_view bytes() const noexcept { return {data, size}; }

  disk::buffer memory;
  std::optional<int> result;
  std::function<void()> then;
};

}  // namespace slotwise::test
