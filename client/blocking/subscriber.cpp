// The blocking subscriber: a queue that the client's first lane fills.
#include <slotwise/subscriber.hpp>

#include <utility>

#include "blocking/awaited_milestone.hpp"
#include "blocking/lane.hpp"

namespace slotwise {

class subscriber::implementation {
public:
  implementation(const std::shared_ptr<blocking::lane>& first, const subscriber_options& limits)
      : lane_(first), queue_(std::make_shared<core::message_queue>(limits)) {
    attend();
  }

  result<void> change(bool joins, std::vector<topic> topics) {
    if (auto refused = refusal()) return *refused;
    const auto lane = lane_.lock();
    if (!lane) return detail::client_closed();
    blocking::awaited_milestone done;
    lane->with_engine([&](core::engine& engine) {
      joins ? engine.topics().subscribe(queue_, std::move(topics), done, true)
            : engine.topics().unsubscribe(queue_, std::move(topics), done);
    });
    return done.wait();
  }

  result<message> receive(std::chrono::nanoseconds limit) {
    if (auto refused = refusal()) return *refused;
    const auto now = std::chrono::steady_clock::now();
    if (auto next = queue_->pop(limit < core::never - now ? now + limit : core::never)) {
      return std::move(*next);
    }
    return error(errc::timeout, "no message came within " + format_duration(limit));
  }

  std::optional<message> try_receive() { return inherited() ? std::nullopt : queue_->try_pop(); }

  void close() {
    if (inherited()) return;
    queue_->end(error(errc::closed, "the subscriber is closed"));
    attend();
  }

  bool inherited() const noexcept { return process_.inherited(); }

private:
  void attend() {
    if (const auto lane = lane_.lock(); lane && !inherited()) {
      lane->with_engine([whose = queue_](core::engine& engine) { engine.topics().attend(whose); });
    }
  }

  std::optional<error> refusal() const {
    if (inherited()) return net::fork_mark::explanation();
    if (blocking::lane::led_by_this_thread(owner_) == nullptr) return std::nullopt;
    return error(errc::invalid_command, "a hook must not wait for the client that runs it");
  }

  std::weak_ptr<blocking::lane> lane_;
  const void* owner_ = lane_.lock()->owner();
  const net::fork_mark process_ = lane_.lock()->driver().process();
  std::shared_ptr<core::message_queue> queue_;
};

subscriber::subscriber(client& db, const subscriber_options& limits)
    : state_(std::make_shared<implementation>(db.first_lane(), limits)) {}

subscriber::subscriber(subscriber&&) noexcept = default;

subscriber& subscriber::operator=(subscriber&& other) noexcept {
  subscriber replaced(std::move(other));
  state_.swap(replaced.state_);
  return *this;
}

subscriber::~subscriber() {
  if (!state_) return;
  state_->inherited() ? net::leave_to_parent(std::move(state_)) : state_->close();
}

result<void> subscriber::subscribe(topic one) { return subscribe(std::vector{std::move(one)}); }

// The copies keep the state alive if another thread destroys the subscriber while we wait.
result<void> subscriber::subscribe(std::vector<topic> several) {
  return std::shared_ptr(state_)->change(true, std::move(several));
}

result<void> subscriber::unsubscribe(topic one) { return unsubscribe(std::vector{std::move(one)}); }

result<void> subscriber::unsubscribe(std::vector<topic> several) {
  return std::shared_ptr(state_)->change(false, std::move(several));
}

result<message> subscriber::receive() { return receive(wait_forever); }

result<message> subscriber::receive(time_limit limit) {
  return std::shared_ptr(state_)->receive(limit);
}

std::optional<message> subscriber::try_receive() { return state_->try_receive(); }

void subscriber::close() { std::shared_ptr(state_)->close(); }

}  // namespace slotwise
