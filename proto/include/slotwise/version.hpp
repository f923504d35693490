// The release that these headers belong to. Configuring checks it against the CMake project's.
#pragma once

#define SLOTWISE_VERSION_MAJOR 0
#define SLOTWISE_VERSION_MINOR 1
#define SLOTWISE_VERSION_PATCH 0
#define SLOTWISE_VERSION_STRING "0.1.0"

/// For `#if`: release 1.2.3 is 10203.
#define SLOTWISE_VERSION \
  (SLOTWISE_VERSION_MAJOR * 10000 + SLOTWISE_VERSION_MINOR * 100 + SLOTWISE_VERSION_PATCH)
