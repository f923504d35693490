// Each thread takes the origin's next page and sees it through. The caller's thread keeps time.
#include "transfer/runner.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <utility>

#include "interruption.hpp"
#include "transfer/checkpoint.hpp"

namespace slotwise::program::transfer {
namespace {

class pass_runner {
public:
  pass_runner(const pass& work, const job_settings& job, report& results)
      : work_(work), job_(job), results_(results) {}

  void run(interruption& signals) {
    {
      std::vector<std::jthread> threads;
      guarded([&] {
        for (std::size_t i = 0; i < job_.jobs; ++i) {
          threads.emplace_back([this] {
            guarded([&] { take_pages(); });
            ++ended_;
          });
        }
        keep_time(signals);
      });
    }
    if (!failure_) return;
    if (work_.resumable != nullptr) work_.resumable->save();
    std::rethrow_exception(failure_);
  }

private:
  using clock = std::chrono::steady_clock;

  /// Unwinds a thread whose job has failed elsewhere.
  struct called_off : std::exception {};

  void guarded(const std::function<void()>& step) {
    try {
      step();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
      failed_.notify_all();
    }
  }

  void keep_time(interruption& signals) {
    using namespace std::chrono_literals;
    auto next_save = clock::now();
    auto next_progress = clock::now() + job_.progress_every;
    while (ended_ < job_.jobs) {
      if (signals.wait_until(clock::now() + 10ms)) throw std::runtime_error("interrupted");
      const auto now = clock::now();
      if (work_.resumable != nullptr && now >= std::min(next_save, next_progress)) {
        work_.resumable->save();
        next_save = now + 500ms;
      }
      if (now >= next_progress) {
        results_.print_progress();
        next_progress = now + job_.progress_every;
      }
    }
  }

  void sleep_until(clock::time_point time) {
    std::unique_lock lock(mutex_);
    if (failed_.wait_until(lock, time, [&] { return failure_ != nullptr; })) throw called_off();
  }

  /// Waits until the rate allows for so much more.
  void pace(std::uint64_t keys, std::uint64_t bytes) {
    const auto share = [](std::uint64_t amount, std::uint64_t per_second) {
      return per_second == 0 ? 0 : static_cast<double>(amount) / static_cast<double>(per_second);
    };
    const auto cost = std::chrono::duration_cast<clock::duration>(std::chrono::duration<double>(
        share(keys, job_.keys_per_second) + share(bytes, job_.bytes_per_second)));
    std::unique_lock lock(mutex_);
    const clock::time_point due = paid_until_ = std::max(paid_until_ + cost, clock::now());
    lock.unlock();
    sleep_until(due);
    results_.add_bytes(bytes);
  }

  std::optional<page> next_page() {
    const std::scoped_lock lock(paging_);
    sleep_until({});
    while (work_.resumable != nullptr && !work_.resumable->has_room()) {
      sleep_until(clock::now() + std::chrono::milliseconds(10));
    }
    std::optional<page> next = work_.from.next();
    if (next) next->number = pages_++;
    if (next && work_.resumable != nullptr) work_.resumable->open(*next);
    return next;
  }

  void take_pages() {
    while (const std::optional<page> next = next_page()) {
      work_.from.read(*next, [&](std::vector<record>& group) { see_through(group, *next, 0); });
      if (work_.resumable != nullptr) work_.resumable->close(*next);
    }
  }

  std::vector<outcome> act_at_pace(std::vector<record>& group, int attempt) {
    std::uint64_t bytes = 0;
    std::vector<std::pair<record*, decltype(record::fetch)>> unpaced;
    for (record& value : group) {
      bytes += value.bytes();
      if (!value.is_large()) continue;
      unpaced.emplace_back(&value, value.fetch);
      value.fetch = [this, fetch = value.fetch](record& large, const piece_visitor& visit) {
        fetch(large, [&](const piece& next) {
          pace(0, next.bytes());
          visit(next);
        });
      };
    }
    pace(attempt == 0 ? group.size() : 0, bytes);
    std::vector<outcome> outcomes = work_.act(group);
    for (auto& [value, fetch] : unpaced) value->fetch = std::move(fetch);
    return outcomes;
  }

  void see_through(std::vector<record>& group, const page& whole, int attempt) {
    const std::vector<outcome> outcomes = act_at_pace(group, attempt);
    std::vector<record> again;
    for (std::size_t i = 0; i < group.size(); ++i) {
      const outcome& end = outcomes[i];
      if (end.retries <= attempt) {
        conclude(group[i].key, end, whole);
        continue;
      }
      if (end.cause) {
        for (database* each : work_.servers) each->await_shard_of(group[i].key);
      }
      again.push_back(std::move(group[i]));
    }
    group.clear();
    const group_visitor retry = [&](std::vector<record>& anew) {
      see_through(anew, whole, attempt + 1);
    };
    if (attempt == 0 && !again.empty()) return work_.from.read_again(again, 1, retry);
    // Alone, a key that ends its connection no longer takes others with it.
    for (record& value : again) {
      std::vector<record> alone;
      alone.push_back(std::move(value));
      work_.from.read_again(alone, attempt + 1, retry);
    }
  }

  void conclude(const std::string& key, const outcome& end, const page& whole) {
    results_.add(key, end);
    if (end.is_problem() && work_.resumable != nullptr) work_.resumable->note_problem(whole, key);
    // That is no fault of the key's, and each further one would take as long to fail.
    if (end.cause &&
        (end.cause->kind() == errc::timeout || end.cause->kind() == errc::unavailable)) {
      throw bad_result_access(*end.cause);
    }
  }

  const pass& work_;
  const job_settings& job_;
  report& results_;
  std::atomic<std::size_t> ended_ = 0;

  std::mutex paging_;
  std::uint64_t pages_ = 0;

  std::mutex mutex_;
  std::condition_variable failed_;
  std::exception_ptr failure_;
  clock::time_point paid_until_ = clock::now();
};

}  // namespace

void run_pass(const pass& work, const job_settings& job, report& results) {
  interruption signals;
  pass_runner(work, job, results).run(signals);
}

}  // namespace slotwise::program::transfer
