// Commands on sets. Each is named for the server's command, and its documentation applies. Where
// one takes several keys, they must share a slot. Members come in no order: for a set of them, add
// `.as<std::set<std::string>>()`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <slotwise/arguments.hpp>
#include <slotwise/command.hpp>
#include <slotwise/text_view.hpp>

namespace slotwise::cmd {

/// How many members are new.
command<std::int64_t> sadd(text_view key, const word_list& members);
/// How many were there.
command<std::int64_t> srem(text_view key, const word_list& members);
/// Whether the source had the member.
command<bool> smove(text_view source, text_view destination, const word& member);

command<std::int64_t> scard(text_view key);
command<std::vector<std::string>> smembers(text_view key);
command<bool> sismember(text_view key, const word& member);
command<std::vector<bool>> smismember(text_view key, const word_list& members);

/// Removes members at random.
command<std::optional<std::string>> spop(text_view key);
command<std::vector<std::string>> spop(text_view key, std::int64_t count);
command<std::optional<std::string>> srand_member(text_view key);
/// Up to `count` different members; or, if it is negative, that many with repeats.
command<std::vector<std::string>> srand_member(text_view key, std::int64_t count);

command<std::vector<std::string>> sunion(const key_list& keys);
command<std::vector<std::string>> sinter(const key_list& keys);
/// The members of the first set that no other has.
command<std::vector<std::string>> sdiff(const key_list& keys);
/// The size of the intersection. It stops counting at `limit`, unless that is zero.
command<std::int64_t> sinter_card(const key_list& keys, std::int64_t limit = 0);

/// These store the result, and give its size.
command<std::int64_t> sunion_store(text_view destination, const key_list& keys);
command<std::int64_t> sinter_store(text_view destination, const key_list& keys);
command<std::int64_t> sdiff_store(text_view destination, const key_list& keys);

}  // namespace slotwise::cmd
