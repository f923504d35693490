// Work that takes several rounds of calls, such as a WATCH loop. Not for users.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <slotwise/command.hpp>
#include <slotwise/decode.hpp>
#include <slotwise/detail/call.hpp>
#include <slotwise/detail/job.hpp>

namespace slotwise::detail {

/// To its job it is one call. It runs on the loop, so it is written once for both clients, and its
/// steps are ordinary calls that share its deadline, its ticket and its parked thread. Between two
/// rounds it is live itself, so there is no moment at which a cancellation or a close would miss
/// it.
class procedure : public call {
public:
  /// How long to wait before the next round, or `finished`.
  using verdict = std::optional<std::chrono::nanoseconds>;
  static constexpr verdict finished = std::nullopt;
  static constexpr verdict at_once = std::chrono::nanoseconds(0);

  /// The dispatcher's cue, at first and after each pause. There is a slot map by then.
  void resume(core::dispatcher& path) noexcept;

  /// Makes `failure` the result.
  virtual void fail_all(const error& failure) = 0;

  /// What the steps of the next round join.
  job& round() noexcept { return round_; }
  core::dispatcher& path() const noexcept { return *path_; }
  /// Sends a step of the next round to `target` and no other node.
  static void bind(call& step, core::node& target) noexcept;
  bool has_time_for(std::chrono::nanoseconds delay) const noexcept;
  verdict give_up(const error& failure) {
    report(failure);
    fail_all(failure);
    return finished;
  }
  /// Tells its job's span, if there is one.
  void report(const error& failure) const noexcept {
    if (watch != nullptr) watch->on_failure(failure);
  }

protected:
  /// `known_as` is the row of the command that it is most like, or null.
  procedure(job& owner, const proto::command_info* known_as, const call_options& chosen);
  ~procedure();

  /// Looks at what the last round brought, if there was one, and prepares the next.
  virtual verdict advance() = 0;

  /// Puts the steps that have joined so far on connections which nobody else uses until it ends
  /// or calls release(), and gives their lease.
  core::lease& lease_round(bool watches);
  core::lease& held() const noexcept { return *lease_; }
  void release() noexcept;
  /// Lifts the refusal of a command that depends on its connection's state.
  template <class T>
  static slotwise::command<T> on_lease(slotwise::command<T> stateful) {
    access::request_of(stateful).allow_state();
    return stateful;
  }

private:
  class round_job final : public job {
  public:
    explicit round_job(procedure& whole) noexcept : whole_(whole) {}
    ~round_job() = default;

  private:
    void on_finished(bool abandoned) noexcept override { whole_.end_round(abandoned); }

    procedure& whole_;
  };

  void on_reply(resp::view /*value*/, const std::string& /*node*/) noexcept final {}
  void on_error(error failure) noexcept final;
  void on_abandon() noexcept final;

  void start_round() noexcept;
  void end_round(bool abandoned) noexcept;
  void finish(bool abandoned) noexcept;

  job& owner_;
  request stand_in_;
  round_job round_{*this};
  core::dispatcher* path_ = nullptr;
  std::unique_ptr<core::lease> lease_;
};

/// A call that owns its command and its result, and serves one round after another.
template <class T>
class step final : public call {
public:
  step() noexcept {}  // Not defaulted, or a vector would first fill it with zeros.
  ~step() = default;

  step& join(job& round, slotwise::command<T> work) {
    outcome = {};
    progress = {};
    prepare(access::request_of(work_.emplace(std::move(work))));
    round_ = &round;
    round.add(*this);
    return *this;
  }

  result<T> outcome;
  std::string answered_by;

private:
  void on_reply(resp::view value, const std::string& node) noexcept override {
    answered_by = node;
    decode_into(outcome, value, node);
    round_->finish_one();
  }
  void on_error(error failure) noexcept override {
    outcome = std::move(failure);
    round_->finish_one();
  }
  void on_abandon() noexcept override { round_->finish_one(true); }

  std::optional<slotwise::command<T>> work_;
  job* round_ = nullptr;
};

template <class T>
inline constexpr bool has_results = false;
template <class T>
inline constexpr bool has_results<std::vector<result<T>>> = true;
template <class... Ts>
inline constexpr bool has_results<std::tuple<result<Ts>...>> = true;

/// The first error among the results of a command, a transaction or a batch, or null.
template <class T>
const error* first_error(const std::vector<result<T>>& outcomes);
template <class... Ts>
const error* first_error(const std::tuple<result<Ts>...>& outcomes);

template <class T>
const error* first_error(const result<T>& outcome) {
  if (!outcome) return &outcome.error();
  if constexpr (has_results<T>) return first_error(*outcome);
  return nullptr;
}
template <class T>
const error* first_error(const std::vector<result<T>>& outcomes) {
  for (const result<T>& each : outcomes) {
    if (const error* found = first_error(each)) return found;
  }
  return nullptr;
}
template <class... Ts>
const error* first_error(const std::tuple<result<Ts>...>& outcomes) {
  const error* found = nullptr;
  std::apply([&](const auto&... each) { ((found = found ? found : first_error(each)), ...); },
             outcomes);
  return found;
}

}  // namespace slotwise::detail
