// Commands on lists. Each is named for the server's command, and its documentation applies. Where
// one takes several keys, they must share a slot. Negative indexes count from the right end.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <slotwise/arguments.hpp>
#include <slotwise/cmd/popped.hpp>
#include <slotwise/command.hpp>
#include <slotwise/text_view.hpp>
#include <slotwise/wait_time.hpp>

namespace slotwise {

enum class list_end : std::uint8_t { left, right };

class lpos_options {
public:
  lpos_options() noexcept {}  // Not `= default`: GCC 12 needs this in co_await.

  /// Starts at the `nth` match. A negative one searches from the right.
  lpos_options& rank(std::int64_t nth) noexcept;
  /// Looks at this many elements at most.
  lpos_options& max_len(std::int64_t elements) noexcept;

private:
  friend class detail::draft;
  void write(detail::draft& to) const;

  std::int64_t rank_ = 1;
  std::int64_t max_len_ = 0;
};

namespace cmd {

/// These give the new length. The `_x` forms do nothing, and give zero, if the list is missing.
command<std::int64_t> lpush(text_view key, const word_list& elements);
command<std::int64_t> rpush(text_view key, const word_list& elements);
command<std::int64_t> lpush_x(text_view key, const word_list& elements);
command<std::int64_t> rpush_x(text_view key, const word_list& elements);

/// These give the new length; or -1 without the pivot, and zero without the list.
command<std::int64_t> linsert_before(text_view key, const word& pivot, const word& element);
command<std::int64_t> linsert_after(text_view key, const word& pivot, const word& element);

command<std::optional<std::string>> lpop(text_view key);
command<std::optional<std::string>> rpop(text_view key);
command<std::vector<std::string>> lpop(text_view key, std::int64_t count);
command<std::vector<std::string>> rpop(text_view key, std::int64_t count);
/// Pops up to `count` elements from the first of the lists that has any.
command<std::optional<popped<std::vector<std::string>>>> lmpop(const key_list& keys, list_end from,
                                                               std::int64_t count = 1);
/// Gives the element that was moved.
command<std::optional<std::string>> lmove(text_view source, text_view destination, list_end from,
                                          list_end to);

command<std::int64_t> llen(text_view key);
command<std::optional<std::string>> lindex(text_view key, std::int64_t index);
/// From `first` to `last`, both included.
command<std::vector<std::string>> lrange(text_view key, std::int64_t first, std::int64_t last);
/// The index of the first match; or those of up to `count` matches, where zero means all.
command<std::optional<std::int64_t>> lpos(text_view key, const word& element,
                                          const lpos_options& options = lpos_options());
command<std::vector<std::int64_t>> lpos(text_view key, const word& element, std::int64_t count,
                                        const lpos_options& options = lpos_options());

command<void> lset(text_view key, std::int64_t index, const word& element);
/// Keeps only the elements from `first` to `last`.
command<void> ltrim(text_view key, std::int64_t first, std::int64_t last);
/// Removes `count` matches (from the right if negative, and all if zero), and tells how many.
command<std::int64_t> lrem(text_view key, std::int64_t count, const word& element);

// These wait for an element on a connection of their own, and give nothing if `wait` passes. It is
// added to the call's timeout.

command<std::optional<popped<std::string>>> blpop(const key_list& keys, wait_time wait);
command<std::optional<popped<std::string>>> brpop(const key_list& keys, wait_time wait);
command<std::optional<popped<std::vector<std::string>>>> blmpop(const key_list& keys, list_end from,
                                                                wait_time wait,
                                                                std::int64_t count = 1);
command<std::optional<std::string>> blmove(text_view source, text_view destination, list_end from,
                                           list_end to, wait_time wait);

}  // namespace cmd
}  // namespace slotwise
