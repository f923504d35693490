// A worker's loop.
#include "server/net/worker.hpp"

#include <sys/timerfd.h>

#include <algorithm>

#include "server/disk/delayed_queue.hpp"

namespace slotwise::server {
namespace {

/// Owns itself while it is in the mail.
class posted_chore final : public message {
public:
  posted_chore(worker::chore work, bool urgent) noexcept
      : work_(std::move(work)), urgent_(urgent) {}

  bool may_interrupt(const worker& /*busy*/) const noexcept override { return urgent_; }

  void arrive(worker& here) override {
    const std::unique_ptr<posted_chore> self(this);
    work_(here);
  }

private:
  worker::chore work_;
  bool urgent_;
};

// A timeout on each wait would have the kernel set and cancel a timer for every sleep.
disk::unique_fd start_ticker() {
  disk::unique_fd timer(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
                        "timerfd_create");
  const timespec period{.tv_nsec =
                            std::chrono::nanoseconds(storage::partition::tick_interval).count()};
  const itimerspec schedule{.it_interval = period, .it_value = period};
  ::timerfd_settime(timer.get(), 0, &schedule, nullptr);
  return timer;
}

}  // namespace

worker::worker(node_state& node, std::size_t index,
               const std::vector<std::unique_ptr<worker>>& everyone)
    : node_(node),
      index_(index),
      everyone_(everyone),
      counters_(commands::all_commands().size()),
      ticker_(start_ticker()),
      runner_(node, index, counters_, [this] { busy_turn(); }) {
  events_.add(ticker_.get(), EPOLLIN, this);
  events_.add(mailbox_.descriptor(), EPOLLIN | EPOLLET, nullptr);
}

worker::~worker() = default;

void worker::run() {
  outboxes_.resize(worker_count());
  for (bool busy = false; !quitting_;) busy = turn(!busy);
  mailbox_.close();
  mailbox_.collect(incoming_);
  deliver(incoming_);
}

// Disk requests, mail and replies each leave in one batch. True if there is more to do at once.
bool worker::turn(bool may_sleep) {
  events_.wait(may_sleep && mailbox_.may_sleep() ? sleep_time_ms() : 0);
  mailbox_.collect(incoming_);
  runner_.begin_turn();
  if (node_.config.enable_faults) {
    runner_.refresh();
    disk_latency_.store(runner_.faults().disk_latency(), std::memory_order_relaxed);
  }
  events_.dispatch();
  ring_alarms();
  deliver(incoming_);
  deliver(outboxes_[index_]);
  send_mail();

  const bool storage_is_busy = data_ && data_->poll();
  const bool waiters_are_busy = runner_.blocked().poll();
  if (runner_.tracked().engaged()) runner_.tracked().send_broadcasts();
  runner_.take_activity();
  deliver(outboxes_[index_]);
  send_mail();
  settle_clients();
  return runner_.take_activity() || storage_is_busy || waiters_are_busy ||
         !outboxes_[index_].empty();
}

int worker::sleep_time_ms() {
  if (alarms_.empty()) return -1;
  const auto left = alarms_.begin()->first - runner_.read_clock();
  if (left > storage::partition::tick_interval) return -1;
  return std::max(0, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count()));
}

void worker::on_ready(std::uint32_t) {
  std::uint64_t ticks = 0;
  if (::read(ticker_.get(), &ticks, sizeof ticks) < 0) return;
  runner_.tick();
  if (const std::uint64_t views = node_.cluster.views(); std::exchange(views_, views) != views) {
    for_each_client(&connection::leave_lost_slots);
  }
  deliver(held_);
}

void worker::ring_alarms() {
  if (alarms_.empty()) return;
  const time_point now = runner_.read_clock();
  while (!alarms_.empty() && alarms_.begin()->first <= now) {
    alarms_.extract(alarms_.begin()).value().second->on_alarm();
  }
}

// What the messages add to `mail` stays for the next call, so that none can hold the thread.
void worker::deliver(std::vector<message*>& mail) {
  delivering_.swap(mail);
  for (const message* letter : delivering_) letter->foretell(expected_);
  expected_.warm(runner_.data());
  for (message*& place : delivering_) {
    if (message* const letter = std::exchange(place, nullptr)) letter->arrive(*this);
  }
  delivering_.clear();
}

void worker::send_mail() {
  for (std::size_t target = 0; target < outboxes_.size(); ++target) {
    if (target == index_ || outboxes_[target].empty()) continue;
    everyone_[target]->mailbox_.post(outboxes_[target]);
    outboxes_[target].clear();
  }
}

void worker::settle_clients() {
  for (connection* client : unsettled_) {
    if (!client->settle()) clients_.erase(std::uint64_t{client->id});
  }
  unsettled_.clear();
}

void worker::post(chore work, bool urgent) {
  message* const letter = new posted_chore(std::move(work), urgent);
  if (!mailbox_.post({&letter, 1})) delete static_cast<posted_chore*>(letter);
}

void worker::attach(storage::store& store, std::unique_ptr<disk::queue> io) {
  io_ = std::move(io);
  if (node_.config.enable_faults) {
    io_ = std::make_unique<disk::delayed_queue>(std::move(io_), disk_latency_);
  }
  events_.add(io_->descriptor(), EPOLLIN, nullptr);
  runner_.attach(data_.emplace(store, index_, *io_, [this] { mailbox_.wake(); }));
  runner_.tracked().attach(*data_, worker_count());
  node_.replication.attach(index_, *data_);
}

void worker::heed_gate() {
  for (message* held : std::exchange(held_, {})) send(index_, *held);
}

void worker::adopt(arrival client) {
  ++(client.refused ? counters_.rejected_connections : counters_.accepted_connections);
  const std::uint64_t id = client.id;
  clients_.try_emplace(id, *this, std::move(client));
}

void worker::show_to(const std::function<void(worker_view&)>& visit) {
  runner_.refresh();
  std::vector<commands::client_state*> present;
  present.reserve(clients_.size());
  for (auto& [id, client] : clients_) {
    if (client.connected()) present.push_back(&client);
  }
  worker_view view{index_, runner_.data(), counters_, present, runner_.tracked(), {}};
  view.unblock = [this](std::uint64_t id, unblock_reason why) {
    const auto found = clients_.find(id);
    return runner_.blocked().unblock(id, why) ||
           (found != clients_.end() && found->second.interrupt_sleep(why));
  };
  visit(view);
}

void worker::for_each_client(void (connection::*action)()) {
  for (auto& [id, client] : clients_) (client.*action)();
}

void worker::wake_client(std::uint64_t id) {
  if (const auto found = clients_.find(id); found != clients_.end()) found->second.schedule();
}

std::function<void()> worker::waker_for(std::uint64_t id) {
  return [this, id] { post(chore([id](worker& here) { here.wake_client(id); })); };
}

void worker::unblock_on(std::size_t target, std::uint64_t client_id) {
  everyone_[target]->post(chore([client_id](worker& there) {
    there.runner_.blocked().unblock(client_id, unblock_reason::timeout);
  }));
}

void worker::set_alarm(connection& client, std::optional<time_point> old,
                       std::optional<time_point> next) {
  if (old) alarms_.erase({*old, &client});
  if (next) alarms_.emplace(*next, &client);
}

std::unique_ptr<round> worker::take_round(connection& client) {
  std::unique_ptr<round> fresh = rounds_.take();
  if (!fresh) fresh = std::make_unique<round>(*this);
  fresh->begin(client);
  return fresh;
}

void worker::give_back(std::unique_ptr<round>& used) {
  used->clear();
  rounds_.give(std::move(used));
}

}  // namespace slotwise::server
