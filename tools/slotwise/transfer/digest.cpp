// Digests are sums of their rows' hashes, so that order counts only where a row includes it.
#include "transfer/digest.hpp"

#include <array>
#include <bit>
#include <cstdlib>
#include <string_view>

#include <fmt/core.h>
#include <xxhash.h>

#include <slotwise/proto/text.hpp>

namespace slotwise::program::transfer {
namespace {

void add_hash(digest::sum& total, XXH128_hash_t hash) {
  total.low += hash.low64;
  total.high += hash.high64;
}

void add_words(digest::sum& total, row words, std::uint64_t seed) {
  XXH128_hash_t hash{seed, 0};
  for (const std::string& word : words) {
    const XXH128_hash_t next = XXH3_128bits_withSeed(word.data(), word.size(), hash.low64);
    hash = {next.low64, next.high64 ^ std::rotl(hash.high64, 1)};
  }
  add_hash(total, hash);
}

void add_bytes(digest::sum& total, std::string_view bytes, std::uint64_t seed) {
  add_hash(total, XXH3_128bits_withSeed(bytes.data(), bytes.size(), seed));
}

/// `place` is an index or a score. As a seed it would merely be XORed into a short element.
void add_placed(digest::sum& total, std::string_view element, std::uint64_t place) {
  const XXH128_hash_t inner = XXH3_128bits(element.data(), element.size());
  const std::array<std::uint64_t, 3> both{inner.low64, inner.high64, place};
  add_hash(total, XXH3_128bits(&both, sizeof both));
}

bool is_hyperloglog(std::string_view bytes) {
  using namespace std::string_view_literals;
  return bytes.size() >= 16 &&
         (bytes.starts_with("HYLL\0\0\0\0"sv) || bytes.starts_with("HYLL\1\0\0\0"sv));
}

/// A HyperLogLog caches its count in bytes 8 to 15, which a mere PFCOUNT rewrites.
void add_string(digest::sum& total, std::string_view bytes) {
  if (!is_hyperloglog(bytes)) return add_bytes(total, bytes, 0);
  add_bytes(total, bytes.substr(0, 8), 1);
  add_bytes(total, bytes.substr(16), 2);
}

/// Engines spell one score differently, and some encodings forget the sign of zero.
std::uint64_t score_bits(const std::string& text) {
  const double score = proto::parse_number<double>(text).value_or(0);
  return score == 0 ? 0 : std::bit_cast<std::uint64_t>(score);
}

std::string describe_expiry(std::int64_t at_ms) {
  return at_ms == 0 ? "never" : fmt::format("at {}", at_ms);
}

}  // namespace

void digest::add(const piece& next) {
  constexpr std::size_t version_and_checksum = 10;
  const auto seed = static_cast<std::uint64_t>(next.what);
  for (const row words : next.rows()) {
    switch (next.what) {
      case part::string: add_string(content, words[0]); break;
      case part::list_elements: add_placed(content, words[0], list_length++); break;
      case part::scored_members: add_placed(content, words[0], score_bits(words[1])); break;
      case part::set_members:
      case part::hash_fields:
      case part::stream_entries: add_words(content, words, seed); break;
      case part::field_expiries: add_words(field_expiries, words, seed); break;
      case part::stream_history:
      case part::stream_consumers: add_words(stream_state, words, seed); break;
      // The last words of these are a count that engines estimate differently, and a time.
      case part::stream_groups:
      case part::stream_pending:
        add_words(stream_state, words.first(words.size() - 1), seed);
        break;
      case part::payload:
        add_bytes(content,
                  std::string_view(words[0]).substr(0, words[0].size() - version_and_checksum),
                  seed);
        break;
    }
  }
}

void digest::finish(const record& whole) {
  type = whole.type;
  expires_at_ms = whole.expires_at_ms;
}

std::uint64_t digest::fingerprint(const std::string& key) const {
  const std::array numbers{content.low, field_expiries.low, stream_state.low,
                           static_cast<std::uint64_t>(expires_at_ms)};
  return XXH3_64bits_withSeed(key.data(), key.size(), XXH3_64bits(&numbers, sizeof numbers));
}

digest digest_of(record& value) {
  if (value.failure) throw bad_result_access(*value.failure);
  digest total;
  value.for_each_piece([&](const piece& next) { total.add(next); });
  total.finish(value);
  return total;
}

std::string difference(const digest& source, const digest& target,
                       std::chrono::nanoseconds ttl_tolerance) {
  if (target.type.empty()) return source.type.empty() ? "" : "the target lacks it";
  if (source.type.empty()) return "only the target has it";
  if (source.type != target.type) {
    return fmt::format("it is a {} at the source and a {} at the target", source.type, target.type);
  }
  if (source.content != target.content) return "the values differ";
  if (source.field_expiries != target.field_expiries) return "its fields expire at other times";
  if (source.stream_state != target.stream_state) {
    return "the stream's groups, consumers, pending entries or last id differ";
  }
  if ((source.expires_at_ms == 0) != (target.expires_at_ms == 0) ||
      std::abs(source.expires_at_ms - target.expires_at_ms) >
          ttl_tolerance / std::chrono::milliseconds(1)) {
    return fmt::format("it expires {} at the source and {} at the target",
                       describe_expiry(source.expires_at_ms),
                       describe_expiry(target.expires_at_ms));
  }
  return {};
}

}  // namespace slotwise::program::transfer
