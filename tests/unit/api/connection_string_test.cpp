// Connection strings, as people write and miswrite them.
#include <gtest/gtest.h>

#include <slotwise/options.hpp>

namespace slotwise {
namespace {

using namespace std::chrono_literals;
using table = std::vector<std::pair<std::string, std::string>>;

options parsed(std::string_view url) { return options::parse(url).value(); }

std::string complaint(std::string_view url) {
  const auto outcome = options::parse(url);
  return outcome ? "(accepted)" : outcome.error().message();
}

void expect_complaints(const table& cases) {
  for (const auto& [url, part] : cases) {
    EXPECT_NE(complaint(url).find(part), std::string::npos) << url << " gave: " << complaint(url);
  }
}

TEST(connection_string, lists_seeds_in_any_of_the_usual_ways) {
  const table cases = {
      {"valkey://10.1.2.3:6400", "10.1.2.3:6400"},
      {"redis://kv", "kv:6379"},
      {"kv:6400", "kv:6400"},
      {"kv", "kv:6379"},
      {"VALKEY://KV.Example.:6400/", "kv.example.:6400"},
      {"redis://stack_kv_1", "stack_kv_1:6379"},
      {"\t valkey://kv:6400\r\n", "kv:6400"},
      {"valkey://[fd00::5]:6400,[fd00::6]", "[fd00::5]:6400 [fd00::6]:6379"},
      {"[fe80::1%25eth0]:1,[fe80::2%eth0]:1", "[fe80::1%eth0]:1 [fe80::2%eth0]:1"},
      {"valkey://n1:1,n2,n3:65535", "n1:1 n2:6379 n3:65535"},
      {"n1:1 , n2:2,", "n1:1 n2:2"},
      {"redis://n1:1/0, valkey://n2:2/0", "n1:1 n2:2"},
      {"valkey://n1:1?addr=n2:2&addr=n3&seeds=n4:4,[::1]:5", "n1:1 n2:2 n3:6379 n4:4 [::1]:5"},
      {"valkey://n1:1,N1:1,n1:2?addr=n1:1", "n1:1 n1:2"},
      {"valkey://kv/?", "kv:6379"},
  };
  for (const auto& [url, expected] : cases) {
    ASSERT_EQ(complaint(url), "(accepted)") << url;
    std::string seeds;
    for (const address& seed : parsed(url).seeds) seeds += ' ' + seed.to_string();
    EXPECT_EQ(seeds.substr(1), expected) << url;
  }
}

TEST(connection_string, lists_ketama_servers_as_twemproxy_does) {
  const auto all = parsed(
      ":pw@N1:1:3 alpha, N2:2,n3:11211:7,[::1]:4:2%20b%2Cc,N1:1:1 again/5"
      "?ketama_hash=MD5&sharding=ketama&ketama_hash_tag={}");
  std::string servers;
  for (const ketama_server& each : all.ketama.servers) {
    servers +=
        each.endpoint.to_string() + '*' + std::to_string(each.weight) + '=' + each.name + ' ';
  }
  EXPECT_EQ(servers, "n1:1*3=alpha n2:2*1=N2:2 n3:11211*7=n3 [::1]:4*2=b,c n1:1*1=again ");
  EXPECT_EQ(all.ketama.hash, key_hash::md5);
  EXPECT_EQ(all.ketama.hash_tag, "{}");
  EXPECT_EQ(all.database, 5U);
}

TEST(connection_string, refuses_ketama_servers_that_twemproxy_would) {
  expect_complaints({
      {"a:1:0?sharding=ketama", "server 1 needs a weight"},
      {"a:1,b:1:x?sharding=ketama", "address 2: the weight is not a number"},
      {"a:1:4000000000,b:1:4000000000?sharding=ketama", "weights must add up"},
      {"a:1,a:1?sharding=ketama", "server 2 repeats"},
      {"a:1 x,b:1 x?sharding=ketama", "server 2 repeats"},
      {"a:1:1 two words?sharding=ketama", "one word"},
      {"a:1?sharding=ketama&addr=b:1", "list every server before"},
      {"a:1?sharding=ketama&ketama_hash_tag={", "two characters"},
      {"a:1?sharding=ketama&ketama_hash=murmur", "use fnv1a_64 or md5"},
      {"a:1?sharding=modula", "use cluster or ketama"},
      {"a:1?ketama_hash=md5", "add sharding=ketama"},
  });
}

TEST(connection_string, gives_credentials_byte_for_byte) {
  const table cases = {
      {"valkey://svc:Sesame@kv", "svc|Sesame"},
      {"valkey://:sesame@kv", "|sesame"},
      {"valkey://sesame@kv", "|sesame"},
      {"valkey://svc:@kv", "svc|"},
      {"svc:sesame@kv:6400", "svc|sesame"},
      {"valkey://svc:se@sa:me@kv", "svc|se@sa:me"},
      {"valkey://:c2Vz+YW1l==@kv", "|c2Vz+YW1l=="},
      {"valkey://:a,b&c;d@n1,n2", "|a,b&c;d"},
      {"valkey://:my password=@kv", "|my password="},
      {"valkey://s%3Avc:%2f%3F%23%25%c3%a9@kv", "s:vc|/?#%é"},
      {"valkey://svc:sesame@n1,valkey://svc:s%65same@n2", "svc|sesame"},
      {"valkey://kv", "none"},
      {"valkey://:@kv", "none"},
  };
  for (const auto& [url, expected] : cases) {
    const auto auth = parsed(url).auth;
    EXPECT_EQ(auth ? auth->user + '|' + auth->password : "none", expected) << url;
  }
}

TEST(connection_string, turns_on_tls_by_its_scheme_or_an_option) {
  EXPECT_FALSE(parsed("valkey://kv").tls.enabled);
  for (const char* url : {"valkeys://kv", "REDISS://kv", "kv?tls=true", "kv?tls_enabled=1"}) {
    EXPECT_TRUE(parsed(url).tls.enabled && parsed(url).tls.verify) << url;
  }
  const tls_options tls = parsed(
                              "valkeys://kv?tls_ca=/etc/my%20ca.pem&tls_cert=me.pem&tls_key=me.key&"
                              "tls_server_name=kv.example&tls_verify=no")
                              .tls;
  EXPECT_EQ(tls.ca, "/etc/my ca.pem");
  EXPECT_EQ(tls.cert, "me.pem");
  EXPECT_EQ(tls.key, "me.key");
  EXPECT_EQ(tls.server_name, "kv.example");
  EXPECT_FALSE(tls.verify);
}

TEST(connection_string, does_not_let_a_slip_weaken_tls) {
  expect_complaints({{"rediss:secret@kv", "lacks its slashes"},
                     {"VALKEYS:app:secret@kv", "lacks its slashes"},
                     {"valkeys://kv?tls_ca=", "tls_ca is empty"},
                     {"valkeys://kv?tls_server_name=", "tls_server_name is empty"}});
}

TEST(connection_string, gives_the_database_as_a_path_or_an_option) {
  EXPECT_EQ(parsed("valkey://kv/").database, 0U);
  for (const char* url : {"valkey://kv/5", "n1,n2/5", "kv?db=5", "kv/5?database=5"}) {
    EXPECT_EQ(parsed(url).database, 5U) << url;
  }
}

TEST(connection_string, sets_each_duration_by_its_fields_name) {
  const options all = parsed(
      "kv?hedge_min_delay=1ms&timeout=0.002s&connect_timeout=3000us&stall_after=4ms&slow_after=5ms&"
      "dead_after=6ms&ping_interval=7ms&reconnect_min_delay=8ms&reconnect_max_delay=9ms&"
      "refresh_interval=10ms&"
      "refresh_min_interval=11ms");
  auto expected = 0ms;
  for (const auto time :
       {all.hedge_min_delay, all.timeout, all.connect_timeout, all.stall_after.value(),
        all.slow_after, all.dead_after, all.ping_interval, all.reconnect_min_delay,
        all.reconnect_max_delay, all.refresh_interval, all.refresh_min_interval}) {
    EXPECT_EQ(time, ++expected);
  }
}

TEST(connection_string, turns_gathering_off_with_zero) {
  EXPECT_EQ(parsed("kv?gather_within=0ms").gather_within.count(), 0);
}

TEST(connection_string, sets_each_limit_by_its_fields_name) {
  const options all = parsed(
      "kv?protocol=2&connections=3&max_dedicated_connections=4&max_in_flight=5&retry_reserve=6&"
      "eager_nodes=7&io_threads=8&max_in_flight_bytes=9&max_queue_bytes=64mb&"
      "max_reply_bytes=1.5GiB&slow_factor=2.5&thread_share=0.5&retry_budget=.25");
  std::size_t expected = 1;
  for (const auto count : {all.protocol, all.connections, all.max_dedicated_connections,
                           all.max_in_flight, all.retry_reserve, all.eager_nodes, all.io_threads}) {
    EXPECT_EQ(count, ++expected);
  }
  EXPECT_EQ(all.max_in_flight_bytes, 9U);
  EXPECT_EQ(all.max_queue_bytes, 67'108'864U);
  EXPECT_EQ(all.max_reply_bytes, 1'610'612'736U);
  EXPECT_EQ(all.slow_factor, 2.5);
  EXPECT_EQ(all.thread_share, 0.5);
  EXPECT_EQ(all.retry_budget, 0.25);
}

TEST(connection_string, takes_every_spelling_of_a_boolean) {
  for (const std::string yes : {"true", "ON", "Yes", "1"}) {
    EXPECT_TRUE(parsed("kv?hedge=" + yes).hedge) << yes;
    EXPECT_TRUE(parsed("kv?lazy_connect=" + yes).lazy_connect) << yes;
  }
  for (const std::string no : {"false", "OFF", "No", "0"}) {
    EXPECT_FALSE(parsed("kv?verify_node_id=" + no).verify_node_id) << no;
  }
}

TEST(connection_string, keeps_the_case_of_names_and_the_order_of_zone_rules) {
  const options all =
      parsed("kv?READ=Zone&zone=EU-1&name=Cart+1&zones=n1:1=EU-1,10.0.0.0/8=b&zones=*.c=c&");
  EXPECT_EQ(all.read, read_policy::zone);
  EXPECT_EQ(all.zone, "EU-1");
  EXPECT_EQ(all.name, "Cart+1");
  std::string rules;
  for (const auto& [match, zone] : all.zones) rules += match + " in " + zone + "; ";
  EXPECT_EQ(rules, "n1:1 in EU-1; 10.0.0.0/8 in b; *.c in c; ");
}

TEST(connection_string, from_a_variable_that_is_not_set_is_an_error) {
  const char* const unset = nullptr;
  EXPECT_EQ(options::parse(unset).error().message(), complaint(""));
  EXPECT_EQ(options::parse(static_cast<char*>(nullptr)).error().message(), complaint(""));
  EXPECT_EQ(parse_duration(unset).error().kind(), errc::invalid_options);
}

TEST(connection_string, explains_a_wrong_address) {
  expect_complaints({
      {"", "no address"},
      {" \n", "no address"},
      {"valkey://svc:sesame@", "no address"},
      {"valkey://:6400", "the host is missing"},
      {"n1,n2:65536", "address 2: the port is out of range"},
      {"kv:0", "the port is out of range"},
      {"kv:", "the port is not a number"},
      {"kv:64OO", "the port is not a number"},
      {"fd00::5:6400", "in brackets"},
      {"valkey://fd00:0:0:0:0:0:0:5:6400", "in brackets"},
      {"[fd00::5", "brackets must enclose"},
      {"[kv]:6400", "brackets must enclose"},
      {"n1 n2", "commas go between addresses"},
      {"valkey://kv/first", "the database is not a number"},
      {"valkey://kv/-1", "the database is not a number"},
      {"https://kv", "valkey:// or redis://"},
      {"redis+sentinel://kv", "Sentinel is not supported"},
      {"unix:///tmp/kv.sock", "Unix sockets are not supported"},
      {"/tmp/kv.sock", "Unix sockets are not supported"},
      {"kv:6400,ssl=true", "valkey://USER:PASSWORD@HOST:PORT"},
      {"kv:6400&timeout=1s", "options go after a '?'"},
      {std::string(70'000, 'k'), "longer than 64 KiB"},
  });
}

TEST(connection_string, explains_a_wrong_option) {
  expect_complaints({
      {"kv?conections=2", "unknown option conections: did you mean connections?"},
      {"kv?connectTimeout=2s", "did you mean connect_timeout?"},
      {"kv?client_name=x", "did you mean name?"},
      {"kv?flavour=mint", "unknown option flavour: docs/options.md"},
      {"kv?hedge", "has no value"},
      {"kv?timeout=100", "option timeout: a duration needs a number and a unit"},
      {"kv?timeout=0s", "timeout must be from 1 us to 24 h"},
      {"kv?timeout=1s&TIMEOUT=2s", "option timeout is given twice"},
      {"kv?hedge=maybe", "option hedge: use true or false"},
      {"kv?read=closest", "primary, replica, zone or nearest"},
      {"kv?read=zone", "add zone=NAME"},
      {"kv?connections=-1", "option connections: use a whole number"},
      {"kv?connections=4294967297", "connections must be from 1 to 64"},
      {"kv?retry_budget=nan", "retry_budget must be from 0 to 1"},
      {"kv?retry_budget=0,1", "option retry_budget: use a number"},
      {"kv?max_queue_bytes=64M", "such as 64MiB"},
      {"kv?name=my%20app", "name must be printable ASCII without spaces"},
      {"kv?name=50%", "write a literal one as %25"},
      {"kv?zones=10.0.0.0/8", "zones rule 1 needs the name of a zone"},
      {"kv?addr=n2:x", "the port is not a number"},
  });
}

TEST(connection_string, refuses_to_choose_between_contradictions) {
  expect_complaints({
      {"valkey://kv?tls_ca=ca.pem", "tls_ca needs TLS"},
      {"valkey://kv?tls_verify=true", "tls_verify needs TLS"},
      {"valkeys://kv?tls=false", "an option turns it off"},
      {"valkeys://n1,valkey://n2", "the schemes are mixed"},
      {"n1,rediss://n2", "the schemes are mixed"},
      {"valkey://:one@n1,valkey://:two@n2", "different credentials"},
      {"valkey://:one@n1,valkey://n2", "different credentials"},
      {"valkey://:one@n1,:two@n2", "give credentials once"},
      {"valkey://n1/1,valkey://n2/2", "two different databases"},
      {"valkey://kv/1?db=2", "two different databases"},
      {"valkey://n1?zone=a,valkey://n2?zone=b", "give the options once"},
  });
}

TEST(connection_string, never_shows_a_piece_of_a_misplaced_password) {
  const table cases = {
      {"valkey://:zebra/quill@kv", "percent-encode"},
      {"valkey://:zebra#quill@kv", "percent-encode"},
      {"valkey://svc:4711?zebra=quill@kv", "percent-encode"},
      {"valkey://:zebra%quill@kv", "%25"},
      {"valkey://svc:zebra", "USER:PASSWORD@HOST"},
      {"valkey://svc:4711000", "out of range"},
      {"valkey://kv:6400@svc:zebra", "not a number"},
      {"valkey://:zebra,redis://quill@kv", "host is missing"},
      {"zebra://quill@kv", "unknown scheme"},
      {"valkey:/svc:zebra@kv", "percent-encode"},
      {"kv:6400,password=zebra", "USER:PASSWORD@HOST"},
      {"kv:6400, Password=zebra@quill", "USER:PASSWORD@HOST"},
      {"Server=kv;Password=zebra@quill", "USER:PASSWORD@HOST"},
      {"kv:6400,password=4711?zebra=quill", "USER:PASSWORD@HOST"},
      {"kv?password=4711&zebra=quill", "USER:PASSWORD@HOST"},
      {"kv?zebra", "has no value"},
      {"kv?zebra4711==", "name is malformed"},
      {"kv?timeout=1s;password=zebra", "a unit"},
      {"kv/zebra", "not a number"},
      {"kv -a zebra", "a host name has"},
      {"redis-cli -h kv -a zebra@quill", "USER:PASSWORD@HOST"},
  };
  expect_complaints(cases);
  for (const auto& one : cases) {
    for (const char* piece : {"zebra", "quill", "4711"}) {
      EXPECT_EQ(complaint(one.first).find(piece), std::string::npos) << complaint(one.first);
    }
  }
}

}  // namespace
}  // namespace slotwise
