// Walking over a cluster's keys, or over the elements of one key, page by page.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <slotwise/detail/procedure.hpp>
#include <slotwise/text_view.hpp>

namespace slotwise {

namespace core {
class scan_walk;
}

namespace detail {
inline constexpr std::string_view scan_end_text = "end";
}

/// How far a scan has come. Any client of the same cluster can go on from it, at any later time.
class scan_cursor {
public:
  /// The start.
  scan_cursor() noexcept {}  // Not `= default`: GCC 12 needs this in co_await.
  /// From text(). If that is damaged, the scan fails with `errc::invalid_command`.
  explicit scan_cursor(std::string saved) noexcept : text_(std::move(saved)) {}

  /// Printable ASCII, with no key in it.
  const std::string& text() const noexcept { return text_; }
  bool finished() const noexcept { return text_ == detail::scan_end_text; }

private:
  std::string text_;
};

template <class Item>
struct scan_page {
  std::vector<Item> items;  ///< May be empty before the end.
  scan_cursor next;
};

namespace detail {

struct scan_terms {
  std::string_view command;
  std::optional<std::string> key;
  std::optional<std::string> pattern;
  std::optional<std::string> type;
  std::uint32_t count = 1000;
  scan_cursor cursor;
  call_options overrides;
};

}  // namespace detail

/// Running it gives the next `result<scan_page<Item>>`; a scan_range does that in a loop. From the
/// start to a finished cursor, the pages hold every item that existed throughout, whatever slots
/// move and nodes fail or restart meanwhile. An item may come more than once.
template <class Item>
class [[nodiscard]] scan_query {
public:
  using item_type = Item;

  /// Only names that match this glob-style pattern.
  scan_query& match(text_view pattern) & {
    terms_.pattern = std::string(pattern);
    return *this;
  }
  scan_query match(text_view pattern) && { return std::move(match(pattern)); }

  /// Only keys of this type, such as `hash`. For cmd::scan alone.
  scan_query& type(text_view name) & {
    terms_.type = std::string(name);
    return *this;
  }
  scan_query type(text_view name) && { return std::move(type(name)); }

  /// About how many items the server looks at for a page: 1000 by default.
  scan_query& count(std::uint32_t items) & {
    terms_.count = items;
    return *this;
  }
  scan_query count(std::uint32_t items) && { return std::move(count(items)); }

  scan_query& from(scan_cursor place) & {
    terms_.cursor = std::move(place);
    return *this;
  }
  scan_query from(scan_cursor place) && { return std::move(from(std::move(place))); }
  const scan_cursor& cursor() const noexcept { return terms_.cursor; }

  /// The time that each page may take. Longer than a failover, it rides one out.
  scan_query& timeout(time_limit limit) & {
    terms_.overrides.timeout = limit;
    return *this;
  }
  scan_query timeout(time_limit limit) && { return std::move(timeout(limit)); }

  /// As command::trace_parent.
  scan_query& trace_parent(const void* parent) & {
    terms_.overrides.trace_parent = parent;
    return *this;
  }
  scan_query trace_parent(const void* parent) && { return std::move(trace_parent(parent)); }

private:
  friend struct detail::access;
  friend class detail::result_slots<scan_query>;

  explicit scan_query(std::string_view command, std::optional<std::string> key = {}) {
    terms_.command = command;
    terms_.key = std::move(key);
  }

  detail::scan_terms terms_;
};

namespace cmd {

/// The keys of every shard.
scan_query<std::string> scan();
/// Fields with their values.
scan_query<std::pair<std::string, std::string>> hscan(text_view key);
scan_query<std::string> sscan(text_view key);
/// Members with their scores.
scan_query<std::pair<std::string, double>> zscan(text_view key);

}  // namespace cmd

namespace detail {

/// The part of a scan_query that does not depend on its type.
class scan_procedure : public procedure {
protected:
  scan_procedure(job& owner, const scan_terms& terms);
  ~scan_procedure();

  /// False if the words are not items.
  virtual bool keep(scan_page<std::string>&& words) = 0;

private:
  verdict advance() final;

  const scan_terms& terms_;
  std::unique_ptr<core::scan_walk> walk_;
};

bool to_items(std::vector<std::string>&& words, std::vector<std::string>& items);
bool to_items(std::vector<std::string>&& words,
              std::vector<std::pair<std::string, std::string>>& items);
bool to_items(std::vector<std::string>&& words, std::vector<std::pair<std::string, double>>& items);

template <class Item>
class result_slots<scan_query<Item>> final : public scan_procedure {
public:
  using result_type = result<scan_page<Item>>;

  result_slots(const scan_query<Item>& work, job& owner) : scan_procedure(owner, work.terms_) {}
  ~result_slots() = default;

  void fail_all(const error& failure) override { value = failure; }

  result_type value;

private:
  bool keep(scan_page<std::string>&& words) override {
    value->next = std::move(words.next);
    return to_items(std::move(words.items), value->items);
  }
};

}  // namespace detail
}  // namespace slotwise
