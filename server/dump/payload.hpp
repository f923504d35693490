// The payloads of DUMP and RESTORE: one value in the RDB format, its version, and a checksum.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "server/dump/content.hpp"

namespace slotwise::dump {

/// That of Redis 7.0, which all later servers take.
inline constexpr std::uint16_t our_version = 10;

/// Of a text once it is decompressed.
inline constexpr std::size_t max_text_bytes = std::size_t{512} << 20U;

/// The most that a content may take beside its payload: what was compressed, and the views.
inline constexpr std::size_t max_unpacked_bytes = std::size_t{1} << 30U;

enum class flaw : std::uint8_t { checksum, version, malformed, unsupported, too_large };

struct refusal {
  flaw kind = flaw::malformed;
  std::string detail;  ///< What is wrong, or what is not supported. It quotes no text of the value.
};

/// The content's texts lie in `payload` and in `store`. Memory is taken as elements are met, never
/// for a count that is only claimed.
std::variant<content, refusal> decode(std::string_view payload, text_store& store,
                                      std::size_t max_bytes = max_unpacked_bytes);

/// Has no place for a consumer's `active_at`, which is decoded as its `seen_at`.
std::string encode(const content& value);

/// Makes a payload of an encoded value.
std::string seal(std::string value, std::uint16_t version = our_version);

}  // namespace slotwise::dump
