// The relay of published messages, between two hubs in one process.
#include <sys/socket.h>

#include <gtest/gtest.h>

#include <array>
#include <cerrno>

#include <slotwise/local/wait.hpp>

#include "server/cluster/membership.hpp"
#include "server/disk/unique_fd.hpp"
#include "server/messages/hub.hpp"
#include "server/messages/recipient.hpp"
#include "server/replication/host.hpp"

namespace slotwise::test {
namespace {

/// Takes a few bytes at a time, so that messages are cut everywhere.
class narrow_channel final : public replication::channel {
public:
  explicit narrow_channel(int socket) : socket_(socket, "socketpair") {}

  int descriptor() const noexcept override { return socket_.get(); }
  bool has_input() const noexcept override { return false; }
  transfer receive(std::span<char> room) override {
    return moved(::recv(descriptor(), room.data(), 3, 0));
  }
  transfer send(std::string_view bytes) override {
    return moved(::send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
  }

private:
  static transfer moved(ssize_t bytes) {
    if (bytes > 0) return {.bytes = static_cast<std::size_t>(bytes)};
    return {.ended = bytes == 0 || errno != EAGAIN};
  }

  disk::unique_fd socket_;
};

class two_hubs : public ::testing::Test {
protected:
  void start(std::chrono::milliseconds idle_time) {
    cluster.publish(server::parse_description(
        R"({"epoch": 1, "shards": [{"slots": [[0, 16383]], "nodes": [{"id": ")" +
        std::string(40, 'a') +
        R"(", "address": "127.0.0.1:1"}, {"role": "replica", "address": "127.0.0.1:2"}]}]})"));
    receiver.other_nodes.start({.warn = [this](std::string_view) { ++warnings; }});
    sender.other_nodes.start(
        {.dial = [this](const node_info&, const auto& then) { then(connect(), ""); },
         .warn = [](std::string_view) {},
         .idle_time = idle_time});
  }

  std::unique_ptr<replication::channel> connect() {
    std::array<int, 2> ends{};
    ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data());
    ++dials;
    receiver.other_nodes.adopt({"a"}, std::make_unique<narrow_channel>(ends[0]));
    return std::make_unique<narrow_channel>(ends[1]);
  }

  std::atomic<int> dials{0};
  std::atomic<int> warnings{0};
  server::membership cluster{{{.id = {std::string(40, 'a')}}}, "", true};
  messages::hub receiver{cluster, 0};
  messages::hub sender{cluster, 0};
};

TEST_F(two_hubs, make_a_link_for_the_first_message_and_add_two_bytes_to_a_small_one) {
  start(std::chrono::hours(1));
  messages::recipient client(receiver, [] {});
  client.subscribe({messages::topic_kind::channel, "news"});
  EXPECT_EQ(dials, 0);
  const std::string long_text(200, 'x');
  sender.publish({"news", "one"});
  sender.publish({"news", "sharded", true});
  sender.publish({"news", long_text});
  ASSERT_TRUE(local::eventually([&] { return receiver.counted.deliveries == 2; }));

  std::string pushed;
  client.deliver(pushed, true, 1024);
  const std::string head = ">3\r\n$7\r\nmessage\r\n$4\r\nnews\r\n";
  EXPECT_EQ(pushed, head + "$3\r\none\r\n" + head + "$200\r\n" + long_text + "\r\n");
  EXPECT_EQ(receiver.counted.received_bytes, (2 + 4 + 3) + (2 + 4 + 7) + (3 + 4 + 200U));
  EXPECT_EQ(dials, 1);
}

TEST_F(two_hubs, close_an_idle_link_and_make_another_when_it_is_needed) {
  start(std::chrono::milliseconds(20));
  for (const int round : {1, 2}) {
    sender.publish({"", ""});
    ASSERT_TRUE(local::eventually([&] {
      return receiver.counted.received_bytes == 2U * static_cast<unsigned>(round) &&
             sender.counted.outbound_links == 0 && receiver.counted.inbound_links == 0;
    }));
    EXPECT_EQ(dials, round);
  }
}

TEST_F(two_hubs, close_a_link_that_announces_a_message_beyond_the_limit) {
  start(std::chrono::hours(1));
  const auto link = connect();
  link->send("\x02\xff\xff\xff\xff\x7f");
  EXPECT_TRUE(local::eventually([&] { return warnings == 1; }));
  EXPECT_TRUE(local::eventually([&] { return receiver.counted.inbound_links == 0; }));
}

}  // namespace
}  // namespace slotwise::test
