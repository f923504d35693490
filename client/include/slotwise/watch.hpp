// Optimistic transactions: read, decide, and commit unless what was read has changed.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include <slotwise/detail/procedure.hpp>
#include <slotwise/mixed_batch.hpp>
#include <slotwise/transaction.hpp>

namespace slotwise {

/// Made by `cmd::watch(reads...).then(decide)`. Running it gives the transaction's result, in a
/// std::optional if `decide` returns one.
template <class Decide, class... Ts>
class [[nodiscard]] watch_loop {
public:
  /// How often it is tried, 16 times by default, before it fails with `errc::conflict`.
  watch_loop& attempts(std::uint32_t limit) & {
    attempts_ = limit;
    return *this;
  }
  watch_loop attempts(std::uint32_t limit) && { return std::move(attempts(limit)); }

  /// The time that all attempts together may take, in place of the client's `timeout`.
  watch_loop& timeout(time_limit limit) & {
    reads_.timeout(limit);
    return *this;
  }
  watch_loop timeout(time_limit limit) && { return std::move(timeout(limit)); }

  /// As command::trace_parent.
  watch_loop& trace_parent(const void* parent) & {
    reads_.trace_parent(parent);
    return *this;
  }
  watch_loop trace_parent(const void* parent) && { return std::move(trace_parent(parent)); }

private:
  friend struct detail::access;
  friend class detail::result_slots<watch_loop>;

  watch_loop(mixed_batch<Ts...> reads, Decide decide)
      : reads_(std::move(reads)), decide_(std::move(decide)) {}

  mixed_batch<Ts...> reads_;
  Decide decide_;
  std::uint32_t attempts_ = 16;
};

/// The first half of a watch_loop.
template <class... Ts>
class [[nodiscard]] watched_reads {
public:
  /// `decide(Ts...)` gets what was read, and returns a cmd::transaction on the same slot, or a
  /// std::optional of one that is empty to write nothing. It is called once for each attempt, on
  /// the client's loop: like a hook, it must be quick and must not wait for the client.
  template <class Decide>
  watch_loop<Decide, Ts...> then(Decide decide) && {
    return detail::access::make<watch_loop<Decide, Ts...>>(std::move(reads_), std::move(decide));
  }

private:
  friend struct detail::access;

  explicit watched_reads(command<Ts>... reads) : reads_(std::move(reads)...) {}

  mixed_batch<Ts...> reads_;
};

namespace cmd {

/// Watches every key of `reads`, which must share a slot, and then runs them on the primary.
template <class... Ts>
  requires(sizeof...(Ts) > 0)
watched_reads<Ts...> watch(command<Ts>... reads) {
  return detail::access::make<watched_reads<Ts...>>(std::move(reads)...);
}

}  // namespace cmd

namespace detail {

/// The part of a watch_loop that does not depend on its types.
class watch_procedure : public procedure {
protected:
  watch_procedure(job& owner, std::span<const request> reads, const call_options& chosen,
                  std::uint32_t attempts)
      : procedure(owner, row<"WATCH">(), chosen), reads_(reads), attempts_(attempts) {}
  ~watch_procedure() = default;

  virtual void join_reads() = 0;
  virtual const error* failed_read() const = 0;
  /// Has the user's transaction join the round, if there is one. May throw.
  virtual void decide() = 0;
  /// Keeps the transaction's result and says true, or says false if a watched key had changed.
  virtual result<bool> collect() = 0;

private:
  enum class stage : std::uint8_t { unstarted, watching, rereading, committing };

  verdict advance() final;
  verdict begin_attempt();
  verdict after_reading();
  verdict commit();
  verdict after_committing();
  verdict try_again(const error& cause);
  verdict stay_on_watcher(stage next);

  std::span<const request> reads_;
  step<void> watch_;
  std::uint32_t attempts_;
  std::uint32_t attempts_made_ = 0;
  stage stage_ = stage::unstarted;
};

/// What `decide` may return.
template <class Returned>
struct decision;
template <class T>
struct decision<command<T>> {
  using committed = T;
  using value_type = T;
};
template <class T>
struct decision<std::optional<command<T>>> {
  using committed = T;
  using value_type = std::optional<T>;
};

template <class Decide, class... Ts>
class result_slots<watch_loop<Decide, Ts...>> final : public watch_procedure {
  using decided = decision<std::invoke_result_t<const Decide&, Ts...>>;
  using committed = typename decided::committed;

public:
  using result_type = result<typename decided::value_type>;

  result_slots(const watch_loop<Decide, Ts...>& work, job& owner)
      : watch_procedure(owner, access::requests_of(work.reads_), access::overrides_of(work.reads_),
                        work.attempts_),
        work_(work) {}
  ~result_slots() = default;

  void fail_all(const error& failure) override { value = failure; }

  result_type value;

private:
  void join_reads() override { read_.emplace(work_.reads_, round()); }
  const error* failed_read() const override { return first_error(read_->value); }

  void decide() override {
    std::optional<slotwise::command<committed>> chosen = std::apply(
        [this](auto&... each) { return work_.decide_(*std::move(each)...); }, read_->value);
    if (chosen) commit_.join(round(), std::move(*chosen).template as<std::optional<committed>>());
  }

  result<bool> collect() override {
    if (!commit_.outcome) return commit_.outcome.error();
    if (!commit_.outcome->has_value()) return false;
    *value = std::move(**commit_.outcome);
    return true;
  }

  const watch_loop<Decide, Ts...>& work_;
  std::optional<result_slots<mixed_batch<Ts...>>> read_;
  step<std::optional<committed>> commit_;
};

}  // namespace detail
}  // namespace slotwise
