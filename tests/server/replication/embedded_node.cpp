// The embedded node's workers, its sockets, and its reads and writes.
#include "server/replication/embedded_node.hpp"

#include <slotwise/local/wait.hpp>

#include <gtest/gtest.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>
#include <fstream>
#include <future>
#include <thread>

namespace slotwise::test {
namespace {

using storage::outcome;

std::mutex network_mutex;
std::map<std::string, embedded_node*> reachable;

storage::unix_ms wall_clock(storage::unix_ms lag_ms) {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1) -
         lag_ms;
}

class pair_channel final : public replication::channel {
public:
  explicit pair_channel(std::shared_ptr<disk::unique_fd> socket) : socket_(std::move(socket)) {}

  int descriptor() const noexcept override { return socket_->get(); }
  bool has_input() const noexcept override { return false; }
  transfer receive(std::span<char> room) override {
    return after(::recv(descriptor(), room.data(), room.size(), MSG_DONTWAIT));
  }
  transfer send(std::string_view bytes) override {
    return after(::send(descriptor(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL));
  }

private:
  static transfer after(ssize_t moved) {
    if (moved > 0) return {.bytes = static_cast<std::size_t>(moved)};
    return {.ended = moved == 0 || errno != EAGAIN};
  }

  std::shared_ptr<disk::unique_fd> socket_;
};

void put_value(storage::transaction& data, const std::string& key, std::string_view value,
               storage::key_info info) {
  if (value.size() <= storage::max_piece_bytes) return data.put(key, info, value);
  info.object = data.create_object();
  std::uint32_t pages = 0;
  for (std::size_t at = 0; at < value.size(); at += storage::max_piece_bytes) {
    data.put_page(info.object, pages++, value.substr(at, storage::max_piece_bytes));
  }
  data.put(key, info, std::to_string(pages));
}

std::string read_value(storage::transaction& data, const std::string& key) {
  const auto root = data.read(key);
  if (!root) return "";
  if (root->info.object == storage::object_id::none) return std::string(root->value);
  std::string value;
  const auto pages = std::stoul(std::string(root->value));
  for (std::uint32_t page = 0; page < pages; ++page) {
    value += data.read_page(root->info.object, page).value_or("");
  }
  return value;
}

}  // namespace

class embedded_node::worker {
public:
  worker(embedded_node& node, std::size_t index)
      : io_(node.devices_->make_queue()), clock_lag_ms_(node.options.clock_lag_ms) {
    data.emplace(*node.store_, index, *io_, [this] { ::eventfd_write(bell_.get(), 1); });
    node.service_->attach(index, *data);
    thread_ = std::thread([this, &node] {
      while (!data->stopped()) turn(node.stalled_);
    });
  }
  ~worker() {
    thread_.join();
    data.reset();
  }

  void post(std::function<void()> work) {
    const std::scoped_lock lock(mutex_);
    posted_.push_back(std::move(work));
    ::eventfd_write(bell_.get(), 1);
  }

  std::optional<storage::partition> data;

private:
  void turn(bool stalled) {
    if (stalled) return std::this_thread::sleep_for(storage::partition::tick_interval);
    std::array<pollfd, 2> watched{{{bell_.get(), POLLIN, 0}, {io_->descriptor(), POLLIN, 0}}};
    ::poll(watched.data(), watched.size(), busy_ ? 0 : 5);
    eventfd_t rings = 0;
    ::eventfd_read(bell_.get(), &rings);
    std::unique_lock lock(mutex_);
    const auto batch = std::exchange(posted_, {});
    lock.unlock();
    for (const auto& work : batch) work();
    if (const auto now = std::chrono::steady_clock::now(); now >= next_tick_) {
      data->tick(now, wall_clock(clock_lag_ms_));
      next_tick_ = now + storage::partition::tick_interval;
    }
    busy_ = data->poll();
  }

  disk::unique_fd bell_{::eventfd(0, EFD_NONBLOCK), "eventfd"};
  std::unique_ptr<disk::queue> io_;
  storage::unix_ms clock_lag_ms_;
  std::mutex mutex_;
  std::vector<std::function<void()>> posted_;
  std::chrono::steady_clock::time_point next_tick_;
  bool busy_ = true;
  std::thread thread_;
};

embedded_node::embedded_node(std::string name, embedded_options given)
    : options(given), name_(std::move(name)) {
  start();
}

embedded_node::~embedded_node() {
  if (store_) stop();
  if (testing::Test::HasFailure()) std::cout << "the log of " << name_ << ":\n" << log_;
}

void embedded_node::start() {
  const auto note = [this](std::string_view line) {
    const std::scoped_lock lock(mutex_);
    log_.append(line).append("\n");
  };
  io_ = devices_.emplace(disk::device_options{.directory = directory_.path()}).make_queue();
  store_.emplace(*io_, storage::store_options{.workers = options.workers,
                                              .capacity_bytes = options.capacity_bytes,
                                              .cache_bytes = std::uint64_t{1} << 20U});
  service_.emplace(replication::service_options{.directed = options.directed,
                                                .backlog_bytes = options.backlog_bytes,
                                                .inform = note,
                                                .warn = note});
  service_->open(*store_, *io_, *this);
  for (std::size_t index = 0; index < options.workers; ++index) {
    workers_.push_back(std::make_unique<worker>(*this, index));
  }
  service_->start();
  cut_off(false);
  EXPECT_TRUE(
      local::eventually([&] { return options.directed ? status().loaded : store_->loaded(); }));
}

void embedded_node::stop(bool clean) {
  stall(false);
  if (!clean) cut_off();
  service_->stop();
  cut_off();
  for (const auto& each : workers_) each->post([&data = *each->data] { data.stop(); });
  workers_.clear();
  if (clean) service_->close();
  store_->close(*io_);
  service_.reset();
  store_.reset();
  io_.reset();
}

void embedded_node::restart_with_damage_in(const std::string& value) {
  stop();
  const auto file = directory_.path() / "store";
  const std::size_t place = local::read_file(file).find(value);
  ASSERT_NE(place, std::string::npos);
  std::fstream(file, std::ios::in | std::ios::out).seekp(std::streamoff(place)).put('!');
  start();
}

bool embedded_node::logged(std::string_view text) const {
  return local::eventually([&] {
    const std::scoped_lock lock(mutex_);
    return log_.find(text) != std::string::npos;
  });
}

void embedded_node::obey() {
  ++orders.serial;
  service_->direct(orders);
  EXPECT_TRUE(local::eventually([&] { return status().serial == orders.serial; })) << name_;
}

void embedded_node::post(std::size_t index, std::function<void()> work) {
  workers_[index]->post(std::move(work));
}

outcome embedded_node::run(std::size_t index, const attempt& work) {
  struct call final : storage::waiter {
    call(storage::partition& on, const attempt& what) : data(on), work(what) {}
    void resume() override {
      const outcome result = work(data, *loaded);
      if (result == outcome::again) return;
      loaded.reset();
      std::promise<outcome>(std::move(done)).set_value(result);
    }

    storage::partition& data;
    const attempt& work;
    std::optional<storage::working_set> loaded;
    std::promise<outcome> done;
  } running(*workers_[index]->data, work);
  auto result = running.done.get_future();
  post(index, [&] {
    running.loaded.emplace(running.data, running);
    running.resume();
  });
  return result.get();
}

outcome embedded_node::write(const std::string& key,
                             const std::function<void(storage::transaction&)>& change) {
  const hash_slot slot = slot_of(key);
  return run(storage::worker_of(slot, workers_.size()), [&](auto& partition, auto& loaded) {
    const replication::gate& gate = service_->gate();
    if (!gate.leading() || gate.writes_paused() || gate.paused(slot)) return outcome::read_only;
    storage::transaction data(partition, slot, loaded, wall_clock(options.clock_lag_ms));
    change(data);
    return data.commit();
  });
}

outcome embedded_node::set(const std::string& key, const std::string& value,
                           storage::unix_ms expires_at) {
  return write(key, [&](auto& data) { put_value(data, key, value, {.expires_at = expires_at}); });
}

outcome embedded_node::erase(const std::string& key) {
  return write(key, [&](auto& data) { data.erase(key); });
}

bool embedded_node::sees(const std::string& key) {
  bool found = false;
  EXPECT_EQ(write(key, [&](auto& data) { found = data.find(key).has_value(); }), outcome::done);
  return found;
}

storage::unix_ms embedded_node::expiry_floor() {
  storage::unix_ms lowest = INT64_MAX;
  for (std::size_t index = 0; index < workers_.size(); ++index) {
    run(index, [&](auto& data, auto&) {
      lowest = std::min(lowest, data.expiry_floor());
      return outcome::done;
    });
  }
  return lowest;
}

void embedded_node::flush_all() {
  for (std::size_t index = 0; index < workers_.size(); ++index) {
    EXPECT_EQ(run(index, [](auto& data, auto& loaded) { return data.flush(loaded); }),
              outcome::done);
  }
}

std::map<std::string, std::string> embedded_node::contents(slot_range slots) {
  std::map<std::string, std::string> all;
  for (std::size_t index = 0; index < workers_.size(); ++index) {
    std::optional<storage::scan_position> place = storage::scan_position{slots.first};
    while (place) {
      const outcome result = run(index, [&](auto& partition, auto& loaded) {
        storage::transaction data(partition, static_cast<hash_slot>(index), loaded, 0);
        const auto next = data.scan(*place, slots.last, 1000,
                                    [&](std::string_view key, auto) { all[std::string(key)]; });
        const outcome verdict = data.commit();
        if (verdict != outcome::again) place = next;
        return verdict;
      });
      EXPECT_EQ(result, outcome::done);
    }
  }
  for (auto& entry : all) {
    const hash_slot slot = slot_of(entry.first);
    const outcome result =
        run(storage::worker_of(slot, workers_.size()), [&](auto& partition, auto& loaded) {
          storage::transaction data(partition, slot, loaded, 0);
          entry.second = read_value(data, entry.first);
          return data.commit();
        });
    EXPECT_EQ(result, outcome::done) << entry.first;
  }
  return all;
}

void embedded_node::cut_off(bool cut) {
  const std::scoped_lock lock(network_mutex, mutex_);
  reachable[name_] = cut ? nullptr : this;
  for (const auto& each : sockets_) {
    if (const auto socket = each.lock(); socket && cut) ::shutdown(socket->get(), SHUT_RDWR);
  }
}

std::unique_ptr<replication::channel> embedded_node::channel_on(disk::unique_fd socket) {
  const auto shared = std::make_shared<disk::unique_fd>(std::move(socket));
  const std::scoped_lock lock(mutex_);
  sockets_.push_back(shared);
  return std::make_unique<pair_channel>(shared);
}

disk::unique_fd embedded_node::accept() {
  std::array<int, 2> ends{};
  EXPECT_EQ(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  service_->adopt(channel_on(disk::unique_fd(ends[0])));
  return disk::unique_fd(ends[1]);
}

void embedded_node::dial(const node_info& peer, const dialled& then) {
  const std::scoped_lock lock(network_mutex);
  embedded_node* const other = reachable[peer.endpoint.host];
  if (other == nullptr || reachable[name_] == nullptr) return then(nullptr, "unreachable");
  then(channel_on(other->accept()), "");
}

}  // namespace slotwise::test
