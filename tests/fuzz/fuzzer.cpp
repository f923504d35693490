// The entry point of each fuzzer. SLOTWISE_CHECK names the invariant that it tries to break.
#include <cstddef>
#include <cstdint>

#include "fuzz/invariants.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  slotwise::test::SLOTWISE_CHECK({reinterpret_cast<const char*>(data), size});
  return 0;
}
