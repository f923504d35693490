// An environment that costs next to nothing, so that what is measured is the core.
#include "sim/scale/cpu_cost.hpp"

#include <algorithm>
#include <ctime>
#include <stdexcept>

#include <slotwise/cmd/strings.hpp>

#include "sim/model/client.hpp"

namespace slotwise::sim {
namespace {

constexpr std::size_t max_in_flight = 256;
constexpr std::size_t key_bytes = 16;
constexpr std::size_t read_bytes = std::size_t{64} << 10U;
constexpr std::string_view get_prefix = "*2\r\n$3\r\nGET\r\n";
constexpr std::size_t get_bytes = get_prefix.size() + resp::string_bytes(key_bytes);

duration cpu_time() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return std::chrono::seconds(now.tv_sec) + duration(now.tv_nsec);
}

// GETs get a canned reply. Everything else goes to the model, whose time is kept apart.
class bare_loop final : private core::environment {  // NOLINT(*-virtual-class-destructor)
public:
  explicit bare_loop(cluster_shape shape) : servers(surroundings, shape) {
    for (std::size_t i = 0; i < max_in_flight; ++i) {
      resp::append_string(values_, std::string(100, 'v'));
    }
    engine.connect(nullptr);
    run();
  }

  // Until there is nothing to do but wait.
  void run() {
    while (turn_wanted_ || !ready_.empty()) {
      if (std::exchange(turn_wanted_, false)) engine.turn();
      while (line* next = ready_.pop_front()) next->answer();
    }
  }
  void skip(duration time) {
    skipped_ += time;
    turn_wanted_ = true;
  }
  duration own_cpu_time() const { return cpu_time() - model_time_; }

private:
  struct line final : core::link, detail::list_hook<line> {
    line(bare_loop& home, server& other_end, core::link_listener& reader)
        : loop(home), peer(other_end), listener(reader) {
      loop.ready_.push_back(*this);
    }
    ~line() override { unlink(); }

    void send(std::string_view bytes) override {
      if (bytes.starts_with(get_prefix)) {
        gets += bytes.size() / get_bytes;
      } else {
        const duration before = cpu_time();
        peer.serve(state, bytes, replies);
        loop.model_time_ += cpu_time() - before;
      }
      if (!linked()) loop.ready_.push_back(*this);
    }
    bool congested() const override { return false; }
    bool has_input() const override { return linked(); }
    std::size_t address_count() const override { return 1; }
    std::string_view dial_stage() const override { return "connecting"; }

    void answer() {
      if (!std::exchange(dialled, true)) return listener.on_link_ready(std::nullopt);
      const std::string all = std::exchange(replies, {});
      for (std::size_t at = 0; at < all.size(); at += read_bytes) {
        listener.on_link_bytes(std::string_view(all).substr(at, read_bytes));
      }
      const std::size_t size = std::exchange(gets, 0) * (loop.values_.size() / max_in_flight);
      if (size > 0) listener.on_link_bytes({loop.values_.data(), size});
    }

    bare_loop& loop;
    server& peer;
    core::link_listener& listener;
    std::size_t gets = 0;
    std::string replies;
    session state;
    bool dialled = false;
  };

  time_point now() override { return std::chrono::steady_clock::now() + skipped_; }
  std::unique_ptr<core::link> dial(const core::dial_request& request,
                                   core::link_listener& listener) override {
    return std::make_unique<line>(*this, *servers.resolve(request), listener);
  }
  void request_turn() override { turn_wanted_ = true; }
  void request_turn_at(time_point /*when*/) override {}  // Turns come often enough.

  detail::intrusive_list<line> ready_;
  std::string values_;
  duration skipped_{};
  duration model_time_{};
  bool turn_wanted_ = false;

public:
  world surroundings{1};
  cluster servers;
  core::engine_counters counters;
  core::engine engine{seeded_options(), *this, counters, 1};
};

struct get_call final : detail::call {  // NOLINT(*-virtual-class-destructor)
  explicit get_call(std::string_view key) : work(cmd::get(key)) {
    prepare(detail::access::request_of(work));
  }
  void on_reply(resp::view reply, const std::string& /*node*/) noexcept override {
    value = reply.text();
  }
  void on_error(error /*failure*/) noexcept override {}

  slotwise::command<std::optional<std::string>> work;
  std::string value;
};

std::vector<std::string> keys_on(const layout& truth, std::size_t shards, dice& luck) {
  std::vector<std::string> keys;
  while (keys.size() < slot_count) {
    std::string key = std::to_string(luck.next() | std::uint64_t{1} << 63U).substr(0, key_bytes);
    if (truth.owners[to_index(slot_of(key))] < shards) keys.push_back(std::move(key));
  }
  return keys;
}

}  // namespace

duration cost_of_refresh(cluster_shape shape, bool changing) {
  bare_loop loop(shape);
  std::vector<duration> samples;
  for (std::size_t round = 1; round <= 21; ++round) {
    std::vector<std::size_t> heirs;
    for (std::size_t shard = 0; changing && shard < shape.shards; shard += 2) {
      heirs.push_back(shard * shape.copies + round % shape.copies);
    }
    loop.servers.promote(heirs);
    loop.surroundings.run_for(loop.servers.gossip_time);
    loop.skip(1h);
    const duration before = loop.own_cpu_time();
    loop.run();
    samples.push_back(loop.own_cpu_time() - before);
    if (loop.counters.refreshes.get() != round + 1) throw std::logic_error("no refresh was made");
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

duration cost_of_call(cluster_shape shape, call_pattern pattern) {
  bare_loop loop(shape);
  const auto keys = keys_on(loop.servers.truth(), pattern.shards_used, loop.surroundings.luck);
  std::vector<std::optional<get_call>> calls(std::min(pattern.in_flight, max_in_flight));
  const auto make_calls = [&](std::size_t count) {
    for (std::size_t made = 0; made < count;) {
      detail::call_list batch;
      for (auto& call : calls) batch.push_back(call.emplace(keys[made++ % slot_count]));
      loop.engine.submit(batch);
      loop.run();
      if (calls.back()->value.empty()) throw std::logic_error("a call got no value");
    }
  };
  constexpr std::size_t measured = std::size_t{1} << 19U;
  make_calls(slot_count);  // Connects.
  const duration before = loop.own_cpu_time();
  make_calls(measured);
  return (loop.own_cpu_time() - before) / std::int64_t{measured};
}

}  // namespace slotwise::sim
