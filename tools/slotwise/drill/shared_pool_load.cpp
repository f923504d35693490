// The baseline of `--compare`: five hiredis workers that all shards share.
#include <array>

#include <hiredis/hiredis.h>

#include "drill/load.hpp"
#include "drill/workers.hpp"
#include "usage/usage_error.hpp"

namespace slotwise::program::drill {
namespace {

constexpr std::size_t pool_size = 5;

timeval to_timeval(duration time) {
  using namespace std::chrono_literals;
  return {.tv_sec = time / 1s, .tv_usec = time % 1s / 1us};
}

/// One blocking connection, dialled again whenever it has failed or timed out.
class hiredis_connection {
public:
  hiredis_connection(address node, const options& settings)
      : node_(std::move(node)), settings_(&settings) {}

  result<void> ensure_connected() {
    if (context_ && context_->err == 0) return {};
    const address target = settings_->remap ? settings_->remap(node_) : node_;
    context_.reset(redisConnectWithTimeout(target.host.c_str(), target.port,
                                           to_timeval(settings_->connect_timeout)));
    if (!context_) throw std::bad_alloc();
    if (context_->err != 0 ||
        redisSetTimeout(context_.get(), to_timeval(settings_->timeout)) != REDIS_OK) {
      return failure(errc::unavailable, std::data(context_->errstr));
    }
    if (settings_->auth && !log_in(*settings_->auth)) {
      context_.reset();
      return failure(errc::auth_failed, "AUTH failed");
    }
    return {};
  }

  result<void> make(const schedule& calls, std::uint64_t number) {
    if (auto connected = ensure_connected(); !connected) return connected;
    const std::string& key = calls.key(number);
    return calls.is_write(number)
               ? call({"SET", key, calls.value(), "EX", std::to_string(calls.ttl().count())})
               : call({"GET", key});
  }

private:
  result<void> log_in(const credentials& who) {
    return who.user.empty() ? call({"AUTH", who.password}) : call({"AUTH", who.user, who.password});
  }

  result<void> call(std::initializer_list<std::string_view> words) {
    std::vector<const char*> starts;
    std::vector<std::size_t> sizes;
    for (const std::string_view word : words) {
      starts.push_back(word.data());
      sizes.push_back(word.size());
    }
    const std::unique_ptr<redisReply, decltype(&freeReplyObject)> reply(
        static_cast<redisReply*>(redisCommandArgv(context_.get(), static_cast<int>(words.size()),
                                                  starts.data(), sizes.data())),
        &freeReplyObject);
    if (!reply) return failure(errc::connection_lost, std::data(context_->errstr));
    if (reply->type == REDIS_REPLY_ERROR) return failure(errc::server_error, reply->str);
    return {};
  }

  error failure(errc code, const std::string& cause) const {
    return {code, "hiredis: " + cause, node_.to_string()};
  }

  address node_;
  const options* settings_;
  std::unique_ptr<redisContext, decltype(&redisFree)> context_{nullptr, &redisFree};
};

class shared_pool_load final : public load {
public:
  shared_pool_load(options connection, const topology& map) : settings_(std::move(connection)) {
    for (auto& of_worker : connections_) {
      for (const shard& each : map.shards()) {
        of_worker.emplace_back(each.primary.endpoint, settings_).ensure_connected().value();
      }
    }
  }

  void start(const schedule& calls, clock::time_point origin, scoreboard& score) override {
    const auto make = [this, &calls](std::size_t worker, std::uint64_t call) {
      return connections_.at(worker)[calls.shard(call)].make(calls, call);
    };
    workers_.emplace(pool_size, make, calls, origin, score);
  }

  std::optional<stats_source> stats() const override { return std::nullopt; }

private:
  options settings_;
  std::array<std::vector<hiredis_connection>, pool_size> connections_;  // By worker and shard.
  std::optional<workers> workers_;
};

}  // namespace

std::unique_ptr<load> make_shared_pool_load(const options& connection, const topology& map) {
  if (connection.tls.enabled || connection.database != 0) {
    throw usage_error("--compare supports neither TLS nor a database other than 0: leave it out");
  }
  return std::make_unique<shared_pool_load>(connection, map);
}

}  // namespace slotwise::program::drill
