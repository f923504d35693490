// The checksum of a payload.
#pragma once

#include <cstdint>
#include <string_view>

namespace slotwise::dump {

/// CRC-64 with the Jones polynomial, reflected, from 0.
std::uint64_t crc64(std::string_view bytes) noexcept;

}  // namespace slotwise::dump
