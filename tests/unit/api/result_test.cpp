// Results, errors, and the decoding of replies into them.
#include <gtest/gtest.h>

#include <cmath>
#include <deque>
#include <limits>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include <slotwise/cmd/keys.hpp>
#include <slotwise/decode.hpp>

#include "fuzz/resp_text.hpp"

namespace slotwise {
namespace {

/// A user's type, whose decoder throws on all but an integer.
struct celsius {
  std::int64_t degrees = 0;
};

}  // namespace

template <>
struct decoder<celsius> {
  static bool decode(resp::view from, celsius& to) {
    if (from.is_null()) throw 0;  // NOLINT(misc-throw-by-value-catch-by-reference)
    if (from.is_string()) throw std::runtime_error("not\na temperature");
    return decoder<std::int64_t>::decode(from, to.degrees);
  }
};

namespace {

using namespace std::chrono_literals;
using maybe_text = std::optional<std::string>;

error late() { return {errc::timeout, "no reply in 1 s", "db:7000", delivery::unknown}; }

template <class T>
result<T> decoded(const std::string& bytes) {
  result<T> value;
  detail::decode_into(value, test::message(bytes).view(), "db:7000");
  return value;
}

TEST(error, names_its_node_before_its_cause) {
  EXPECT_EQ(late().message(), "db:7000: no reply in 1 s");
  EXPECT_EQ(late().cause(), "no reply in 1 s");
  EXPECT_EQ(late().node(), "db:7000");
  EXPECT_EQ(late().delivery(), delivery::unknown);

  const error local(errc::closed, "closed");
  EXPECT_EQ(local.message(), "closed");
  EXPECT_EQ(local.cause(), "closed");
  EXPECT_EQ(local.delivery(), delivery::not_sent);
}

TEST(error, has_a_code_that_compares_with_ours_and_the_standard_conditions) {
  EXPECT_TRUE(late().code() == errc::timeout);
  EXPECT_TRUE(late().code() == std::errc::timed_out);
  EXPECT_TRUE(make_error_code(errc::cancelled) == std::errc::operation_canceled);
  EXPECT_FALSE(make_error_code(errc::overloaded) == std::errc::timed_out);
  EXPECT_EQ(late().code().message(), "timeout");
}

TEST(result, throws_the_error_from_every_way_to_a_missing_value) {
  result<std::string> failed = late();
  EXPECT_FALSE(failed);
  EXPECT_THROW(failed.value(), bad_result_access);
  EXPECT_THROW(*failed, bad_result_access);
  EXPECT_THROW(failed->clear(), bad_result_access);
  EXPECT_EQ(failed.value_or("default"), "default");
  try {
    result<void>(late()).value();
    FAIL() << "nothing was thrown";
  } catch (const bad_result_access& thrown) {
    EXPECT_STREQ(thrown.what(), "db:7000: no reply in 1 s");
    EXPECT_EQ(thrown.error().kind(), errc::timeout);
  }
}

TEST(result, is_true_when_it_holds_a_value_that_is_false) {
  EXPECT_TRUE(result<bool>(false));
  EXPECT_TRUE(result<maybe_text>(std::nullopt));
  EXPECT_TRUE(result<void>());
  EXPECT_THROW(result<bool>(false).error(), std::bad_variant_access);
}

TEST(result, of_a_temporary_hands_over_its_value) {
  static_assert(std::is_same_v<decltype(*result<std::string>()), std::string>);
  EXPECT_EQ(**result<std::unique_ptr<int>>(std::make_unique<int>(7)), 7);
}

TEST(decode, reads_numbers_the_same_in_both_protocols) {
  EXPECT_EQ(*decoded<std::int64_t>(":-5\r\n"), -5);
  EXPECT_EQ(*decoded<std::int64_t>("$2\r\n42\r\n"), 42);
  EXPECT_EQ(*decoded<double>(",2.5\r\n"), 2.5);
  EXPECT_EQ(*decoded<double>("$3\r\n2.5\r\n"), 2.5);
  EXPECT_EQ(*decoded<double>(":3\r\n"), 3);
  EXPECT_EQ(*decoded<double>(",-inf\r\n"), -std::numeric_limits<double>::infinity());
  EXPECT_TRUE(std::isnan(*decoded<double>(",nan\r\n")));
  EXPECT_EQ(*decoded<std::string>(",2.5\r\n"), "2.5");
}

TEST(decode, reads_every_way_to_say_yes_or_no) {
  for (const char* yes : {"+OK\r\n", ":1\r\n", ":2\r\n", "#t\r\n"})
    EXPECT_TRUE(*decoded<bool>(yes));
  for (const char* no : {"$-1\r\n", "_\r\n", ":0\r\n", "#f\r\n"}) EXPECT_FALSE(*decoded<bool>(no));
}

TEST(decode, tells_a_missing_value_from_an_empty_one) {
  const std::vector<maybe_text> expected = {"", std::nullopt, "x"};
  EXPECT_EQ(*decoded<std::vector<maybe_text>>("*3\r\n$0\r\n\r\n$-1\r\n$1\r\nx\r\n"), expected);
}

TEST(decode, reads_a_map_in_both_protocols) {
  using counts = std::map<std::string, std::int64_t>;
  for (const std::string header : {"%2\r\n", "*4\r\n"}) {
    EXPECT_EQ(*decoded<counts>(header + "+a\r\n:1\r\n+b\r\n$1\r\n2\r\n"),
              (counts{{"a", 1}, {"b", 2}}));
  }
  EXPECT_FALSE(decoded<counts>("*1\r\n+a\r\n"));
}

TEST(decode, reads_pairs_whether_flat_or_nested) {
  using scores = std::vector<std::pair<std::string, double>>;
  for (const char* wire : {"*4\r\n+b\r\n+1.5\r\n+a\r\n+2\r\n", "%2\r\n+b\r\n,1.5\r\n+a\r\n:2\r\n",
                           "*2\r\n*2\r\n+b\r\n,1.5\r\n*2\r\n+a\r\n,2\r\n"}) {
    EXPECT_EQ(*decoded<scores>(wire), (scores{{"b", 1.5}, {"a", 2}}));
    EXPECT_EQ((decoded<std::unordered_map<std::string, float>>(wire)->at("b")), 1.5F);
  }
  EXPECT_FALSE(decoded<scores>("*3\r\n+a\r\n:1\r\n+b\r\n"));
  EXPECT_FALSE(decoded<scores>("*1\r\n*1\r\n+a\r\n"));
}

TEST(decode, fills_any_container_and_leaves_it_empty_for_null) {
  const std::string wire = "~3\r\n:2\r\n:1\r\n:2\r\n";
  EXPECT_EQ(*decoded<std::deque<int>>(wire), (std::deque{2, 1, 2}));
  EXPECT_EQ(*decoded<std::set<int>>(wire), (std::set{1, 2}));
  EXPECT_EQ(*decoded<std::unordered_set<int>>(wire), (std::unordered_set{1, 2}));
  EXPECT_TRUE(decoded<std::set<int>>("*-1\r\n")->empty());
  EXPECT_EQ(*decoded<std::optional<std::set<int>>>("_\r\n"), std::nullopt);
  EXPECT_EQ(*decoded<std::vector<std::byte>>("$1\r\n\xff\r\n"), std::vector{std::byte{255}});
  EXPECT_FALSE(decoded<std::vector<char>>("_\r\n"));
}

TEST(decode, reads_a_tuple_only_from_an_array_of_its_length) {
  using row = std::tuple<std::string, std::optional<int>, std::chrono::seconds>;
  EXPECT_EQ(*decoded<row>("*3\r\n+a\r\n_\r\n:7\r\n"), row("a", std::nullopt, 7s));
  EXPECT_EQ((*decoded<std::array<int, 2>>("*2\r\n:1\r\n:2\r\n")), (std::array{1, 2}));
  EXPECT_FALSE(decoded<row>("*2\r\n+a\r\n_\r\n"));
  EXPECT_FALSE(decoded<row>("*4\r\n+a\r\n_\r\n:7\r\n:8\r\n"));
}

TEST(decode, refuses_an_integer_that_the_type_cannot_hold) {
  EXPECT_EQ(*decoded<std::int8_t>(":-128\r\n"), -128);
  EXPECT_EQ(*decoded<long long>("+-5\r\n"), -5);
  EXPECT_EQ(*decoded<std::uint64_t>("+18446744073709551615\r\n"), UINT64_MAX);
  EXPECT_FALSE(decoded<std::int8_t>(":128\r\n"));
  EXPECT_FALSE(decoded<unsigned>(":-1\r\n"));
  EXPECT_FALSE(decoded<std::uint64_t>("+-1\r\n"));
}

TEST(decode, lets_only_an_optional_field_be_missing) {
  const test::message hash("%1\r\n+age\r\n+36\r\n");
  int age = 0;
  std::optional<int> height;
  EXPECT_TRUE(decode_field(hash.view(), "age", age) && decode_field(hash.view(), "height", height));
  EXPECT_EQ(age, 36);
  EXPECT_EQ(height, std::nullopt);
  EXPECT_FALSE(decode_field(hash.view(), "height", age));
}

TEST(decode, tells_a_missing_key_from_a_permanent_one) {
  EXPECT_EQ(*decoded<time_to_live>(":-2\r\n"), (time_to_live{false, {}}));
  EXPECT_EQ(*decoded<time_to_live>(":-1\r\n"), (time_to_live{true, {}}));
  EXPECT_EQ(*decoded<time_to_live>(":0\r\n"), (time_to_live{true, 0ms}));
}

TEST(decode, refuses_what_does_not_fit) {
  EXPECT_FALSE(decoded<std::string>("_\r\n"));
  EXPECT_FALSE(decoded<std::string>("-ERR x\r\n"));
  EXPECT_FALSE(decoded<std::int64_t>(",2.5\r\n"));
  EXPECT_FALSE(decoded<std::int64_t>("(9223372036854775808\r\n"));
  EXPECT_FALSE(decoded<double>("*0\r\n"));
  EXPECT_FALSE(decoded<bool>("$1\r\n1\r\n"));
  EXPECT_FALSE(decoded<std::vector<std::string>>("+OK\r\n"));
  EXPECT_FALSE(decoded<std::vector<std::string>>("*2\r\n+a\r\n*0\r\n"));
  EXPECT_FALSE(decoded<time_to_live>("+OK\r\n"));
}

TEST(decode, reports_a_misfit_as_executed_and_keeps_the_data_out_of_the_message) {
  const error misfit = decoded<std::int64_t>("$6\r\nsecret\r\n").error();
  EXPECT_EQ(misfit.kind(), errc::unexpected_reply);
  EXPECT_EQ(misfit.delivery(), delivery::executed);
  EXPECT_EQ(misfit.message(),
            "db:7000: the reply is a string, and does not fit the type that was asked for");
}

TEST(decode, turns_what_a_users_decoder_throws_into_an_error) {
  EXPECT_EQ(decoded<celsius>(":21\r\n")->degrees, 21);
  EXPECT_TRUE(decoded<celsius>("+hot\r\n").error().message().ends_with(R"(not\x0aa temperature)"));
  EXPECT_EQ(decoded<celsius>("_\r\n").error().kind(), errc::unexpected_reply);
}

TEST(reply, outlives_its_message_with_nested_errors_kept) {
  const reply map = *decoded<reply>("%2\r\n+n\r\n:3\r\n+list\r\n*2\r\n_\r\n-ERR inner\r\n");
  EXPECT_EQ(map.kind(), reply::type::map);
  EXPECT_EQ(map.find("absent"), nullptr);
  EXPECT_EQ(map.find("n")->integer(), 3);
  const std::vector<reply>& list = map.find("list")->elements();
  EXPECT_TRUE(list.at(0).is_null());
  EXPECT_EQ(list.at(1).kind(), reply::type::error);
  EXPECT_EQ(list.at(1).text(), "ERR inner");
}

TEST(error, gives_the_servers_code_only_if_it_looks_like_one) {
  const auto code_of = [](std::string_view said, delivery outcome) {
    return std::string(error(errc::server_error, said, "db:7000", outcome).server_code());
  };
  EXPECT_EQ(code_of("WRONGTYPE Operation against a key", delivery::rejected), "WRONGTYPE");
  EXPECT_EQ(code_of("NOSCRIPT", delivery::rejected), "NOSCRIPT");
  EXPECT_EQ(code_of("user:1 is missing", delivery::rejected), "");
  EXPECT_EQ(code_of("TLS is off", delivery::not_sent), "");
}

TEST(result, of_a_temporary_hands_over_its_error) {
  static_assert(std::is_same_v<decltype(result<int>().error()), error>);
  static_assert(std::is_same_v<decltype(result<void>().error()), error>);
  static_assert(std::is_same_v<decltype(std::declval<result<int>&>().error()), const error&>);
  const error& kept = result<int>(late()).error();
  EXPECT_EQ(kept.node(), "db:7000");
}

TEST(error, is_unchanged_by_being_moved_from) {
  error first = late();
  error second = std::move(first);
  EXPECT_EQ(first.message(), late().message());  // NOLINT(bugprone-use-after-move)
  first = std::move(second);
  EXPECT_EQ(second.kind(), errc::timeout);  // NOLINT(bugprone-use-after-move)
}

TEST(decode, gives_no_time_for_a_key_that_never_expires) {
  static_assert(!std::is_convertible_v<decltype(expiry_time::when), system_time>);
  EXPECT_EQ(*decoded<expiry_time>(":-2\r\n"), (expiry_time{false, std::nullopt}));
  EXPECT_EQ(*decoded<expiry_time>(":-1\r\n"), (expiry_time{true, std::nullopt}));
  EXPECT_EQ(decoded<expiry_time>(":7\r\n")->when, expiry_time::time_point(7ms));
}

}  // namespace
}  // namespace slotwise
