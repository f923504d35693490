// Writes followed by WAIT or WAITAOF.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <slotwise/detail/procedure.hpp>
#include <slotwise/wait_time.hpp>

namespace slotwise {

/// What cmd::wait and cmd::wait_aof give.
template <class Result>
struct confirmed {
  Result outcome;  ///< What the writes alone would have given.
  /// Success if every command succeeded, and has reached as many copies as were asked for. Writes
  /// that were not confirmed are not undone: the error's delivery() is then `executed`.
  result<void> confirmation;
};

/// Whose append-only files cmd::wait_aof waits for.
enum class aof_scope : std::uint8_t { replicas, primary_and_replicas };

namespace detail {

struct wait_terms {
  std::optional<bool> on_disk;  ///< Set for WAITAOF: whether the primary's own file counts.
  std::uint32_t replicas = 0;
  std::chrono::milliseconds limit{};  ///< Zero for none.
};

}  // namespace detail

/// Made by cmd::wait and cmd::wait_aof.
template <class Work>
class [[nodiscard]] awaited_writes {
  friend struct detail::access;
  friend class detail::result_slots<awaited_writes>;

  awaited_writes(Work writes, const detail::wait_terms& terms)
      : writes_(std::move(writes)), terms_(terms) {}

  Work writes_;
  detail::wait_terms terms_;
};

namespace cmd {

/// Runs a command, a transaction or a batch, and then waits until `replicas` replicas of each
/// primary that took a part have it. `limit` is added to the timeout of `writes`. It is at most a
/// year, which is also what `wait_forever` counts as here.
template <class Work>
awaited_writes<Work> wait(Work writes, std::uint32_t replicas, wait_time limit) {
  const detail::wait_terms terms{std::nullopt, replicas,
                                 std::chrono::milliseconds(limit.milliseconds())};
  return detail::access::make<awaited_writes<Work>>(std::move(writes), terms);
}

/// The same, until the writes are synced to the append-only files of `replicas` replicas, and if
/// `scope` says so of the primary.
template <class Work>
awaited_writes<Work> wait_aof(Work writes, aof_scope scope, std::uint32_t replicas,
                              wait_time limit) {
  const detail::wait_terms terms{scope == aof_scope::primary_and_replicas, replicas,
                                 std::chrono::milliseconds(limit.milliseconds())};
  return detail::access::make<awaited_writes<Work>>(std::move(writes), terms);
}

}  // namespace cmd

namespace detail {

/// The part of awaited_writes that does not depend on its type.
class wait_procedure : public procedure {
public:
  void fail_all(const error& failure) final;

protected:
  wait_procedure(job& owner, const call_options& chosen, const wait_terms& terms);
  ~wait_procedure();

  /// Moves the writes' results, or else `failure`, to where the user finds them. Gives the first
  /// error among them.
  virtual const error* keep_outcome(const error* failure) = 0;
  virtual result<void>& confirmation() noexcept = 0;

private:
  enum class stage : std::uint8_t { unstarted, writing, waiting };

  verdict advance() final;
  verdict ask_each_primary();
  result<void> judge(const step<reply>& answer) const;

  wait_terms terms_;
  std::vector<step<reply>> waits_;
  stage stage_ = stage::unstarted;
};

template <class T>
const call_options& options_of(const command<T>& work) noexcept {
  return access::request_of(work).overrides;
}
const call_options& options_of(const auto& batch) noexcept { return access::overrides_of(batch); }

template <class Work>
class result_slots<awaited_writes<Work>> final : public wait_procedure {
  static_assert(!std::is_base_of_v<procedure, result_slots<Work>>,
                "cmd::wait takes a command, a transaction or a batch");

public:
  using result_type = confirmed<result_of<Work>>;

  result_slots(const awaited_writes<Work>& work, job& owner)
      : wait_procedure(owner, options_of(work.writes_), work.terms_),
        writes_(work.writes_, round()) {}
  ~result_slots() = default;

  result_type value;

private:
  const error* keep_outcome(const error* failure) override {
    if (failure != nullptr) writes_.fail_all(*failure);
    value.outcome = std::move(writes_.value);
    return first_error(value.outcome);
  }
  result<void>& confirmation() noexcept override { return value.confirmation; }

  result_slots<Work> writes_;
};

}  // namespace detail
}  // namespace slotwise
