// Writing the commands on lists.
#include <slotwise/cmd/lists.hpp>

#include "api/cmd/draft.hpp"

namespace slotwise {
namespace {

std::string_view keyword_of(list_end end) { return end == list_end::left ? "LEFT" : "RIGHT"; }

}  // namespace

lpos_options& lpos_options::rank(std::int64_t nth) noexcept {
  rank_ = nth;
  return *this;
}

lpos_options& lpos_options::max_len(std::int64_t elements) noexcept {
  max_len_ = elements;
  return *this;
}

void lpos_options::write(detail::draft& to) const {
  to.add_if(rank_ != 1, "RANK", rank_).add_if(max_len_ != 0, "MAXLEN", max_len_);
}

namespace cmd {

using detail::draft_of;

command<std::int64_t> lpush(text_view key, const word_list& elements) {
  return draft_of<"LPUSH">(key, elements);
}

command<std::int64_t> rpush(text_view key, const word_list& elements) {
  return draft_of<"RPUSH">(key, elements);
}

command<std::int64_t> lpush_x(text_view key, const word_list& elements) {
  return draft_of<"LPUSHX">(key, elements);
}

command<std::int64_t> rpush_x(text_view key, const word_list& elements) {
  return draft_of<"RPUSHX">(key, elements);
}

command<std::int64_t> linsert_before(text_view key, const word& pivot, const word& element) {
  return draft_of<"LINSERT">(key, "BEFORE", pivot, element);
}

command<std::int64_t> linsert_after(text_view key, const word& pivot, const word& element) {
  return draft_of<"LINSERT">(key, "AFTER", pivot, element);
}

command<std::optional<std::string>> lpop(text_view key) { return draft_of<"LPOP">(key); }

command<std::optional<std::string>> rpop(text_view key) { return draft_of<"RPOP">(key); }

command<std::vector<std::string>> lpop(text_view key, std::int64_t count) {
  return draft_of<"LPOP">(key, count);
}

command<std::vector<std::string>> rpop(text_view key, std::int64_t count) {
  return draft_of<"RPOP">(key, count);
}

command<std::optional<popped<std::vector<std::string>>>> lmpop(const key_list& keys, list_end from,
                                                               std::int64_t count) {
  return draft_of<"LMPOP">().add_counted(keys).add(keyword_of(from), "COUNT", count);
}

command<std::optional<std::string>> lmove(text_view source, text_view destination, list_end from,
                                          list_end to) {
  return draft_of<"LMOVE">(source, destination, keyword_of(from), keyword_of(to));
}

command<std::int64_t> llen(text_view key) { return draft_of<"LLEN">(key); }

command<std::optional<std::string>> lindex(text_view key, std::int64_t index) {
  return draft_of<"LINDEX">(key, index);
}

command<std::vector<std::string>> lrange(text_view key, std::int64_t first, std::int64_t last) {
  return draft_of<"LRANGE">(key, first, last);
}

command<std::optional<std::int64_t>> lpos(text_view key, const word& element,
                                          const lpos_options& options) {
  return draft_of<"LPOS">(key, element, options);
}

command<std::vector<std::int64_t>> lpos(text_view key, const word& element, std::int64_t count,
                                        const lpos_options& options) {
  return draft_of<"LPOS">(key, element, "COUNT", count, options);
}

command<void> lset(text_view key, std::int64_t index, const word& element) {
  return draft_of<"LSET">(key, index, element);
}

command<void> ltrim(text_view key, std::int64_t first, std::int64_t last) {
  return draft_of<"LTRIM">(key, first, last);
}

command<std::int64_t> lrem(text_view key, std::int64_t count, const word& element) {
  return draft_of<"LREM">(key, count, element);
}

command<std::optional<popped<std::string>>> blpop(const key_list& keys, wait_time wait) {
  return draft_of<"BLPOP">(keys).add_wait(wait);
}

command<std::optional<popped<std::string>>> brpop(const key_list& keys, wait_time wait) {
  return draft_of<"BRPOP">(keys).add_wait(wait);
}

command<std::optional<popped<std::vector<std::string>>>> blmpop(const key_list& keys, list_end from,
                                                                wait_time wait,
                                                                std::int64_t count) {
  return draft_of<"BLMPOP">().add_wait(wait).add_counted(keys).add(keyword_of(from), "COUNT",
                                                                   count);
}

command<std::optional<std::string>> blmove(text_view source, text_view destination, list_end from,
                                           list_end to, wait_time wait) {
  return draft_of<"BLMOVE">(source, destination, keyword_of(from), keyword_of(to)).add_wait(wait);
}

}  // namespace cmd
}  // namespace slotwise
