// Writing the commands on sets.
#include <slotwise/cmd/sets.hpp>

#include "api/cmd/draft.hpp"

namespace slotwise::cmd {

using detail::draft_of;

command<std::int64_t> sadd(text_view key, const word_list& members) {
  return draft_of<"SADD">(key, members);
}

command<std::int64_t> srem(text_view key, const word_list& members) {
  return draft_of<"SREM">(key, members);
}

command<bool> smove(text_view source, text_view destination, const word& member) {
  return draft_of<"SMOVE">(source, destination, member);
}

command<std::int64_t> scard(text_view key) { return draft_of<"SCARD">(key); }

command<std::vector<std::string>> smembers(text_view key) { return draft_of<"SMEMBERS">(key); }

command<bool> sismember(text_view key, const word& member) {
  return draft_of<"SISMEMBER">(key, member);
}

command<std::vector<bool>> smismember(text_view key, const word_list& members) {
  return draft_of<"SMISMEMBER">(key, members);
}

command<std::optional<std::string>> spop(text_view key) { return draft_of<"SPOP">(key); }

command<std::vector<std::string>> spop(text_view key, std::int64_t count) {
  return draft_of<"SPOP">(key, count);
}

command<std::optional<std::string>> srand_member(text_view key) {
  return draft_of<"SRANDMEMBER">(key);
}

command<std::vector<std::string>> srand_member(text_view key, std::int64_t count) {
  return draft_of<"SRANDMEMBER">(key, count);
}

command<std::vector<std::string>> sunion(const key_list& keys) { return draft_of<"SUNION">(keys); }

command<std::vector<std::string>> sinter(const key_list& keys) { return draft_of<"SINTER">(keys); }

command<std::vector<std::string>> sdiff(const key_list& keys) { return draft_of<"SDIFF">(keys); }

command<std::int64_t> sinter_card(const key_list& keys, std::int64_t limit) {
  return draft_of<"SINTERCARD">().add_counted(keys).add("LIMIT", limit);
}

command<std::int64_t> sunion_store(text_view destination, const key_list& keys) {
  return draft_of<"SUNIONSTORE">(destination, keys);
}

command<std::int64_t> sinter_store(text_view destination, const key_list& keys) {
  return draft_of<"SINTERSTORE">(destination, keys);
}

command<std::int64_t> sdiff_store(text_view destination, const key_list& keys) {
  return draft_of<"SDIFFSTORE">(destination, keys);
}

}  // namespace slotwise::cmd
