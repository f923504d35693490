// Real members, on a virtual clock, with a model etcd and model replication between them.
#pragma once

#include <bitset>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <sstream>
#include <string>

#include "server/control/member.hpp"
#include "server/control/model_etcd.hpp"
#include "server/control/model_service.hpp"

namespace slotwise::test {

using std::chrono::milliseconds;

class world;
struct host;

/// One run of a server: a member, its driver, and its replication.
class process {
public:
  process(world& in, host& on);

  void step();
  void pump_watch();

  /// Does `what` in this process after `delay`, unless it has ended; if it is frozen, once it
  /// thaws.
  void later(std::chrono::nanoseconds delay, std::function<void()> what);
  void thaw();

  time_point now() const;  ///< By its own clock.
  bool can_acknowledge(std::size_t sample) const;

  control::member member;
  model_service service;
  server::cluster_description description;
  bool frozen = false;
  bool watch_is_dead = false;  ///< Silently, until the member reloads.

private:
  void carry_out(const control::actions& todo);
  void call_etcd(const control::actions& todo);
  template <class Answer, class Ask, class Tell>
  void ask(milliseconds timeout, const Answer& otherwise, const Ask& question, const Tell& answer);
  void tick();
  void send(const node_id& to, const model_service::message& what);

  world& world_;
  host& host_;
  const std::shared_ptr<bool> alive_ = std::make_shared<bool>();
  std::vector<std::function<void()>> postponed_;
  std::uint64_t wakes_ = 0;
  time_point wake_at_ = time_point::max();

  std::bitset<sample_count> owned_;
  time_point acknowledge_until_ = time_point::min();
  std::optional<replication::orders> orders_;  ///< Not yet in effect.

  std::optional<std::string> watched_;
  etcd::revision watch_at_ = etcd::revision::none;
  std::uint64_t watches_ = 0;
  bool delivering_ = false;
  std::map<const host*, time_point> arrivals_;
};

struct host {
  node_info info;
  model_disk disk;
  double clock_rate = 1;
  milliseconds load_time{20};
  bool cut_from_etcd = false;
  bool loads_fail = false;  ///< Though its other requests to etcd do not.
  std::set<const host*> cut_from;
  std::unique_ptr<process> running;

  const std::string& id() const noexcept { return info.id.text; }
};

/// Throws std::logic_error as soon as two nodes could acknowledge a write to one slot.
class world {
public:
  explicit world(std::uint64_t seed);

  /// Not started. With an `id`, it claims that of another.
  host& add_host(std::string zone, std::string id = "");
  host& host_of(std::string_view id);
  host* controller();

  void start(host& h);
  void kill(host& h);
  void stop(host& h);  ///< Cleanly, which takes a while.
  void wipe(host& h, bool keep_id);
  void cut(host& a, host& b);
  void isolate(host& h);
  void end_lease(const host& h);  ///< Early.
  void set_etcd_up(bool up);
  void heal();

  /// Puts a request, and gives its name.
  std::string request(const control::request_record& wish);
  const control::request_record& outcome_of(const std::string& name);
  void cancel(const std::string& name);

  void after(std::chrono::nanoseconds delay, std::function<void()> what);
  void run_for(milliseconds span);
  bool run_until(const std::function<bool()>& done, milliseconds limit);

  /// What etcd holds now.
  const control::cluster_state& state();

  /// The host that can acknowledge a write to `sample`, or null.
  host* owner(std::size_t sample);
  void check_owners();

  /// Empty once every slot is served, every live replica has its primary's data, every node shows
  /// the same cluster, and no request is open. Otherwise, what is still amiss.
  std::string unsettled();

  /// How many of `writes` their slots' owners lack. Throws if any write is there twice.
  std::size_t missing(const std::set<std::uint32_t>& writes);

  std::uint64_t below(std::uint64_t bound) { return random() % bound; }
  bool one_in(std::uint64_t n) { return below(n) == 0; }
  std::chrono::nanoseconds latency();
  void note(const std::string& text);

  std::mt19937_64 random;
  time_point now;
  model_etcd etcd;
  bool etcd_up = true;
  std::deque<host> hosts;
  std::ostringstream trace;

  /// One message in so many is late by up to seconds. 0: none is.
  std::uint64_t late_one_in = 0;
  milliseconds link_delay{0};  ///< Between nodes, on top of the usual.
  bool writing = true;
  std::set<std::uint32_t> acknowledged;
  std::set<std::uint32_t> confirmed;
  /// Called whenever a node is given orders, and whenever etcd has changed.
  std::function<void()> on_milestone;
  /// Given the CPU time of each call to a member.
  std::function<void(const host&, std::chrono::nanoseconds)> on_work;

  /// To be called after changing `etcd`.
  void etcd_changed();

private:
  void expire_leases();
  void write_something();

  std::multimap<time_point, std::function<void()>> agenda_;
  control::cluster_state state_;
  etcd::revision announced_ = etcd::revision::none;
  std::uint32_t last_write_ = 0;
  std::uint64_t last_name_ = 0;
};

}  // namespace slotwise::test
