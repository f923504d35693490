// Sizes and seeds of tests, which the environment may override.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

namespace slotwise {

/// The number in the environment variable `name`, or without one `usual`.
inline std::uint64_t test_setting(const char* name, std::uint64_t usual) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : usual;
}

}  // namespace slotwise
