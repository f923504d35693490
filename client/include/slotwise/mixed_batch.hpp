// A batch whose commands have different types.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <tuple>
#include <utility>

#include <slotwise/command.hpp>
#include <slotwise/detail/job.hpp>

namespace slotwise {

/// Runs as a `batch` does, and gives a `std::tuple<result<Ts>...>`. See cmd::batch_of.
template <class... Ts>
class [[nodiscard]] mixed_batch {
public:
  explicit mixed_batch(command<Ts>... commands)
      : requests_{std::move(detail::access::request_of(commands))...} {}

  /// The time that the whole batch may take. A command's own timeout counts if it is shorter.
  mixed_batch& timeout(time_limit limit) & {
    overrides_.timeout = limit;
    return *this;
  }
  mixed_batch timeout(time_limit limit) && { return std::move(timeout(limit)); }

  /// The read policy of the commands that have none of their own.
  mixed_batch& read(read_policy policy) & {
    overrides_.read = policy;
    return *this;
  }
  mixed_batch read(read_policy policy) && { return std::move(read(policy)); }

  /// As batch::cached.
  mixed_batch& cached(time_span max_age = time_span::max()) & {
    overrides_.allow_cache(max_age);
    return *this;
  }
  mixed_batch cached(time_span max_age = time_span::max()) && { return std::move(cached(max_age)); }

  /// As command::trace_parent.
  mixed_batch& trace_parent(const void* parent) & {
    overrides_.trace_parent = parent;
    return *this;
  }
  mixed_batch trace_parent(const void* parent) && { return std::move(trace_parent(parent)); }

private:
  friend struct detail::access;

  std::array<detail::request, sizeof...(Ts)> requests_;
  detail::call_options overrides_;
};

namespace cmd {

/// Commands of any types and slots, with one write per node. It is not a transaction.
///
///     auto [name, visits] = db.exec(cmd::batch_of(cmd::get("name"), cmd::incr("visits")));
template <class... Ts>
mixed_batch<Ts...> batch_of(command<Ts>... commands) {
  return mixed_batch<Ts...>(std::move(commands)...);
}

}  // namespace cmd

template <class... Ts>
class detail::result_slots<mixed_batch<Ts...>> {
public:
  using result_type = std::tuple<result<Ts>...>;

  result_slots(const mixed_batch<Ts...>& work, job& owner) {
    join(work, owner, std::index_sequence_for<Ts...>());
  }

  void fail_all(const error& failure) { value = result_type(result<Ts>(failure)...); }

  result_type value;

private:
  template <std::size_t... At>
  void join(const mixed_batch<Ts...>& work, job& owner, std::index_sequence<At...> /*places*/) {
    (std::get<At>(calls_).prepare(access::requests_of(work)[At], access::overrides_of(work)), ...);
    (std::get<At>(calls_).join(owner, std::get<At>(value)), ...);
  }

  std::tuple<storing_call<Ts>...> calls_;
};

}  // namespace slotwise
