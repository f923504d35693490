// Options that are set in code, their units, their zone rules and their reference page.
#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include <slotwise/options.hpp>
#include <slotwise/proto/quantity.hpp>

#include "api/option_table.hpp"
#include "api/zone_rules.hpp"

namespace slotwise {
namespace {

using namespace std::chrono_literals;

/// What validate() says after `change` to options that are otherwise sound.
std::string complaint_after(const std::function<void(options&)>& change) {
  options all;
  all.seeds = {{"kv", 6400}};
  change(all);
  const auto outcome = all.validate();
  return outcome ? "" : outcome.error().message();
}

/// The options of the table whose kind is `Kind`.
template <class Kind>
std::vector<std::string> options_of_kind() {
  std::vector<std::string> names;
  const options all;
  detail::for_each_option(all, [&](const char* name, const auto&, auto kind) {
    if (std::is_same_v<decltype(kind), Kind>) names.emplace_back(name);
  });
  return names;
}

bool is_out_of_range(const std::string& name, const std::string& value) {
  const auto outcome = options::parse("kv?" + name + '=' + value);
  return !outcome && outcome.error().message().starts_with(name + " must be from ");
}

bool in_zone(const std::string& match, const address& endpoint, std::string_view hostname = {}) {
  EXPECT_TRUE(detail::is_zone_pattern(match)) << match;
  return !detail::zone_by_rules({{match, "z"}}, endpoint, hostname).empty();
}

TEST(options, need_only_a_seed) {
  EXPECT_EQ(complaint_after([](options&) {}), "");
  EXPECT_EQ(options().validate().error().kind(), errc::invalid_options);
}

TEST(options, refuse_a_seed_that_is_no_host_without_quoting_it) {
  for (const address& seed : {address("", 1), address("kv", 0), address("kv:6400", 1),
                              address("[::1]", 1), address("valkey://:zebra@kv", 1)}) {
    const std::string said = complaint_after([&](options& all) { all.seeds.push_back(seed); });
    EXPECT_TRUE(said.starts_with("seeds must")) << seed.to_string();
    EXPECT_EQ(said.find("zebra"), std::string::npos);
  }
}

TEST(options, bound_every_duration_and_size_on_both_sides) {
  for (const std::string& name : options_of_kind<detail::time_range>()) {
    EXPECT_EQ(is_out_of_range(name, "0ms"), name != "gather_within") << name;
    EXPECT_TRUE(is_out_of_range(name, "25h")) << name;
  }
  for (const std::string& name : options_of_kind<detail::size_range>()) {
    EXPECT_EQ(is_out_of_range(name, "0"), name != "cache_bytes") << name;
    EXPECT_TRUE(is_out_of_range(name, "2TiB")) << name;
  }
  for (const auto time : {options::duration::min(), -1ns, options::duration::max()}) {
    EXPECT_EQ(complaint_after([&](options& all) { all.stall_after = time; }),
              "stall_after must be from 1 us to 24 h");
  }
}

TEST(options, refuse_a_duration_that_would_wrap_into_the_range) {
  constexpr std::chrono::seconds wraps_to_one_second((std::int64_t{1} << 55U) + 1);
  for (const auto time : {wraps_to_one_second, std::chrono::seconds::max()}) {
    EXPECT_EQ(complaint_after([&](options& all) { all.timeout = time; }),
              "timeout must be from 1 us to 24 h");
    EXPECT_EQ(complaint_after([&](options& all) { all.stall_after = time; }),
              "stall_after must be from 1 us to 24 h");
  }
}

TEST(credentials, that_last_for_ever_are_not_renewed_at_once) {
  credentials login;
  login.renew_after = std::chrono::hours::max();
  EXPECT_EQ(login.renew_after.value().count(), std::chrono::nanoseconds::max().count());
}

TEST(options, bound_every_number_and_allow_zero_only_where_it_has_a_meaning) {
  auto names = options_of_kind<detail::count_range>();
  for (const std::string& name : options_of_kind<detail::decimal_range>()) names.push_back(name);
  std::string may_be_zero;
  for (const std::string& name : names) {
    EXPECT_TRUE(is_out_of_range(name, "4000000000")) << name;
    if (options::parse("kv?" + name + "=0")) may_be_zero += name + ' ';
  }
  EXPECT_EQ(
      may_be_zero,
      "database max_dedicated_connections retry_reserve eager_nodes slow_factor retry_budget ");
}

TEST(options, refuse_settings_that_contradict_each_other) {
  const std::vector<std::pair<void (*)(options&), std::string_view>> cases = {
      {[](options& all) { all.tls.ca = "ca.pem"; }, "TLS is configured but off"},
      {[](options& all) { all.tls.verify = false; }, "TLS is configured but off"},
      {[](options& all) { all.tls = {.enabled = true, .key = "k"}; }, "tls_key needs"},
      {[](options& all) { all.tls = {.enabled = true, .server_name = "a:1"}; }, "tls_server_name"},
      {[](options& all) { all.reconnect_min_delay = 5s; }, "reconnect_min_delay is longer"},
      {[](options& all) { all.slow_factor = 0.5; }, "slow_factor must be above 1"},
      {[](options& all) { all.zone = "az-a\n"; }, "zone must not contain control"},
      {[](options& all) { all.zones = {{"a", "z"}, {"a b", "z"}}; }, "zones rule 2 must match"},
  };
  for (const auto& [change, start] : cases) {
    EXPECT_EQ(complaint_after(change).substr(0, start.size()), start);
  }
}

TEST(options, are_all_in_the_reference_with_their_defaults) {
  std::stringstream file;
  file << std::ifstream(SLOTWISE_DOCS "/options.md").rdbuf();
  const std::string page = file.str();
  const options defaults;
  detail::for_each_option(defaults, [&]<class Field>(const char* name, const Field& field, auto) {
    std::string row = "| `" + std::string(name) + "` | ";
    if constexpr (std::is_same_v<Field, options::duration>) row += format_duration(field) + " |";
    if constexpr (std::is_same_v<Field, std::size_t>) row += proto::format_size(field) + " |";
    if constexpr (std::is_same_v<Field, std::uint32_t>) row += std::to_string(field) + " |";
    if constexpr (std::is_same_v<Field, bool>) row += field ? "true |" : "false |";
    EXPECT_NE(page.find(row), std::string::npos) << "no row starts with " << row;
  });
}

TEST(duration, is_read_in_every_unit_without_rounding_errors) {
  const std::vector<std::pair<std::string_view, std::chrono::nanoseconds>> cases = {
      {"7us", 7us}, {"0.3ms", 300us}, {"1.001s", 1001ms}, {".5S", 500ms}, {"250 ms", 250ms},
      {"2m", 120s}, {"1.5min", 90s},  {"24h", 24h},       {"0s", 0s}};
  for (const auto& [text, time] : cases) EXPECT_EQ(parse_duration(text).value(), time) << text;
}

TEST(duration, is_refused_without_a_unit_or_beyond_what_fits) {
  for (const char* text :
       {"", "5", "s", "-1s", "1e3s", "1.2.3s", "1,5s", "1m30s", "5d", "infs", "9999999999h"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
}

TEST(duration, is_written_in_the_largest_unit_that_fits) {
  const std::vector<std::pair<std::chrono::nanoseconds, std::string_view>> cases = {
      {0ns, "0 us"}, {250ns, "0.25 us"},  {999us, "999 us"}, {1'234'567ns, "1.23 ms"},
      {1s, "1 s"},   {-1500ms, "-1.5 s"}, {90s, "1.5 min"},  {48h, "48 h"}};
  for (const auto& [time, text] : cases) EXPECT_EQ(format_duration(time), text);
}

TEST(zone_rules, match_a_host_by_its_endpoint_or_its_announced_name) {
  EXPECT_TRUE(in_zone("DB-1", {"db-1", 1}));
  EXPECT_TRUE(in_zone("db-1", {"10.0.0.1", 1}, "Db-1"));
  EXPECT_FALSE(in_zone("db-1", {"db-10", 1}));
  EXPECT_TRUE(in_zone("fd00:0::1", {"FD00::1", 1}));
  EXPECT_FALSE(in_zone("10.0.0.1", {"10.0.0.10", 1}));
}

TEST(zone_rules, match_a_port_only_if_they_name_one) {
  EXPECT_TRUE(in_zone("127.0.0.1:7000", {"127.0.0.1", 7000}));
  EXPECT_FALSE(in_zone("127.0.0.1:7000", {"127.0.0.1", 7001}));
  EXPECT_TRUE(in_zone("[::1]:7000", {"::1", 7000}));
  EXPECT_FALSE(in_zone("[::1]:7000", {"::1", 7001}));
}

TEST(zone_rules, match_a_suffix_only_at_a_dot) {
  EXPECT_TRUE(in_zone("*.east.example", {"a.b.EAST.example", 1}));
  EXPECT_TRUE(in_zone("*.east.example", {"10.0.0.1", 1}, "a.east.example"));
  EXPECT_FALSE(in_zone("*.east.example", {"a.northeast.example", 1}));
  EXPECT_FALSE(in_zone("*.east.example", {"east.example", 1}));
}

TEST(zone_rules, match_a_subnet_to_the_bit) {
  EXPECT_TRUE(in_zone("10.0.16.0/20", {"10.0.16.0", 1}));
  EXPECT_TRUE(in_zone("10.0.16.0/20", {"10.0.31.255", 1}));
  EXPECT_TRUE(in_zone("10.0.16.0/20", {"::ffff:10.0.17.1", 1}));
  EXPECT_FALSE(in_zone("10.0.16.0/20", {"10.0.32.0", 1}));
  EXPECT_FALSE(in_zone("10.0.16.0/20", {"10.0.15.255", 1}));
  EXPECT_TRUE(in_zone("0.0.0.0/0", {"192.0.2.1", 1}));
  EXPECT_FALSE(in_zone("0.0.0.0/0", {"fd00::1", 1}));
  EXPECT_FALSE(in_zone("0.0.0.0/0", {"db-1", 1}));
  EXPECT_TRUE(in_zone("fd00:8000::/17", {"fd00:ffff::1", 1}));
  EXPECT_FALSE(in_zone("fd00:8000::/17", {"fd00:7fff::1", 1}));
}

TEST(zone_rules, give_the_first_match) {
  const std::vector<zone_rule> rules = {{"10.0.1.0/24", "narrow"}, {"10.0.0.0/8", "wide"}};
  EXPECT_EQ(detail::zone_by_rules(rules, {"10.0.1.9", 1}, ""), "narrow");
  EXPECT_EQ(detail::zone_by_rules(rules, {"10.0.2.9", 1}, ""), "wide");
  EXPECT_EQ(detail::zone_by_rules(rules, {"11.0.0.1", 1}, ""), "");
}

TEST(zone_rules, that_could_never_match_are_malformed) {
  for (const char* match : {"", "*", "*.", "db-*", "10.0.1.*", "10.0.1.0/33", "10.0.1/24", "db/8",
                            "10.0.1.0/", "fd00::/129", "db:0", "db:x"}) {
    EXPECT_FALSE(detail::is_zone_pattern(match)) << match;
  }
}

}  // namespace
}  // namespace slotwise
