// Settings from flags, variables and a config file.
#include <gmock/gmock.h>

#include <sstream>

#include <slotwise/local/files.hpp>

#include "server/node/read_settings.hpp"
#include "server/node/setting_table.hpp"

namespace slotwise::server {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using words = std::vector<std::string_view>;

class reading_settings : public ::testing::Test {
protected:
  std::variant<settings, int> read(const words& arguments, const words& environment = {}) {
    out.str("");
    errors.str("");
    return read_settings(arguments, environment, out, errors);
  }

  settings accepted(const words& arguments, const words& environment = {}) {
    const auto outcome = read(arguments, environment);
    EXPECT_EQ(errors.str(), "");
    return std::get<settings>(outcome);
  }

  std::string refused(const words& arguments, const words& environment = {}) {
    const auto outcome = read(arguments, environment);
    EXPECT_TRUE(std::holds_alternative<int>(outcome) && std::get<int>(outcome) == 2);
    EXPECT_EQ(out.str(), "");
    return errors.str();
  }

  const std::string& file_of(std::string_view text) {
    local::write_file(file, text);
    return file;
  }

  local::temporary_directory scratch;
  std::string file = scratch.path() / "server.conf";
  std::ostringstream out;
  std::ostringstream errors;
};

std::string summary(const settings& config) {
  std::string text = config.password;
  for (const setting& each : setting_table()) {
    if (each.name != "config") text += '\n' + std::string(each.name) + '=' + each.show(config);
  }
  return text;
}

TEST_F(reading_settings, a_port_and_a_directory_are_enough) {
  const settings config = accepted({"--port", "0700", "--dir", "data"});
  EXPECT_EQ(config.port, 700);
  EXPECT_EQ(config.dir, "data");
  EXPECT_EQ(config.bind, "127.0.0.1");
  EXPECT_EQ(config.fsync, fsync_policy::interval);
  EXPECT_EQ(config.cache_bytes, 256U << 20U);
  EXPECT_FALSE(config.enable_faults || config.format || config.salvage);
}

TEST_F(reading_settings, a_setting_is_the_same_as_a_flag_a_variable_and_a_line) {
  const std::vector<std::pair<std::string, std::string>> given = {
      {"port", "7001"},
      {"bind", "::1"},
      {"device", "/a"},
      {"capacity", "1073741824"},
      {"cache", "0"},
      {"workers", "3"},
      {"fsync", "always"},
      {"when-full", "evict"},
      {"io", "threads"},
      {"direct-io", "off"},
      {"format", "on"},
      {"salvage", "on"},
      {"allow-no-password", "on"},
      {"tls-cert", "c"},
      {"tls-key", "k"},
      {"tls-ca", "a"},
      {"tls-peer-ca", "p"},
      {"max-clients", "5"},
      {"client-memory", "2097152"},
      {"busy-reply-threshold", "7"},
      {"script-time-limit", "700ms"},
      {"script-memory", "2097152"},
      {"topology", "t.json"},
      {"zone", "zürich"},
      {"announce-address", "[fd00::1]:7"},
      {"announce-hostname", "a.example"},
      {"node-id", std::string(40, 'a')},
      {"repl-backlog", "2097152"},
      {"repl-max-lag", "700ms"},
      {"metrics-port", "9"},
      {"slowlog-log-slower-than", "-1"},
      {"slowlog-max-len", "7"},
      {"tracking-table-max-keys", "7"},
      {"log-level", "debug"},
      {"enable-faults", "on"}};
  std::vector<std::string> flags;
  std::vector<std::string> variables;
  std::string lines;
  for (const auto& [name, value] : given) {
    flags.push_back("--" + name + '=' + value);
    std::string variable = name;
    for (char& c : variable) c = c == '-' ? '_' : static_cast<char>(std::toupper(c));
    variables.push_back("SLOTWISE_SERVER_" + variable + '=' + value);
    lines += name + " = " + value + '\n';
  }
  const settings config = accepted({flags.begin(), flags.end()});
  for (const auto& [name, value] : given) EXPECT_EQ(setting_named(name)->show(config), value);
  EXPECT_EQ(summary(accepted({}, {variables.begin(), variables.end()})), summary(config));
  EXPECT_EQ(summary(accepted({"--config", file_of(lines)})), summary(config));
}

TEST_F(reading_settings, a_flag_beats_a_variable_which_beats_the_file) {
  file_of("port = 1\nworkers = 1\nzone = file\ndevice = /a\ndevice = /b\nenable-faults\n");
  const std::string named = "SLOTWISE_SERVER_CONFIG=" + file;
  const words environment = {named, "SLOTWISE_SERVER_PORT=2", "SLOTWISE_SERVER_WORKERS=2"};
  const settings config = accepted({"--port", "9", "--port", "3"}, environment);
  EXPECT_EQ(config.port, 3);
  EXPECT_EQ(config.workers, 2U);
  EXPECT_EQ(config.zone, "file");
  EXPECT_THAT(config.devices, ElementsAre("/a", "/b"));
  EXPECT_TRUE(config.enable_faults);

  EXPECT_FALSE(accepted({"--enable-faults=off"}, environment).enable_faults);
  EXPECT_THAT(accepted({"--dir", "d"}, environment).devices, ElementsAre());
  EXPECT_THAT(accepted({"--device", "/c", "--device", "/d"}, environment).devices,
              ElementsAre("/c", "/d"));
  EXPECT_THAT(accepted({}, {named, "SLOTWISE_SERVER_DEVICE=/e, /f"}).devices,
              ElementsAre("/e", "/f"));
}

TEST_F(reading_settings, sizes_are_read_as_the_client_reads_them) {
  for (const std::string_view size : {"8GB", "8 GB", "8gb", "8GiB", "8192MiB", "8589934592"}) {
    EXPECT_EQ(accepted({"--dir", "d", "--capacity", size}).capacity_bytes, 8ULL << 30U) << size;
    file_of("\uFEFFdir = d\r\ncapacity =\t" + std::string(size) + " \r\n");
    EXPECT_EQ(accepted({"--config", file}).capacity_bytes, 8ULL << 30U) << size;
  }
}

TEST_F(reading_settings, a_file_reads_the_same_however_it_was_typed_or_saved) {
  const std::string expected = summary(accepted(
      {"--dir", "my data", "--max-clients", "5", "--password", "a#b=c", "--enable-faults"}));
  for (const std::string_view text : {
           "dir = my data\nmax-clients = 5\npassword = a#b=c\nenable-faults = yes",
           "\uFEFFdir = my data\r\nmax-clients = 5\r\npassword = a#b=c\r\nenable-faults\r\n",
           "dir=my data\rmax-clients=5\rpassword=a#b=c\renable-faults=TRUE\r",
           ("# A node\n\n  dir\t\"my data\"  # here\nMAX_CLIENTS 5\t# few\npassword 'a#b=c'\n"
            "enable-faults # x=y\n"),
           "dir: my data \n--max-clients 5\npassword\u00a0=\u00a0a#b=c\u00a0\nenable-faults: on\n",
       }) {
    EXPECT_EQ(summary(accepted({"--config", file_of(text)})), expected) << text;
  }
}

TEST_F(reading_settings, a_mistake_in_the_file_is_named_with_its_line_and_column) {
  using namespace std::string_view_literals;
  const std::vector<std::pair<std::string_view, std::string>> mistakes = {
      {"\n\nprot = 1", ":3:1: unknown setting 'prot': did you mean port?"},
      {"requirepass x", ":1:1: unknown setting 'requirepass': did you mean password?"},
      {"# ok\r\nport = 70000", ":2:8: port must be a whole number from 1 to 65535"},
      {"capacity = 8", ":1:12: capacity must be at least 1 MiB: is its unit missing?"},
      {"cache = 1,5GiB", ":1:9: cache must be a number of bytes"},
      {"fsync = never", ":1:9: fsync must be one of interval, always"},
      {"format =", ":1:9: format has no value"},
      {"password = #secret", ":1:12: password has no value"},
      {"zone = \"az-a", ":1:8: zone has no closing quote"},
      {"zone = az a", ":1:8: zone must be up to 255 bytes"},
      {"port = 1\nport = 2", ":2:8: port is already set, by " + file + ":1:8"},
      {"config = other", ":1:10: config cannot be set in a config file"},
      {"\uFEFF\u00a0 prot = 1", ":1:3: unknown setting"},
      {"[server]", ":1:1: this is no setting"},
      {"\xFF\xFEp\0o\0"sv, ": it is UTF-16"},
  };
  for (const auto& [text, cause] : mistakes) {
    // Even where a flag overrules it.
    EXPECT_THAT(refused({"--dir", "d", "--port", "1", "--config", file_of(text)}),
                HasSubstr(file + cause));
  }
  EXPECT_THAT(refused({"--config", file + ".gone"}), HasSubstr("No such file"));
  EXPECT_THAT(refused({"--config", scratch.path().native()}), HasSubstr("Is a directory"));
}

TEST_F(reading_settings, wrong_flags_are_refused_with_their_cause) {
  const std::vector<std::pair<words, std::string>> mistakes = {
      {{"--metric-port", "1"}, "unknown flag --metric-port: did you mean metrics-port?"},
      {{"--port"}, "--port"},
      {{"--zone", "--format"}, "--zone needs a value"},
      {{"--workers", "65"}, "--workers must be a whole number from 0 to 64"},
      {{"--bind", "127.0.0.1:7000"}, "--bind must be one IP address"},
      {{"--announce-address", "0.0.0.0"}, "--announce-address must be the HOST"},
      {{"--repl-max-lag", "700"}, "--repl-max-lag must be a time with its unit"},
      {{"--repl-max-lag", "0"}, "--repl-max-lag must be from 500ms to 86400s"},
      {{"--node-id", "a"}, "--node-id must be 40 hexadecimal digits"},
      {{"--password", ""}, "--password has no value"},
      {{"--device", "/a"}, "either --dir or --device"},
      {{"--tls-cert", "c"}, "both --tls-cert and --tls-key"},
      {{"--tls-ca", "c"}, "--tls-ca needs"},
      {{"--metrics-port", "6379"}, "must differ"},
      {{"--check", "--salvage"}, "--check changes nothing"},
      {{"server.conf"}, "give a config file with --config"},
  };
  for (auto [arguments, cause] : mistakes) {
    arguments.insert(arguments.begin(), {"--dir", "d"});
    EXPECT_THAT(refused(arguments), HasSubstr(cause));
  }
  EXPECT_THAT(refused({}), HasSubstr("--dir DIR"));
  EXPECT_THAT(refused({"--device", "/a", "--device", "/a"}), HasSubstr("twice"));
}

TEST_F(reading_settings, an_unknown_variable_is_refused_unless_kubernetes_set_it) {
  EXPECT_THAT(refused({"--dir", "d"}, {"SLOTWISE_SERVER_CACH=1"}),
              HasSubstr("SLOTWISE_SERVER_CACH in the environment: did you mean cache?"));
  const settings config = accepted(
      {"--dir", "d"},
      {"SLOTWISE_SERVER_PORT=tcp://10.0.0.1:7000", "SLOTWISE_SERVER_SERVICE_HOST=10.0.0.1",
       "SLOTWISE_SERVER_PORT_7000_TCP_PROTO=tcp", "SLOTWISE_SERVER_ZONE=", "SLOTWISE_URL=x"});
  EXPECT_EQ(config.port, 6379);
}

TEST_F(reading_settings, only_loopback_is_open_without_a_password) {
  for (const std::string_view host : {"127.0.0.2", "::1", "[::1]", "localhost"}) {
    accepted({"--dir", "d", "--bind", host});
  }
  for (const std::string_view host : {"0.0.0.0", "::", "192.0.2.1", "::ffff:192.0.2.1"}) {
    EXPECT_THAT(refused({"--dir", "d", "--bind", host}), HasSubstr("--allow-no-password"));
    accepted({"--dir", "d", "--bind", host, "--password", "x"});
    accepted({"--dir", "d", "--bind", host, "--allow-no-password"});
  }
}

TEST_F(reading_settings, a_password_file_has_one_line_which_is_taken_as_it_is) {
  for (const std::string_view text : {" a #b", " a #b\n", "\uFEFF a #b\r\n\r\n"}) {
    EXPECT_EQ(accepted({"--dir", "d", "--password-file", file_of(text)}).password, " a #b");
  }
  for (const std::string_view text : {"", "\n", "a\nb\n"}) {
    EXPECT_THAT(refused({"--dir", "d", "--password-file", file_of(text)}), HasSubstr("one line"));
  }
}

TEST_F(reading_settings, no_mistake_echoes_a_secret) {
  const std::string too_long = "hunter2" + std::string(600, 'x');
  const std::vector<words> mistakes = {{"--pasword=hunter2"},           {"--pasword", "hunter2"},
                                       {"--password", "my", "hunter2"}, {"-ahunter2"},
                                       {"--port", "hunter2"},           {"--password", too_long},
                                       {"--password hunter2"},          {"--format=hunter2"}};
  for (const words& arguments : mistakes) {
    EXPECT_THAT(refused(arguments), Not(HasSubstr("hunter2")));
  }
  for (const std::string_view text : {"hunter2", "pasword = hunter2", "password = \"hunter2"}) {
    EXPECT_THAT(refused({"--config", file_of(text)}), Not(HasSubstr("hunter2")));
  }
  EXPECT_THAT(refused({}, {"SLOTWISE_SERVER_PASWORD=hunter2"}), Not(HasSubstr("hunter2")));
}

TEST_F(reading_settings, those_of_etcd_must_fit_together_and_show_no_password) {
  const std::string secret = file_of("hunter2\n");
  const settings config = accepted({"--dir=d", "--meta=https://a,https://b:1/blue", "--meta-user=u",
                                    "--meta-password-file", secret},
                                   {"SLOTWISE_SERVER_META_PASSWORD=overruled"});
  EXPECT_EQ(config.meta_credentials().password, "hunter2");
  EXPECT_THAT(summary(config), HasSubstr("meta=https://a:2379,https://b:1/blue\n"));
  EXPECT_EQ(summary(config).find("hunter2"), std::string::npos);

  for (const auto& [flag, cure] : std::vector<std::pair<std::string, std::string>>{
           {"--topology=t", "not both"},
           {"--bind=0.0.0.0", "--announce-address"},
           {"--meta-user=u", "--meta-password-file"},
           {"--meta-cert=c", "--meta-key"},
           {"--meta-ca=c", "https://"},
           {"--meta=http://u:hunter2@a", "--meta-user"}}) {
    const std::string said = refused({"--dir=d", "--meta=http://a", flag});
    EXPECT_THAT(said, HasSubstr(cure));
    EXPECT_EQ(said.find("hunter2"), std::string::npos);
  }
}

TEST_F(reading_settings, help_and_the_manual_have_every_setting) {
  EXPECT_EQ(std::get<int>(read({"--version"})), 0);
  EXPECT_THAT(out.str(), ::testing::MatchesRegex("slotwise-server [0-9.]+\n"));

  EXPECT_EQ(std::get<int>(read({"--help"})), 0);
  EXPECT_THAT(out.str(), HasSubstr("Examples:"));
  const std::string manual = local::read_file(SLOTWISE_DOCS "/server.md");
  for (const setting& each : setting_table()) {
    const std::string flag = "--" + std::string(each.name);
    EXPECT_THAT(out.str(), HasSubstr("  " + flag + ' '));
    EXPECT_NE(manual.find("| `" + flag + (each.is_switch() ? "`" : " ")), std::string::npos)
        << flag;
  }
}

}  // namespace
}  // namespace slotwise::server
