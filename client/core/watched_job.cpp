// Telling a span what it may know, and the cache when a write is over.
#include "core/watched_job.hpp"

#include <utility>

#include "core/near_cache.hpp"
#include "core/node.hpp"

namespace slotwise::core {
namespace {

attempt_reason reason_for(const detail::call_progress& progress) noexcept {
  if (progress.in_flight()) return attempt_reason::hedge;
  if (progress.redirects + progress.retries == 0) {
    return progress.may_have_run ? attempt_reason::retry : attempt_reason::first;
  }
  const bool redirected =
      progress.last_failure && progress.last_failure->kind() == errc::redirect_loop;
  return redirected ? attempt_reason::redirect : attempt_reason::retry;
}

// The name is the table's and never the caller's, whose first word could be anything.
std::string_view traced_name(const detail::call& call) noexcept {
  const proto::command_info* const row = call.command->row();
  return row != nullptr ? row->name : "unknown";
}

}  // namespace

std::unique_ptr<trace_span> watched_job::start_span(detail::call_list& calls,
                                                    const options& settings) noexcept {
  trace_start start{.command = traced_name(calls.front()), .commands = 0};
  for (const detail::call& each : calls) {
    ++start.commands;
    if (traced_name(each) != start.command) start.command = "batch";
    if (start.parent == nullptr) start.parent = each.overrides.trace_parent;
  }
  try {
    return settings.tracer(start);
  } catch (...) {
    return nullptr;
  }
}

void watched_job::follow(detail::call_list& calls, std::unique_ptr<trace_span> span) noexcept {
  span_ = std::move(span);
  for (detail::call& each : calls) each.follow(this);
}

void watched_job::begin_write(const detail::request& command) {
  if (const auto key = command.only_key()) return written_.push_back(cache_->begin_write(*key));
  if (!command.has_key() && !std::exchange(sweeps_, true)) return cache_->begin_sweep();
  std::vector<std::string_view> keys;
  command.keys(keys);
  for (const std::string_view key : keys) written_.push_back(cache_->begin_write(key));
}

void watched_job::on_attempt(const detail::call& sent, const node& to, bool joined) noexcept {
  const attempt_reason reason = reason_for(sent.progress);
  if (reason != attempt_reason::hedge) node_ = to.name();
  const trace_attempt attempt{joined ? attempt_reason::joined : reason, to.name(), to.info().zone,
                              to.role()};
  run_hook([&] { span_->on_attempt(attempt); });
}

void watched_job::on_step(detail::call& step) noexcept {
  if (span_) step.follow(this);
  if (cache_ != nullptr && may_write(*step.command)) begin_write(*step.command);
}

void watched_job::on_hedge_won(const node& by) noexcept { node_ = by.name(); }

void watched_job::on_failure(const error& failure) noexcept {
  if (ending_.failures++ == 0) first_failure_ = failure;
}

void watched_job::on_finished(bool abandoned) noexcept {
  const std::unique_ptr<watched_job> self(this);
  for (const std::uint64_t key : written_) cache_->end_write(key);
  if (sweeps_) cache_->end_sweep();
  if (!span_ || abandoned) return;

  ending_.node = node_;
  if (first_failure_) {
    ending_.node = first_failure_->node();
    ending_.kind = first_failure_->kind();
    ending_.delivery = first_failure_->delivery();
    ending_.server_code = first_failure_->server_code();
  }
  run_hook([&] { span_->on_end(ending_); });
}

}  // namespace slotwise::core
