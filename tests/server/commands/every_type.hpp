// One value of each type, all in one slot: random writes to them, and a model of what they hold.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "support/raw_client.hpp"

namespace slotwise::test {

/// The values grow to several pages each and then shrink, over and over. A copy goes on to make the
/// same writes as the original.
class every_type {
public:
  /// Runs commands, and gives their replies in RESP2.
  using runner = std::function<std::vector<std::string>(const std::vector<command_words>&)>;

  /// Each key is `tag` and the name of its type.
  every_type(std::string tag, std::uint64_t seed) : tag_(std::move(tag)), random_(seed) {}

  /// The next `count` writes, which the model takes as done. None gets an error.
  std::vector<command_words> write(std::size_t count);

  /// Writes until every value is too large for one record.
  std::vector<command_words> write_until_paged();

  /// The first read whose reply is not what the model holds, or an empty text.
  std::string difference(const runner& run) const;
  std::string difference(raw_client& client) const;

private:
  using texts = std::vector<std::string>;

  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
  bool adds() { return (below(6) == 0) != (writes_ % 400 < 240); }
  std::string payload();
  texts some_members(std::size_t most);

  command_words write_string();
  command_words write_hash();
  command_words write_set();
  command_words write_sorted_set();
  command_words write_list();
  command_words write_stream();
  command_words consume_stream();

  std::map<command_words, texts> expected() const;

  std::string tag_;
  std::mt19937_64 random_;
  std::uint64_t writes_ = 0;

  std::string string_;
  std::map<std::string, std::string> hash_;
  std::set<std::string> set_;
  std::map<std::string, std::uint64_t> scores_;
  std::deque<std::string> list_;
  std::map<std::uint64_t, std::string> entries_;  // By the first part of their ids.
  std::set<std::uint64_t> pending_;
  std::uint64_t last_entry_ = 0;
  std::uint64_t last_delivered_ = 0;
  bool has_group_ = false;
};

}  // namespace slotwise::test
