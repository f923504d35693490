// What is heard on a connection: cutting the stream into replies, and the handshake.
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <cstdlib>
#include <iostream>

#include "core/handshake.hpp"
#include "core/reply_stream.hpp"

namespace slotwise::core {
namespace {

std::string read_all(reply_stream& stream, std::string_view bytes) {
  std::string texts;
  stream.feed(bytes);
  while (stream.next()) texts.append(stream.reply().text()).push_back('|');
  return texts;
}

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

TEST(reply_stream, gives_the_same_replies_wherever_the_bytes_are_split) {
  constexpr std::string_view bytes = "+OK\r\n$5\r\nhe\r\no\r\n*1\r\n:1\r\n-ERR no\r\n";
  for (std::size_t first = 0; first <= bytes.size(); ++first) {
    for (std::size_t second = first; second <= bytes.size(); ++second) {
      reply_stream stream(100);
      std::string texts = read_all(stream, bytes.substr(0, first));
      stream.shrink();
      texts += read_all(stream, bytes.substr(first, second - first));
      texts += read_all(stream, bytes.substr(second));
      ASSERT_EQ(texts, "OK|he\r\no||ERR no|") << first << ' ' << second;
    }
  }
}

[[noreturn]] void read_endlessly_in_little_memory(std::string_view start, std::string_view piece) {
  constexpr rlim_t little_bytes = rlim_t{128} << 20U;
  const rlimit limit{little_bytes, little_bytes};
  if (::setrlimit(RLIMIT_AS, &limit) != 0) std::abort();
  std::string bytes;
  while (bytes.size() < 65'536) bytes += piece;
  reply_stream stream(std::size_t{1} << 30U);
  read_all(stream, start);
  while (stream.problem().empty()) read_all(stream, bytes);
  std::cerr << stream.problem();
  std::_Exit(0);
}

TEST(reply_stream, gives_up_on_a_reply_that_memory_cannot_hold) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer ends a program that runs out of memory";
#endif
  const auto cleanly = testing::ExitedWithCode(0);
  EXPECT_EXIT(read_endlessly_in_little_memory("$500000000\r\n", "v"), cleanly, "not enough memory");
  EXPECT_EXIT(read_endlessly_in_little_memory("*500000000\r\n", "_\r\n"), cleanly,
              "not enough memory");
}

TEST(reply_stream, copies_no_reply_but_the_one_that_was_cut) {
  const std::string value(10'000, 'v');
  const std::string one = "$10000\r\n" + value + "\r\n";
  const std::string two = one + one;
  for (std::size_t cut = 1; cut < one.size(); cut += 7) {
    reply_stream stream(one.size());
    ASSERT_EQ(read_all(stream, std::string_view(two).substr(0, cut)), "");
    stream.feed(std::string_view(two).substr(cut));
    ASSERT_TRUE(stream.next() && stream.reply().text() == value) << cut;
    ASSERT_TRUE(stream.next() && stream.reply().text() == value) << cut;
    ASSERT_TRUE(stream.reply().text().data() == &two[two.rfind('$') + 8]) << cut;
    ASSERT_FALSE(stream.next());
  }
}

TEST(reply_stream, tells_a_reply_that_came_in_pieces) {
  reply_stream stream(100);
  read_all(stream, "+O");
  stream.feed("K\r\n+OK\r\n");
  EXPECT_TRUE(stream.next() && !stream.arrived_whole());
  EXPECT_TRUE(stream.next() && stream.arrived_whole());
}

TEST(reply_stream, limits_each_reply_whole_or_not_but_not_their_sum) {
  for (const char* tail : {"+123456789\r\n", "$999\r\n123456"}) {
    reply_stream stream(10);
    EXPECT_EQ(read_all(stream, std::string("+abcdefg\r\n+hi\r\n") + tail), "abcdefg|hi|");
    EXPECT_TRUE(mentions(stream.problem(), "max_reply_bytes (10)")) << stream.problem();
  }
}

TEST(reply_stream, names_the_likely_cause_of_what_is_no_reply) {
  for (const auto& [bytes, cause] : {std::pair("\x15\x03\x03", "expects TLS"),
                                     {"HTTP/1.1 400\r\n", "speaks HTTP"},
                                     {"SSH-2.0\r\n", "check the port"},
                                     {":x\r\n", "not valid RESP"}}) {
    reply_stream stream(100);
    read_all(stream, bytes);
    EXPECT_TRUE(mentions(stream.problem(), cause)) << stream.problem();
  }
}

// The commands that it wants sent, as plain words.
std::string said_by(handshake& talk) {
  const std::string output = talk.take_output();
  std::string words;
  reply_stream commands(1000);
  commands.feed(output);
  while (commands.next()) {
    for (const resp::view word : commands.reply()) words.append(word.text()).push_back(' ');
    words.back() = ';';
  }
  return words;
}

void answer(handshake& talk, std::string_view bytes) {
  reply_stream replies(1000);
  replies.feed(bytes);
  while (replies.next()) talk.on_reply(replies.reply());
}

constexpr std::string_view hello = "%2\r\n+mode\r\n+cluster\r\n+availability_zone\r\n+az-b\r\n";

TEST(handshake, restores_everything_in_two_round_trips) {
  options settings;
  settings.name = "app";
  settings.database = 2;
  handshake talk(settings, credentials("", "pw"), {"id1"}, false);
  EXPECT_EQ(said_by(talk), "HELLO 3 AUTH default pw;");
  answer(talk, hello);
  EXPECT_EQ(said_by(talk), "CLIENT SETNAME app;SELECT 2;CLUSTER MYID;");
  EXPECT_FALSE(talk.done());
  answer(talk, "-NOPERM no\r\n+OK\r\n+id1\r\n");
  EXPECT_TRUE(talk.done() && !talk.failed());
  EXPECT_EQ(talk.learned().mode, server_mode::cluster);
  EXPECT_EQ(talk.learned().zone, "az-b");
}

TEST(handshake, falls_back_on_auth_when_there_is_no_hello) {
  const options settings;
  handshake talk(settings, credentials("ada", "pw"), {}, false);
  said_by(talk);
  answer(talk, "-ERR unknown command 'HELLO'\r\n");
  EXPECT_EQ(said_by(talk), "AUTH ada pw;");
  answer(talk, "+OK\r\n");
  EXPECT_TRUE(talk.done() && !talk.failed());
}

TEST(handshake, asks_valkey_8_0_for_its_zone_only_if_that_is_unknown) {
  const options settings;
  for (const bool known : {false, true}) {
    handshake talk(settings, {}, {}, known);
    said_by(talk);
    answer(talk, "%2\r\n+server\r\n+valkey\r\n+version\r\n+8.0.2\r\n");
    EXPECT_EQ(said_by(talk), known ? "" : "INFO server;");
    if (known) continue;
    answer(talk, "$24\r\navailability_zone:az-c\r\n\r\n");
    EXPECT_EQ(talk.learned().zone, "az-c");
  }
}

TEST(handshake, sees_that_another_node_has_the_address) {
  const options settings;
  handshake talk(settings, {}, {"id1"}, true);
  answer(talk, std::string(hello) + "+id2\r\n");
  EXPECT_TRUE(talk.failed().value().impostor);
}

TEST(handshake, reports_bad_credentials_without_repeating_them) {
  const options settings;
  for (const char* refusal : {"-WRONGPASS no such pair\r\n", "-WRONGPASS hunter2 is wrong\r\n",
                              "-ERR unknown\r\n-ERR unknown command with args 'hunt'\r\n"}) {
    handshake talk(settings, credentials("", "hunter2"), {}, true);
    answer(talk, refusal);
    EXPECT_EQ(talk.failed().value().code, errc::auth_failed);
    EXPECT_FALSE(mentions(talk.failed().value().cause, "hunt")) << refusal;
  }
}

}  // namespace
}  // namespace slotwise::core
