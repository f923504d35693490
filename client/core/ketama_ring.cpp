// Every oddity here is twemproxy's: to differ in one would lose sight of some stored keys.
#include "core/ketama_ring.hpp"

#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <map>
#include <new>
#include <utility>

#include "api/ketama_servers.hpp"

namespace slotwise::core {
namespace {

// It guards no secret, so it may come from outside a FIPS provider.
const EVP_MD* md5_algorithm() {
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "MD5", "-fips");
  return algorithm;
}

/// The digest as four little-endian numbers.
std::array<std::uint32_t, 4> md5_words(std::string_view text) {
  std::array<unsigned char, 16> digest{};
  if (EVP_Digest(text.data(), text.size(), digest.data(), nullptr, md5_algorithm(), nullptr) != 1) {
    throw std::bad_alloc();
  }
  std::array<std::uint32_t, 4> words{};
  for (std::size_t i = 0; i < digest.size(); ++i) {
    words[i / 4] |= std::uint32_t{digest[i]} << (8 * (i % 4));
  }
  return words;
}

// The low half of 64-bit FNV-1a, with bytes taken for signed, as a C compiler for x86 does.
std::uint32_t signed_fnv1a(std::string_view text) {
  std::uint32_t hash = 0x84222325;
  for (const unsigned char byte : text) {
    hash = (hash ^ (byte < 0x80 ? byte : byte | 0xffffff00U)) * 0x1b3U;
  }
  return hash;
}

// Forty for a server of average weight, but for the rounding of single precision in this very
// order: each of 25 equal servers gets 39.
std::uint32_t digest_count(std::uint32_t weight, std::uint32_t total_weight, std::size_t servers) {
  const float share = static_cast<float>(weight) / static_cast<float>(total_weight);
  return static_cast<std::uint32_t>(share * 40.0F * static_cast<float>(servers));
}

}  // namespace

result<std::shared_ptr<const ketama_ring>> ketama_ring::make(const options& settings) {
  if (md5_algorithm() == nullptr) {
    return error(errc::invalid_options,
                 "sharding=ketama needs MD5: activate the default provider in openssl.cnf");
  }
  return std::shared_ptr<const ketama_ring>(new ketama_ring(settings));
}

ketama_ring::ketama_ring(const options& settings)
    : hash_(settings.ketama.hash), hash_tag_(settings.ketama.hash_tag) {
  add_points(detail::named_ketama_servers(settings));
  share_out_slots();
}

void ketama_ring::add_points(std::vector<ketama_server> servers) {
  std::map<address, std::uint16_t> numbers;  // Several names may stand for one server.
  std::uint32_t total_weight = 0;
  for (const ketama_server& each : servers) {
    total_weight += each.weight;
    if (numbers.try_emplace(each.endpoint, static_cast<std::uint16_t>(shards_.size())).second) {
      shards_.push_back({.primary = {.endpoint = each.endpoint}});
    }
  }
  // Of two points at one position, that of the shorter name counts, or else that of the lesser.
  std::ranges::sort(servers, {}, [](const ketama_server& each) {
    return std::pair(each.name.size(), std::string_view(each.name));
  });
  for (std::uint16_t rank = 0; const ketama_server& each : servers) {
    const std::uint32_t digests = digest_count(each.weight, total_weight, servers.size());
    const std::uint16_t owner = numbers[each.endpoint];
    for (std::uint32_t number = 0; number < digests; ++number) {
      for (const std::uint32_t position : md5_words(each.name + '-' + std::to_string(number))) {
        points_.push_back({position, rank, owner});
      }
    }
    ++rank;
  }
  std::ranges::sort(points_, {}, [](point each) { return std::pair(each.position, each.rank); });
}

// A server too light for any point still gets a slot, and so stays in the topology.
void ketama_ring::share_out_slots() {
  constexpr std::uint64_t circle = std::uint64_t{1} << 32U;
  std::vector<std::uint64_t> arcs(shards_.size());
  std::uint32_t previous = 0;
  for (const point each : points_) {
    arcs[each.shard] += each.position - std::exchange(previous, each.position);
  }
  arcs[points_.front().shard] += circle - previous;

  const std::size_t spare = slot_count - shards_.size();
  std::uint64_t covered = 0;
  for (std::size_t index = 0, first = 0; index < shards_.size(); ++index) {
    covered += arcs[index];
    const std::size_t last = index + (covered * spare / circle);
    shards_[index].slots = {{static_cast<hash_slot>(first), static_cast<hash_slot>(last)}};
    first = last + 1;
  }
}

std::uint32_t ketama_ring::position_of(std::string_view key) const {
  if (!hash_tag_.empty()) key = proto::hash_tag_between(key, hash_tag_[0], hash_tag_[1]);
  if (key.empty()) return 0;
  return hash_ == key_hash::md5 ? md5_words(key)[0] : signed_fnv1a(key);
}

std::uint32_t ketama_ring::shard_at(std::uint32_t position) const {
  const auto next = std::ranges::lower_bound(points_, position, {}, &point::position);
  return next != points_.end() ? next->shard : points_.front().shard;
}

hash_slot ketama_ring::slot_of(std::string_view key) const {
  const std::uint32_t position = position_of(key);
  const slot_range range = shards_[shard_at(position)].slots.front();
  return static_cast<hash_slot>(to_index(range.first) + (position % range.size()));
}

bool ketama_ring::share_a_server(std::span<const std::string_view> keys) const {
  if (keys.size() < 2) return true;
  const std::uint32_t first = shard_at(position_of(keys.front()));
  return std::ranges::all_of(keys.subspan(1),
                             [&](auto key) { return shard_at(position_of(key)) == first; });
}

}  // namespace slotwise::core
