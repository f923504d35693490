// Turns the client's loop until each call has ended.
#include "server/etcd/blocking_client.hpp"

#include <optional>
#include <utility>

namespace slotwise::etcd {
namespace {

template <class T>
bool may_pass(const result<T>& ended, const contact& /*etcd*/) {
  return !ended && ended.error().cause == trouble::unavailable;
}

bool may_pass(const outcome& ended, const contact& etcd) {
  return ended.what == verdict::refused && etcd.cause == trouble::unavailable;
}

}  // namespace

blocking_client::blocking_client(location where, credentials who,
                                 std::chrono::milliseconds patience)
    : client_(std::move(where), std::move(who)), patience_(patience) {}

template <class T, class Start>
T blocking_client::await(const Start& start) {
  const clock::time_point deadline = clock::now() + patience_;
  for (;;) {
    std::optional<T> ended;
    start([&](T given) { ended = std::move(given); });
    while (!ended) client_.turn(clock::time_point::max());
    const clock::time_point next = clock::now() + std::chrono::milliseconds(100);
    if (!may_pass(*ended, client_.state()) || next > deadline) return std::move(*ended);
    while (clock::now() < next) client_.turn(next);
  }
}

result<snapshot> blocking_client::read(const std::string& prefix) {
  return await<result<snapshot>>([&](auto done) { client_.read(prefix, done); });
}

outcome blocking_client::commit(const transaction& change) {
  return await<outcome>([&](auto done) { client_.commit(change, done); });
}

result<lease_term> blocking_client::grant(std::chrono::seconds length) {
  return await<result<lease_term>>([&](auto done) { client_.grant(length, done); });
}

result<lease_term> blocking_client::keep_alive(lease_id lease) {
  return await<result<lease_term>>([&](auto done) { client_.keep_alive(lease, done); });
}

result<> blocking_client::revoke(lease_id lease) {
  return await<result<>>([&](auto done) { client_.revoke(lease, done); });
}

bool blocking_client::wait_for_change(const std::string& prefix, revision after,
                                      std::chrono::milliseconds limit) {
  const clock::time_point deadline = clock::now() + limit;
  bool changed = false;
  const auto id = client_.watch(prefix, after,
                                {[&](const changes&) { changed = true; }, [&] { changed = true; }});
  while (!changed && clock::now() < deadline) client_.turn(deadline);
  client_.cancel(id);
  return changed;
}

}  // namespace slotwise::etcd
