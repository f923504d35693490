// The load generator. A request costs one send, one receive and a share of an epoll_wait.
#include "servers/load.hpp"

#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <deque>
#include <random>

#include <slotwise/local/failure.hpp>
#include <slotwise/local/stream.hpp>
#include <slotwise/proto/text.hpp>
#include <slotwise/resp/writer.hpp>

#include "meters.hpp"
#include "servers/records.hpp"

namespace slotwise::bench {
namespace {

using local::failure;

constexpr std::chrono::milliseconds longest_silence = std::chrono::minutes(1);

volatile std::sig_atomic_t interrupted = 0;

/// A request and its right reply, into which a key's number and value are written.
class exchange {
public:
  explicit exchange(const traffic& shape)
      : what_(shape.what), value_bytes_(shape.value_bytes), other_(shape.other) {
    if (what_ == verb::other) return;
    const std::string key = std::string(key_prefix).append(key_digits, '0');
    const std::string value(value_bytes_, ' ');
    if (what_ == verb::get) {
      resp::append_command(request_, {"GET", key});
      resp::append_string(reply_, value);
    } else if (what_ == verb::set) {
      resp::append_command(request_, {"SET", key, value});
    } else {
      resp::append_command(request_, {"SET", key, value, "EX", "100000"});
    }
    if (what_ != verb::get) reply_ = "+OK\r\n";
    digits_at_ = request_.find(key) + key_prefix.size();
    value_at_ = (what_ == verb::get ? reply_ : request_).find(value);
  }

  std::string_view request(std::uint64_t key) {
    if (what_ == verb::other) return made_by(other_.request, key, request_);
    write_digits({&request_[digits_at_], key_digits}, key);
    if (what_ != verb::get) write_value({&request_[value_at_], value_bytes_}, key);
    // From 100,000 s up, so that the keys do not all expire in the same second.
    if (what_ == verb::set_with_ttl) write_digits({&request_[request_.size() - 7], 5}, key);
    return request_;
  }

  std::string_view reply(std::uint64_t key) {
    if (what_ == verb::other) return made_by(other_.reply, key, reply_);
    if (what_ == verb::get) write_value({&reply_[value_at_], value_bytes_}, key);
    return reply_;
  }

  /// Whether `bytes` are the `right` ones, as far as both go.
  bool agree(std::string_view bytes, std::string_view right) const noexcept {
    const std::size_t size = std::min(bytes.size(), right.size());
    if (what_ != verb::other) return bytes.substr(0, size) == right.substr(0, size);
    return std::ranges::equal(
        bytes.substr(0, size), right.substr(0, size),
        [](char got, char wanted) { return got == wanted || wanted == dialogue::any_byte; });
  }

private:
  static std::string_view made_by(const auto& append, std::uint64_t key, std::string& text) {
    text.clear();
    append(key, text);
    return text;
  }

  static constexpr std::string_view key_prefix = "key:";
  static constexpr std::size_t key_digits = key_bytes - key_prefix.size();

  verb what_;
  std::size_t value_bytes_;
  const dialogue& other_;
  std::string request_;
  std::string reply_;
  std::size_t digits_at_ = 0;
  std::size_t value_at_ = 0;
};

class flow;

struct line {
  struct awaited {
    std::uint64_t key;
    clock::time_point due;
  };

  flow& owner;
  local::stream stream;
  random_words keys;
  std::deque<awaited> in_flight;
  std::string partial_reply;
};

/// One `traffic` as it runs.
class flow {
public:
  flow(const address& server, const traffic& shape, int epoll) : shape_(shape), texts_(shape) {
    while (lines_.size() < shape.connections) {
      line& made = lines_.emplace_back(
          line{*this, local::stream(server, longest_silence), random_words(random_())});
      epoll_event wanted{.events = EPOLLIN, .data = {.ptr = &made}};
      if (::epoll_ctl(epoll, EPOLL_CTL_ADD, made.stream.socket(), &wanted) != 0) {
        throw failure("cannot watch a connection", errno);
      }
      idle_.push_back(&made);
    }
  }

  void start(clock::time_point now, clock::time_point end) {
    due_ = now;
    end_ = end;
  }

  /// Sends what is due, as far as there are idle connections.
  void offer(clock::time_point now) {
    for (; !idle_.empty() && has_more(now) && due_ <= now; idle_.pop_front()) {
      send_on(*idle_.front());
    }
  }

  void receive(line& from, std::span<char> buffer, clock::time_point now) {
    const auto size = ::recv(from.stream.socket(), buffer.data(), buffer.size(), 0);
    if (size <= 0) throw failure("the server closed a connection");
    std::string_view bytes(buffer.data(), size);
    if (!from.partial_reply.empty()) bytes = from.partial_reply.append(bytes);
    while (const std::size_t taken = take_reply(from, bytes)) bytes.remove_prefix(taken);
    from.partial_reply = std::string(bytes);
    if (!from.in_flight.empty()) return;
    idle_.push_back(&from);
    offer(now);
  }

  bool finished(clock::time_point now) const { return !has_more(now) && sent_ == result.answered; }

  traffic_result result;

private:
  // What fell due in time is sent however late, or a stall would hide its own victims.
  bool has_more(clock::time_point now) const {
    return sent_ < shape_.requests && (shape_.per_second ? due_ : now) < end_;
  }

  void send_on(line& to) {
    unsent_.clear();
    for (; to.in_flight.size() < shape_.depth && sent_ < shape_.requests; ++sent_) {
      const std::uint64_t key =
          shape_.first_key + (shape_.in_order ? sent_ : to.keys()) % shape_.keys;
      unsent_ += texts_.request(key);
      to.in_flight.push_back({key, due_});
    }
    if (to.stream.send(unsent_, longest_silence) != local::stream::outcome::done) {
      throw failure("the server stopped taking requests");
    }
    if (shape_.per_second) {
      due_ += from_seconds(std::exponential_distribution(*shape_.per_second)(random_));
    }
  }

  /// The size of the reply at the start of `bytes`, or 0 if it is not whole yet.
  std::size_t take_reply(line& from, std::string_view bytes) {
    if (bytes.empty()) return 0;
    if (from.in_flight.empty()) throw failure("the server sent " + proto::printable(bytes, 40));
    const line::awaited request = from.in_flight.front();
    std::string_view reply = texts_.reply(request.key);
    if (bytes.front() == '-') {
      const auto end = bytes.find("\r\n");
      if (end == std::string_view::npos) return 0;
      reply = bytes.substr(0, end + 2);
      if (result.errors++ == 0) result.first_error = proto::printable(bytes.substr(1, end - 1));
    } else if (!texts_.agree(bytes, reply)) {
      throw failure("key " + std::to_string(request.key) +
                    " got a wrong reply: " + proto::printable(bytes, 40));
    }
    if (bytes.size() < reply.size()) return 0;
    if (shape_.per_second) result.latency_us.push_back(in_microseconds(clock::now() - request.due));
    ++result.answered;
    from.in_flight.pop_front();
    return reply.size();
  }

  const traffic& shape_;
  exchange texts_;
  std::mt19937_64 random_{std::random_device()()};
  std::deque<line> lines_;
  std::deque<line*> idle_;
  std::string unsent_;
  std::uint64_t sent_ = 0;
  clock::time_point due_;
  clock::time_point end_;
};

}  // namespace

const load_result& load_result::without_errors() const {
  for (const traffic_result& each : by_traffic) {
    if (each.errors > 0) throw failure("the server answered: " + each.first_error);
  }
  return *this;
}

load_result run_load(const address& server, const std::vector<traffic>& mix,
                     std::chrono::duration<double> time) {
  const local::descriptor epoll(::epoll_create1(EPOLL_CLOEXEC));
  std::deque<flow> flows;
  for (const traffic& shape : mix) flows.emplace_back(server, shape, epoll.get());
  // Waking from sleep would add the same tens of microseconds to every latency, and blur ratios.
  const bool spins = std::ranges::any_of(mix, [](auto& each) { return !!each.per_second; });

  const double cpu_before = cpu_seconds_of(::getpid());
  const auto began = clock::now();
  for (flow& each : flows) {
    each.start(began, began + from_seconds(time.count()));
  }
  std::vector<char> buffer(std::size_t{128} << 10U);
  std::array<epoll_event, 128> events{};
  auto now = began;
  for (auto heard = now; !std::ranges::all_of(flows, [&](auto& f) { return f.finished(now); });) {
    if (interrupted != 0) throw failure("interrupted");
    if (now - heard > longest_silence) throw failure("the server stopped answering");
    for (flow& each : flows) each.offer(now);
    const int ready = ::epoll_wait(epoll.get(), events.data(), events.size(), spins ? 0 : 100);
    now = clock::now();
    for (int i = 0; i < ready; ++i) {
      line& from = *static_cast<line*>(events[i].data.ptr);
      from.owner.receive(from, buffer, heard = now);
    }
  }

  load_result result{.seconds = in_seconds(clock::now() - began),
                     .cpu_seconds = cpu_seconds_of(::getpid()) - cpu_before};
  for (flow& each : flows) result.by_traffic.push_back(std::move(each.result));
  return result;
}

void sweep_keys(const address& server, traffic shape) {
  shape.in_order = true;
  shape.requests = shape.keys;
  shape.connections = 4;
  shape.depth = 128;
  run_load(server, {shape}).without_errors();
}

void stop_loads_on_interrupt() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = 1; });
}

}  // namespace slotwise::bench
