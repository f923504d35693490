// Fetching one page of a scan: what the scans of keys and of elements have in common.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <slotwise/scan.hpp>

/// From a server's own page, with its own cursor.
template <>
struct slotwise::decoder<slotwise::scan_page<std::string>> {
  static bool decode(resp::view from, scan_page<std::string>& to);
};

namespace slotwise::core {

class scan_walk {
public:
  using verdict = detail::procedure::verdict;

  /// Each gives null if the cursor is not one of its own.
  static std::unique_ptr<scan_walk> over_keys(detail::procedure& host,
                                              const detail::scan_terms& terms);
  static std::unique_ptr<scan_walk> over_elements(detail::procedure& host,
                                                  const detail::scan_terms& terms);

  scan_walk(const scan_walk&) = delete;
  scan_walk& operator=(const scan_walk&) = delete;
  virtual ~scan_walk() = default;

  /// As procedure::advance. When it has finished without failing, there is a `page`.
  virtual verdict advance() = 0;

  std::optional<scan_page<std::string>> page;

protected:
  scan_walk(detail::procedure& host, const detail::scan_terms& terms) noexcept
      : host_(host), terms_(terms) {}

  /// Adds a step to the round, for `target` if that is not null.
  template <class T>
  void ask(detail::step<T>& step, command<T> work, node* target) {
    step.join(host_.round(), std::move(work).timeout(patience()));
    if (target != nullptr) detail::procedure::bind(step, *target);
  }
  void ask_page(std::string_view cursor, node* target);
  void ask_run(node& target);
  /// The id of the process that answered, which is empty if INFO is not allowed.
  result<std::string> run() const;

  /// Waits a little for a newer map, unless `cause` will last or time is up.
  verdict back_off(const error& cause);
  verdict finish(std::vector<std::string> items, std::string next_cursor);

  detail::procedure& runner() const noexcept { return host_; }
  detail::step<scan_page<std::string>>& fetched() noexcept { return fetched_; }

private:
  std::chrono::nanoseconds patience() const;

  detail::procedure& host_;
  const detail::scan_terms& terms_;
  detail::step<scan_page<std::string>> fetched_;
  detail::step<std::string> info_;
  unsigned setbacks_ = 0;
  unsigned timeouts_ = 0;
};

}  // namespace slotwise::core
