// The parsers and the slot map against simple models, on random input. RapidCheck prints its seed;
// RC_PARAMS="seed=N" replays it, and RC_PARAMS="max_success=100000" searches for longer.
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <slotwise/proto/command_table.hpp>
#include <slotwise/proto/text.hpp>
#include <slotwise/topology.hpp>

#include "fuzz/invariants.hpp"
#include "fuzz/resp_text.hpp"

namespace slotwise::test {
namespace {

using texts = std::vector<std::string>;

/// Uniform, however early in the search.
std::size_t below(std::size_t limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, limit));
}

std::string any_bytes() { return *rc::gen::arbitrary<std::string>(); }

std::string shown(std::string_view text) { return proto::printable(text, text.size()); }

/// A message, and the outline that it must be read as.
struct encoded {
  std::string bytes;
  std::string outline;
};

encoded any_scalar(char marker) {
  std::string text = any_bytes();
  if (marker == '$' || marker == '!') {
    return {marker + std::to_string(text.size()) + "\r\n" + text + "\r\n",
            (marker == '$' ? '$' : '-') + shown(text)};
  }
  if (marker == 'n') return {below(2) == 0 ? "$-1\r\n" : "*-1\r\n", "_"};
  if (marker == '_') text.clear();
  if (marker == ':' || marker == '(' || marker == ',') {
    text = std::to_string(*rc::gen::arbitrary<std::int64_t>());
  }
  std::erase_if(text, [](char c) { return c == '\r' || c == '\n'; });
  return {marker + text + "\r\n", marker + shown(text)};
}

/// `markers` are the type bytes to choose from, and `n` is a RESP2 null.
encoded any_value(std::string_view markers, int depth = 0) {
  const char marker = depth < 5 ? markers[below(markers.size())] : ':';
  if (std::string_view("*%~|").find(marker) == std::string_view::npos) return any_scalar(marker);

  const std::size_t count = below(4);
  encoded all{marker + std::to_string(count) + "\r\n", {marker, '['}};
  for (std::size_t i = 0; i < (marker == '%' || marker == '|' ? 2 * count : count); ++i) {
    const encoded element = any_value(markers, depth + 1);
    all.bytes += element.bytes;
    all.outline += (i > 0 ? " " : "") + element.outline;
  }
  all.outline += ']';
  if (marker != '|') return all;
  const encoded described = any_value(markers, depth + 1);
  return {all.bytes + described.bytes, described.outline};
}

texts corpus(const char* parser) {
  texts inputs;
  for (const auto& file :
       std::filesystem::directory_iterator(std::filesystem::path(SLOTWISE_CORPUS) / parser)) {
    std::stringstream bytes;
    bytes << std::ifstream(file.path(), std::ios::binary).rdbuf();
    inputs.push_back(bytes.str());
  }
  std::ranges::sort(inputs);  // So that a seed means the same on every file system.
  return inputs;
}

/// One of `inputs`, with a few stretches replaced by stretches of another, or by any byte.
std::string mutation_of(const texts& inputs) {
  std::string input = inputs.at(below(inputs.size()));
  for (std::size_t edits = 1 + below(3); edits > 0; --edits) {
    const std::string& donor = inputs[below(inputs.size())];
    const std::size_t size = below(4);
    const std::string graft = below(4) == 0 ? std::string(1, static_cast<char>(below(256)))
                                            : donor.substr(below(donor.size()), size);
    input.replace(below(input.size() + 1), size, graft);
  }
  RC_LOG() << "input: " << shown(input) << '\n';
  return input;
}

RC_GTEST_PROP(resp, any_messages_are_read_back_in_pieces_of_any_size, ()) {
  encoded stream;
  for (std::size_t count = 1 + below(4); count > 0; --count) {
    const encoded next = any_value("+-:$n_(,!*%~|");
    stream.bytes += next.bytes;
    stream.outline += next.outline + '\n';
  }
  const std::size_t step = 1 + below(40);
  RC_ASSERT(read_stream(stream.bytes, step) == stream.outline);
}

RC_GTEST_PROP(resp, any_resp2_message_is_read_as_hiredis_reads_it, ()) {
  const encoded value = any_value("+-:$n***");
  RC_ASSERT(outline_by_hiredis(value.bytes).value() == outline(message(value.bytes).view()));
}

TEST(corpus, keeps_every_invariant) {
  for (const std::string& input : corpus("resp")) EXPECT_NO_THROW(check_resp(input)) << input;
  for (const std::string& input : corpus("request")) EXPECT_NO_THROW(check_request(input)) << input;
  for (const std::string& input : corpus("topology")) {
    EXPECT_NO_THROW(check_topology(input)) << input;
  }
  for (const std::string& input : corpus("connection_string")) {
    EXPECT_NO_THROW(check_connection_string(input)) << input;
  }
}

RC_GTEST_PROP(corpus, keeps_every_invariant_when_damaged, ()) {
  check_resp(mutation_of(corpus("resp")));
  check_request(mutation_of(corpus("request")));
  check_topology(mutation_of(corpus("topology")));
  check_connection_string(mutation_of(corpus("connection_string")));
}

RC_GTEST_PROP(slot, is_the_bitwise_crc_of_the_tag, ()) {
  const std::string key = any_bytes();
  unsigned crc = 0;
  for (const unsigned char byte : hash_tag(key)) {
    crc ^= byte << 8U;
    for (int bit = 0; bit < 8; ++bit)
      crc = (crc & 0x8000U) != 0 ? (crc << 1U) ^ 0x1021U : crc << 1U;
  }
  RC_ASSERT(to_index(slot_of(key)) == crc % slot_count);
}

RC_GTEST_PROP(topology, gives_each_slot_to_its_last_claim_and_has_one_form, ()) {
  constexpr std::size_t span = 40;  // Few slots, so that claims overlap; the last, to meet the end.
  std::vector<shard> shards(below(6));
  std::vector<std::uint16_t> owning_port(span);
  std::uint16_t port = 0;
  for (shard& one : shards) {
    one.primary.endpoint = {"n", ++port};
    for (std::size_t ranges = below(4); ranges > 0; --ranges) {
      const std::size_t first = below(span);
      const std::size_t last = first + below(span - first);
      for (std::size_t at = first; at <= last; ++at) owning_port[at] = port;
      one.slots.push_back({static_cast<hash_slot>(slot_count - span + first),
                           static_cast<hash_slot>(slot_count - span + last)});
    }
  }
  const topology map(shards);
  for (std::size_t at = 0; at < span; ++at) {
    const shard* owner = map.owner(static_cast<hash_slot>(slot_count - span + at));
    RC_ASSERT((owner != nullptr ? owner->primary.endpoint.port : 0) == owning_port[at]);
  }
  RC_ASSERT(topology({map.shards().rbegin(), map.shards().rend()}) == map);
}

RC_GTEST_PROP(command_keys, lie_among_the_arguments_whatever_those_are, ()) {
  constexpr std::array<std::string_view, 10> vocabulary = {
      "0", "2", "4294967295", "-1", "streams", "group", "block", "store", "keys", "auth2"};
  texts arguments(below(10));
  for (std::string& argument : arguments) argument = vocabulary.at(below(vocabulary.size()));
  for (const proto::command_info& info : proto::command_table()) {
    std::vector<std::string_view> words = {info.name};
    words.insert(words.end(), arguments.begin(), arguments.end());
    for (const std::string_view key : proto::keys_of(info, words)) {
      RC_ASSERT(std::ranges::count(arguments, key.data(), &std::string::c_str) == 1);
    }
    const auto wait = proto::blocking_time(info, words);
    RC_ASSERT(!wait || (info.has(proto::flag::blocking) && wait->count() >= 0));
  }
}

}  // namespace
}  // namespace slotwise::test
