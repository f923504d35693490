// The blocking client. Includes neither Asio nor OpenSSL. What is inline here and no template is
// instantiated in every file of every user, so keep that out of this header and those it includes.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <slotwise/commands.hpp>
#include <slotwise/detail/parked_job.hpp>
#include <slotwise/options.hpp>
#include <slotwise/pending.hpp>
#include <slotwise/route.hpp>
#include <slotwise/stats.hpp>
#include <slotwise/text_view.hpp>
#include <slotwise/topology.hpp>
#include <slotwise/version.hpp>

namespace slotwise {

/// A connection to a whole cluster, or to one standalone server. Make one for the process and call
/// it from any number of threads: their commands share connections and writes. No call blocks
/// beyond its deadline, though one that blocks with `wait_forever` has none. Failures are results,
/// never exceptions.
class client {
public:
  /// Succeeds once a seed has given a slot map, or at once with `lazy_connect`.
  static result<client> connect(setting_text url);
  static result<client> connect(const options& settings);

  /// A client that was moved from may only be assigned to or destroyed.
  client(client&&) noexcept;
  client& operator=(client&&) noexcept;
  client(const client&) = delete;
  client& operator=(const client&) = delete;

  /// Closes first. Calls that other threads are blocked in return; none may begin any more.
  ~client();

  /// Runs a `command<T>` for a `result<T>`, or a `batch<T>` for a `std::vector<result<T>>`.
  template <class Work>
  detail::result_of<Work> exec(const Work& work) {
    detail::parked_job job;
    detail::result_slots<Work> slots(work, job);
    run(job);
    return std::move(slots.value);
  }

  /// Like exec, but returns at once. What one thread starts or runs for a key keeps its order.
  template <class Work>
  pending<detail::result_of<Work>> start(Work work) {
    auto job = std::make_shared<detail::started_work<Work>>(std::move(work));
    launch(job);
    return {job, job->slots.value};
  }

  /// Any command, as in `call("OBJECT", "ENCODING", key)`. See cmd::call.
  template <class... Words>
  result<reply> call(Words&&... words) {
    return exec(cmd::call(std::forward<Words>(words)...));
  }

  result<std::optional<std::string>> get(text_view key);
  result<void> set(text_view key, const word& value);
  result<void> set(text_view key, const word& value, time_span ttl);
  result<bool> del(text_view key);

  /// These three take keys of any slots, and give a result for each. They are not atomic.
  template <detail::key_range Keys = detail::braced_keys>
  std::vector<result<std::optional<std::string>>> mget(Keys&& keys) {
    return exec(cmd::get_each(keys));
  }
  template <detail::pair_range Pairs = detail::braced_pairs>
  std::vector<result<void>> mset(Pairs&& pairs) {
    return exec(cmd::set_each(pairs));
  }
  template <detail::key_range Keys = detail::braced_keys>
  std::vector<result<bool>> del(Keys&& keys) {
    return exec(cmd::del_each(keys));
  }

  /// The latest snapshot; never null, and empty until a seed has answered. Keep the pointer in a
  /// variable while you use its parts: a loop over `topology()->shards()` may dangle.
  std::shared_ptr<const slotwise::topology> topology() const;

  /// Where a read of `key` would go under `policy`, by default the client's. Sends nothing.
  result<slotwise::route> route(text_view key, std::optional<read_policy> policy = {});

  stats_source stats() const;

  /// Asks the credentials provider again, and authenticates the live connections anew, in the
  /// background. A failure is logged, and leaves the connections as they were.
  void reauthenticate();

  /// Refuses new calls, lets those under way finish for up to `timeout`, fails the rest with
  /// `errc::closed`, and closes the connections. From a hook, it returns without waiting.
  void close();

private:
  friend class subscriber;
  class implementation;

  explicit client(std::shared_ptr<implementation> state) noexcept;
  std::shared_ptr<blocking::lane> first_lane() const;
  void run(detail::parked_job& job);
  void launch(const std::shared_ptr<detail::started_job>& job);

  std::shared_ptr<implementation> state_;
};

}  // namespace slotwise
