// Drives the blocking client directly, and the async client from a thread of its own.
#include "support/test_client.hpp"

#include <asio/post.hpp>
#include <asio/use_future.hpp>

#include <thread>

#include "support/test_client_work.hpp"

namespace slotwise::test {

using namespace std::chrono_literals;

std::ostream& operator<<(std::ostream& out, client_kind kind) {
  return out << (kind == client_kind::blocking ? "blocking" : "async");
}

options patient_options(std::string_view url) {
  options settings = options::parse(url).value();
  settings.timeout = 40s;
  settings.connect_timeout = 40s;
  settings.stall_after = 40s;
  settings.slow_factor = 0;
  settings.dead_after = 5min;
  settings.ping_interval = 5min;
  settings.refresh_interval = 5min;
  return settings;
}

options patient_options(const address& seed) { return patient_options(seed.to_string()); }

result<test_client> test_client::connect(client_kind kind, options settings) {
  test_client made;
  if (kind == client_kind::blocking) {
    auto connected = client::connect(settings);
    if (!connected) return connected.error();
    made.blocking_ = std::move(*connected);
    return made;
  }
  made.async_ = std::make_shared<async_runner>(std::move(settings));
  made.async_->thread = std::jthread([&context = made.async_->context] { context.run(); });
  if (auto connected = made.async_->db.async_connect(asio::use_future).get(); !connected) {
    return connected.error();
  }
  return made;
}

std::shared_ptr<const topology> test_client::topology() const {
  return blocking_ ? blocking_->topology() : async_->db.topology();
}

result<route> test_client::route(std::string_view key, std::optional<read_policy> policy) {
  if (blocking_) return blocking_->route(key, policy);
  return asio::post(async_->context,
                    asio::use_future([&] { return async_->db.route(key, policy); }))
      .get();
}

stats test_client::stats() const {
  return (blocking_ ? blocking_->stats() : async_->db.stats()).read();
}

node_stats test_client::stats_of(const address& node) const {
  for (const node_stats& each : stats().nodes) {
    if (each.node == node) return each;
  }
  throw std::out_of_range("the client has no statistics for " + node.to_string());
}

async_client* test_client::as_async() { return async_ ? &async_->db : nullptr; }

void test_client::reauthenticate() {
  blocking_ ? blocking_->reauthenticate() : async_->db.reauthenticate();
}

void test_client::close() {
  blocking_ ? blocking_->close() : async_->db.async_close(asio::use_future).get().value();
}

#define SLOTWISE_INSTANTIATE(...)                                                       \
  template std::future<detail::result_of<__VA_ARGS__>> test_client::start(__VA_ARGS__); \
  template detail::result_of<__VA_ARGS__> test_client::exec(const __VA_ARGS__&)

SLOTWISE_INSTANTIATE(command<void>);
SLOTWISE_INSTANTIATE(command<bool>);
SLOTWISE_INSTANTIATE(command<double>);
SLOTWISE_INSTANTIATE(command<std::int64_t>);
SLOTWISE_INSTANTIATE(command<std::string>);
SLOTWISE_INSTANTIATE(command<std::optional<std::string>>);
SLOTWISE_INSTANTIATE(command<std::vector<std::string>>);
SLOTWISE_INSTANTIATE(command<std::vector<std::optional<std::string>>>);
SLOTWISE_INSTANTIATE(command<std::map<std::string, std::string>>);
SLOTWISE_INSTANTIATE(command<time_to_live>);
SLOTWISE_INSTANTIATE(command<reply>);
SLOTWISE_INSTANTIATE(batch<void>);
SLOTWISE_INSTANTIATE(batch<bool>);
SLOTWISE_INSTANTIATE(batch<std::int64_t>);
SLOTWISE_INSTANTIATE(batch<std::optional<std::string>>);
SLOTWISE_INSTANTIATE(batch<reply>);

}  // namespace slotwise::test
