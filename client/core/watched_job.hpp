// What is kept for a job that has a span, or that writes while there is a near cache.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <slotwise/detail/call.hpp>
#include <slotwise/detail/job_watch.hpp>
#include <slotwise/detail/recycled.hpp>
#include <slotwise/options.hpp>
#include <slotwise/trace.hpp>

namespace slotwise::core {

class near_cache;

class watched_job final : public detail::job_watch, public detail::recycled {
public:
  /// `cache` may be null.
  explicit watched_job(near_cache* cache) noexcept : cache_(cache) {}

  /// Asks the tracer. Null if that declines, or throws.
  static std::unique_ptr<trace_span> start_span(detail::call_list& calls,
                                                const options& settings) noexcept;
  void follow(detail::call_list& calls, std::unique_ptr<trace_span> span) noexcept;
  void count_hit() noexcept { ++ending_.cache_hits; }

  /// Whether the command may change a key. Scripts and unknown commands have no flag to say so.
  static bool may_write(const detail::request& command) noexcept {
    constexpr auto changes_nothing = proto::flag::readonly | proto::flag::stateful;
    return command.is(proto::flag::write) || (command.has_key() && !command.is(changes_nothing));
  }
  void begin_write(const detail::request& command);

private:
  void on_attempt(const detail::call& sent, const node& to, bool joined) noexcept override;
  void on_step(detail::call& step) noexcept override;
  void on_hedge_won(const node& by) noexcept override;
  void on_failure(const error& failure) noexcept override;
  void on_finished(bool abandoned) noexcept override;

  near_cache* cache_;
  std::vector<std::uint64_t> written_;
  bool sweeps_ = false;

  std::unique_ptr<trace_span> span_;
  trace_end ending_;
  std::string node_;
  std::optional<error> first_failure_;
};

}  // namespace slotwise::core
