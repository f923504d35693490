// The service's face: what other threads may do, and the life of its own.
#include "server/replication/service.hpp"

#include <pthread.h>

#include <cstdlib>
#include <thread>

#include "server/replication/engine.hpp"

namespace slotwise::replication {

struct service::parts {
  explicit parts(service_options given) : options(std::move(given)) {}

  void leave(const std::function<void(inbox&)>& change) {
    notices.leave(change);
    events.wake();
  }

  const service_options options;
  event_loop events;
  board notices{options.directed ? duty::hold : duty::lead};
  backlog stream{options.backlog_bytes, [this] { events.wake(); }};

  // From `open` on.
  std::optional<crew> workers;
  std::optional<ledger> books;
  std::optional<engine> turning;

  std::thread thread;
  std::atomic<bool> running{false};
};

service::service(service_options options)
    : gate_({.leading = !options.directed}), parts_(std::make_unique<parts>(std::move(options))) {}

service::~service() = default;

bool service::directed() const noexcept { return parts_->options.directed; }

void service::direct(orders next) {
  parts_->leave([&](inbox& mail) { mail.next = std::move(next); });
}

status service::status() const { return parts_->notices.brief(); }

void service::on_change(std::function<void()> changed) {
  parts_->notices.on_change(std::move(changed));
}

void service::ask(node_info peer, std::function<void(peer_standing)> then) {
  parts_->leave([&](inbox& mail) { mail.enquiries.push_back({std::move(peer), std::move(then)}); });
}

details service::details() const { return parts_->notices.full(); }

position service::written() const noexcept {
  return {parts_->notices.leading_term(), parts_->stream.end()};
}

bool service::still_leads(position place) const { return parts_->notices.still_leads(place); }

std::size_t service::followers_at(position place) const {
  return parts_->notices.followers_at(place);
}

wait_id service::await_followers(position place, std::size_t count, std::function<void()> wake) {
  const wait_id id = parts_->notices.await(place, count, std::move(wake));
  parts_->events.wake();
  return id;
}

void service::cancel(wait_id wait) { parts_->notices.cancel(wait); }

void service::open(storage::store& store, disk::queue& io, host& server) {
  parts& own = *parts_;
  crew& workers = own.workers.emplace(store.workers(), server, own.stream, own.events);
  // A lone node's writes are in no stream.
  const bool inexact = own.options.salvaged || !own.options.directed;
  ledger& books = own.books.emplace(store, io, inexact, own.stream, workers, own.events);
  if (!own.options.directed) return;
  own.turning.emplace(context{own.options, server, store, own.events, own.notices, own.stream,
                              gate_, workers, books});
}

void service::attach(std::size_t worker, storage::partition& data) {
  if (!parts_->options.directed) return;
  parts_->workers->attach(worker, data);
  // Only a leader deletes keys of its own accord.
  data.limit_expiry(storage::never);
  data.set_evictable(every_slot, false);
}

void service::start() {
  if (!parts_->turning) return;
  parts_->thread = std::thread([&own = *parts_] {
    ::pthread_setname_np(::pthread_self(), "replication");
    try {
      own.turning->run();
    } catch (const std::exception& problem) {
      // The gate can no longer be trusted. What is on the devices is whole, as after any crash.
      own.options.warn(std::string("stopping at once, because replication failed: ") +
                       problem.what());
      std::_Exit(EXIT_FAILURE);
    }
  });
  parts_->running = true;
}

void service::adopt(std::unique_ptr<channel> peer) {
  if (!parts_->running) return;
  parts_->leave([&](inbox& mail) { mail.arrivals.push_back(std::move(peer)); });
}

void service::stop() {
  if (!parts_->running.exchange(false)) return;
  parts_->leave([](inbox& mail) { mail.stop = true; });
  parts_->thread.join();
  parts_->books->finish_writing();
}

void service::close() {
  if (parts_->turning) parts_->books->close();
}

}  // namespace slotwise::replication
