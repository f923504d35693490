// Calls that store their results, and tell an owner when the last one is in. Not for users.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <slotwise/batch.hpp>
#include <slotwise/decode.hpp>
#include <slotwise/detail/call.hpp>

namespace slotwise::detail {

/// Names a job's calls for cancellation. For any thread.
std::uint64_t new_ticket() noexcept;

/// What a user starts and waits for: one command or a batch, with whatever delivers its result.
class job {
public:
  job(const job&) = delete;
  job& operator=(const job&) = delete;

  /// Its calls, until they are submitted.
  call_list calls;
  job_watch* watch = nullptr;

  void add(call& next) noexcept {
    calls.push_back(next);
    ++unfinished_;
  }

  /// Lets go of the calls that have not been submitted.
  void forget_calls() noexcept {
    while (calls.pop_front() != nullptr) --unfinished_;
  }

  /// Keeps it from finishing until one more finish_one().
  void hold() noexcept { ++unfinished_; }

  void finish_one(bool abandoned = false) noexcept {
    abandoned_ = abandoned_ || abandoned;
    if (--unfinished_ > 0) return;
    if (watch != nullptr) watch->on_finished(abandoned_);
    on_finished(abandoned_);
  }

  template <class T>
  void finish_with(const result<T>& outcome) noexcept {
    if (!outcome && watch != nullptr) watch->on_failure(outcome.error());
    finish_one();
  }

  /// Ends a job that was never submitted, such as an empty batch. Its calls get `failure`.
  void finish_unsubmitted(const error& failure, bool abandoned) noexcept {
    hold();
    while (call* next = calls.pop_front()) next->on_error(failure);
    finish_one(abandoned);
  }

protected:
  job() = default;
  ~job() = default;

  /// Called once, on the loop. May destroy the job.
  virtual void on_finished(bool abandoned) noexcept = 0;

private:
  std::size_t unfinished_ = 0;
  bool abandoned_ = false;
};

/// Stands in for the caller's buffer where a `decoder` makes the value.
struct no_buffer {};

template <class T, class Buffer = no_buffer>
class storing_call final : public call {
public:
  storing_call() noexcept {}  // Not defaulted, or a vector would first fill it with zeros.
  ~storing_call() = default;

  void join(job& owner, result<T>& destination) noexcept {
    owner_ = &owner;
    destination_ = &destination;
    owner.add(*this);
  }

  [[no_unique_address]] Buffer buffer{};

private:
  void on_reply(resp::view value, const std::string& node) noexcept override {
    if constexpr (std::is_same_v<Buffer, no_buffer>) {
      decode_into(*destination_, value, node);
    } else {
      copy_into(*destination_, buffer, value, node);
    }
    owner_->finish_with(*destination_);
  }
  void on_error(error failure) noexcept override {
    *destination_ = std::move(failure);
    owner_->finish_with(*destination_);
  }
  void on_abandon() noexcept override {
    *destination_ = client_closed(delivery::unknown);
    owner_->finish_one(true);
  }

  job* owner_ = nullptr;
  result<T>* destination_ = nullptr;
};

/// The calls and the result of running a `Work`, which must outlive it. Each kind of work
/// specialises this, and so runs on both clients.
template <class Work>
class result_slots;

/// The slots of work that is one call.
template <class T, class Buffer = no_buffer>
class single_slot {
public:
  using result_type = result<T>;

  void fail_all(const error& failure) { value = failure; }

  result_type value;

protected:
  single_slot(const request& what, job& owner, Buffer buffer = {}) {
    call_.buffer = buffer;
    call_.prepare(what);
    call_.join(owner, value);
  }

private:
  storing_call<T, Buffer> call_;
};

template <class T>
class result_slots<command<T>> : public single_slot<T> {
public:
  result_slots(const command<T>& work, job& owner)
      : single_slot<T>(access::request_of(work), owner) {}
};

template <class Buffer>
class result_slots<command_into<Buffer>>
    : public single_slot<std::optional<std::string_view>, Buffer> {
public:
  result_slots(const command_into<Buffer>& work, job& owner)
      : single_slot<std::optional<std::string_view>, Buffer>(work.command, owner, work.buffer) {}
};

template <class T>
class result_slots<batch<T>> {
public:
  using result_type = std::vector<result<T>>;

  result_slots(const batch<T>& work, job& owner) : value(work.size()), calls_(work.size()) {
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      calls_[i].prepare(access::requests_of(work)[i], access::overrides_of(work));
      calls_[i].join(owner, value[i]);
    }
  }

  void fail_all(const error& failure) {
    for (result<T>& each : value) each = failure;
  }

  result_type value;

private:
  std::vector<storing_call<T>> calls_;
};

/// `result<T>` for a `command<T>`, and `std::vector<result<T>>` for a `batch<T>`.
template <class Work>
using result_of = typename result_slots<Work>::result_type;

}  // namespace slotwise::detail
