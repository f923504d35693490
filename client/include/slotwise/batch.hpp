// Many commands over any slots, run as one call.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <slotwise/arguments.hpp>
#include <slotwise/command.hpp>

namespace slotwise {

/// Running a batch takes one write per node and one deadline, and gives a `result<T>` for each
/// command, in order: a dead shard costs only its own commands. It is not a transaction.
/// `batch<reply>`, the default, takes commands of any type.
template <class T = reply>
class [[nodiscard]] batch {
public:
  using value_type = T;

  batch() noexcept {}  // Not `= default`: GCC 12 needs this in co_await.

  template <class U>
    requires std::same_as<U, T> || std::same_as<T, reply>
  batch& add(command<U> element) & {
    requests_.push_back(std::move(detail::access::request_of(element)));
    return *this;
  }
  template <class U>
    requires std::same_as<U, T> || std::same_as<T, reply>
  batch add(command<U> element) && {
    return std::move(add(std::move(element)));
  }

  /// The time that the whole batch may take. A command's own timeout counts if it is shorter.
  batch& timeout(time_limit limit) & {
    overrides_.timeout = limit;
    return *this;
  }
  batch timeout(time_limit limit) && { return std::move(timeout(limit)); }

  /// The read policy of the commands that have none of their own.
  batch& read(read_policy policy) & {
    overrides_.read = policy;
    return *this;
  }
  batch read(read_policy policy) && { return std::move(read(policy)); }

  /// As command::cached, for those of its reads that the near cache can keep.
  batch& cached(time_span max_age = time_span::max()) & {
    overrides_.allow_cache(max_age);
    return *this;
  }
  batch cached(time_span max_age = time_span::max()) && { return std::move(cached(max_age)); }

  /// As command::trace_parent.
  batch& trace_parent(const void* parent) & {
    overrides_.trace_parent = parent;
    return *this;
  }
  batch trace_parent(const void* parent) && { return std::move(trace_parent(parent)); }

  void reserve(std::size_t commands) { requests_.reserve(commands); }
  std::size_t size() const noexcept { return requests_.size(); }
  bool empty() const noexcept { return requests_.empty(); }

private:
  friend struct detail::access;

  std::vector<detail::request> requests_;
  detail::call_options overrides_;
};

namespace detail {

template <class T, command_name Name, class Range>
batch<T> build_each(Range& range) {
  batch<T> all;
  if constexpr (requires { std::size(range); }) all.reserve(std::size(range));
  for (auto&& element : range) {
    request& next = access::requests_of(all).emplace_back(row<Name>());
    next.add(Name.view());
    next.add(element);
    next.seal();
  }
  return all;
}

}  // namespace detail

namespace cmd {

/// A GET for each key. This is what `mget` runs; use it to give a timeout or a read policy.
template <detail::key_range Keys = detail::braced_keys>
batch<std::optional<std::string>> get_each(Keys&& keys) {
  return detail::build_each<std::optional<std::string>, "GET">(keys);
}

/// A SET for each pair of key and value. This is what `mset` runs.
template <detail::pair_range Pairs = detail::braced_pairs>
batch<void> set_each(Pairs&& pairs) {
  return detail::build_each<void, "SET">(pairs);
}

/// A DEL for each key, which tells whether it existed. This is what `del` runs.
template <detail::key_range Keys = detail::braced_keys>
batch<bool> del_each(Keys&& keys) {
  return detail::build_each<bool, "DEL">(keys);
}

}  // namespace cmd
}  // namespace slotwise
