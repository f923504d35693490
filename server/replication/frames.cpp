// A header is the payload's size (4 bytes), the version, the kind, 2 zero bytes, and a checksum of
// all these and the payload (8).
#include "server/replication/frames.hpp"

#include <array>
#include <cassert>

#include "server/storage/bytes.hpp"

namespace slotwise::replication {
namespace {

std::uint64_t frame_checksum(const char* header, std::string_view payload) noexcept {
  std::uint64_t seed = 0;
  storage::unpack(header, seed);
  return storage::checksum(payload, seed);
}

}  // namespace

void append_frame(std::string& out, frame_kind kind, std::string_view payload) {
  assert(payload.size() <= max_frame_bytes);
  std::array<char, frame_header_bytes> header{};
  char* const rest = storage::pack(header.data(), static_cast<std::uint32_t>(payload.size()),
                                   protocol_version, kind, std::uint16_t{0});
  storage::pack(rest, frame_checksum(header.data(), payload));
  out.append(header.data(), header.size()).append(payload);
}

parsed_frame parse_frame(std::string_view input) {
  if (input.size() < frame_header_bytes) return {};
  std::uint32_t size = 0;
  std::uint8_t version = 0;
  frame_kind kind{};
  std::uint16_t spare = 0;
  std::uint64_t sum = 0;
  storage::unpack(input.data(), size, version, kind, spare, sum);
  if (version != protocol_version) {
    return {.problem = "it speaks version " + std::to_string(version) +
                       " of the replication protocol, and this node speaks " +
                       std::to_string(protocol_version)};
  }
  if (size > max_frame_bytes) {
    return {.problem = "it sent a frame of " + std::to_string(size) + " bytes, over the limit"};
  }
  if (input.size() < frame_header_bytes + size) return {};
  const std::string_view payload = input.substr(frame_header_bytes, size);
  if (frame_checksum(input.data(), payload) != sum) {
    return {.problem = "a frame's checksum is wrong"};
  }
  return {.found = {kind, payload}, .bytes = frame_header_bytes + size};
}

}  // namespace slotwise::replication
