// A scan as an input range, for the blocking client.
#pragma once

#include <cstddef>
#include <iterator>
#include <optional>
#include <utility>

#include <slotwise/scan.hpp>

namespace slotwise {

/// Fetches pages as they are needed. Its elements are `result<Item>`: if a page fails, that error
/// is the last one. `db` must outlive it.
///
///     for (const auto& key : scan_range(db, cmd::scan().match("user:*"))) use(*key);
template <class Client, class Item>
class scan_range {
public:
  class iterator {
  public:
    using value_type = result<Item>;
    using difference_type = std::ptrdiff_t;

    explicit iterator(scan_range& range) noexcept : range_(&range) {}

    result<Item>& operator*() const { return range_->current_.value(); }
    iterator& operator++() {
      range_->advance();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const noexcept { return !range_->current_; }

  private:
    scan_range* range_;
  };

  scan_range(Client& db, scan_query<Item> query) : db_(&db), query_(std::move(query)) {
    page_.next = query_.cursor();
  }

  /// After a loop that ended early or with an error, goes on from there.
  iterator begin() {
    if (!current_ || !*current_) fetch();
    return iterator(*this);
  }
  std::default_sentinel_t end() const noexcept { return {}; }

  /// Where to resume so that the present element and all that follow it still come.
  const scan_cursor& cursor() const noexcept { return query_.cursor(); }

private:
  void advance() { current_.value() ? fetch() : current_.reset(); }

  void fetch() {
    while (taken_ == page_.items.size()) {
      if (query_.from(page_.next).cursor().finished()) return current_.reset();
      auto fetched = db_->exec(query_);
      if (!fetched) {
        current_.emplace(fetched.error());
        return;
      }
      page_ = std::move(*fetched);
      taken_ = 0;
    }
    current_.emplace(std::move(page_.items[taken_++]));
  }

  Client* db_;
  scan_query<Item> query_;
  scan_page<Item> page_;
  std::size_t taken_ = 0;
  std::optional<result<Item>> current_;
};

}  // namespace slotwise
