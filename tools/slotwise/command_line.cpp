// Every subcommand's flags and help. CLI11 is slow to compile, so no other file includes it.
#include "command_line.hpp"

#include <algorithm>
#include <iterator>
#include <string_view>

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include <slotwise/local/cluster.hpp>
#include <slotwise/options.hpp>
#include <slotwise/proto/quantity.hpp>
#include <slotwise/proto/text.hpp>

#include "drill/fault.hpp"
#include "server/control/schema.hpp"

namespace slotwise::program {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

/// A subcommand that leaves its arguments in `chosen` if it is the one on the command line.
template <class Arguments>
class subcommand {
public:
  subcommand(CLI::App& parent, invocation& chosen, const std::string& name,
             const std::string& summary, const std::string& examples)
      : app_(parent.add_subcommand(name, summary)) {
    app_->footer("Examples:\n" + examples);
    app_->add_flag("--json", arguments_->json, "Print JSON");
    app_->callback([&chosen, arguments = arguments_] { chosen = *arguments; });
  }

  template <class Text>
  CLI::Option* add(const std::string& name, Text& value, const std::string& help) {
    return app_->add_option(name, value, help)->capture_default_str();
  }

  /// CLI11's own conversion would read `0700` as octal, and let `nan` through a range.
  template <class Number>
  CLI::Option* add_number(const std::string& name, Number& value, int least, int most,
                          const std::string& help) {
    const auto read = [=, &value](const std::string& text) {
      const auto number = proto::parse_number<Number>(text);
      if (!number || !(*number >= Number(least) && *number <= Number(most))) {
        throw usage_error(fmt::format("{} takes a number from {} to {}", name, least, most));
      }
      value = *number;
    };
    return app_->add_option_function<std::string>(name, read, help)
        ->type_name("N")
        ->default_str(fmt::format("{}", value));
  }

  CLI::Option* add_duration(const std::string& name, nanoseconds& value, nanoseconds least,
                            nanoseconds most, const std::string& help) {
    const auto read = [=, &value](const std::string& text) {
      const auto time = parse_duration(text);
      if (!time || *time < least || *time > most) {
        throw usage_error(fmt::format("{} takes a time from {} to {}, with its unit, such as 2s",
                                      name, format_duration(least), format_duration(most)));
      }
      value = *time;
    };
    std::string initial = format_duration(value);
    std::erase(initial, ' ');
    return app_->add_option_function<std::string>(name, read, help)
        ->type_name("TIME")
        ->default_str(initial);
  }

  void add_flag(const std::string& name, bool& value, const std::string& help) {
    app_->add_flag(name, value, help);
  }

  void add_url() {
    add("URL", arguments_->url, "A connection string, or - for $SLOTWISE_URL")->required();
  }

  void add_cluster() {
    if constexpr (requires { arguments_->dry_run; }) {
      add_flag("--dry-run", arguments_->dry_run, "Show the plan, and change nothing");
    }
    const auto text = [&](const char* name, const char* type, std::string& value,
                          const char* help) {
      add(name, value, help)->type_name(type)->group("The cluster");
    };
    cluster_flags& flags = arguments_->cluster;
    text("--meta", "URLS", flags.meta, "Its etcd, as its nodes were given it");
    text("--dir", "DIR", flags.directory, "Or the directory that `cluster up` was given");
    text("--meta-user", "NAME", flags.user, "The user to log in to etcd as");
    text("--meta-password-file", "FILE", flags.password_file, "That user's password, as one line");
    text("--meta-ca", "FILE", flags.ca_file, "The CA of etcd's certificates (the system's)");
    text("--meta-cert", "FILE", flags.cert_file, "A certificate to show to etcd");
    text("--meta-key", "FILE", flags.key_file, "That certificate's private key");
  }

  void add_nodes(const std::string& help) {
    add("NODE", arguments_->nodes, "HOST:PORT, or the start of an id. " + help)->default_str("");
  }

  void add_node_url() {
    add("--url", arguments_->url,
        "A connection string with the nodes' password and TLS options, or - for $SLOTWISE_URL");
  }

  void add_rate() {
    const auto read = [&value = arguments_->bytes_per_second](std::string_view text) {
      if (text.ends_with("/s")) text.remove_suffix(2);
      const auto bytes = proto::parse_quantity(text, proto::size_units());
      if (!bytes || !(*bytes >= 1024 && *bytes < proto::quantity_limit)) {
        throw usage_error("--rate takes a size of at least 1KiB, with its unit, such as 50MiB");
      }
      value = static_cast<std::uint64_t>(*bytes);
    };
    app_->add_option_function<std::string>("--rate", read,
                                           "The most that each shard sends in a second (no limit)")
        ->type_name("SIZE");
  }

  Arguments* operator->() const noexcept { return arguments_.get(); }

private:
  CLI::App* app_;
  std::shared_ptr<Arguments> arguments_ = std::make_shared<Arguments>();
};

void define_cli(CLI::App& parent, invocation& chosen, const std::vector<std::string>& data) {
  subcommand<cli_arguments> cli(parent, chosen, "cli",
                                "Run one command, or a command for each line of input",
                                "  slotwise cli 127.0.0.1:7000 SET user:1 ada\n"
                                "  echo 'MGET user:1 user:2' | slotwise cli 127.0.0.1:7000 --json");
  cli.add_url();
  cli.add("COMMAND", cli->command, "Sent as it is, so flags go before it")->default_str("");
  cli.add("--node", cli->node, "Send every command to this node")->type_name("HOST:PORT");
  cli->command = data;
}

void define_topology(CLI::App& parent, invocation& chosen) {
  subcommand<topology_arguments> topology(parent, chosen, "topology",
                                          "Show the shards, their slots, nodes and zones",
                                          "  slotwise topology 127.0.0.1:7000");
  topology.add_url();
}

void define_route(CLI::App& parent, invocation& chosen, const std::vector<std::string>& data) {
  subcommand<route_arguments> route(parent, chosen, "route",
                                    "Show which node serves a key, and why",
                                    "  slotwise route '127.0.0.1:7000?read=zone&zone=az-b' user:1");
  route.add_url();
  route.add("KEY", route->keys, "One or more keys")->default_str("");
  route->keys = data;
}

void define_up_and_down(CLI::App& cluster, invocation& chosen) {
  subcommand<cluster_up_arguments> up(
      cluster, chosen, "up", "Start a cluster on this machine, and wait until it serves",
      "  slotwise cluster up --dir /tmp/cluster --port 7000\n"
      "  slotwise cluster up --dir /tmp/valkey --port 7100 --engine valkey --replicas 1");
  up.add("--dir", up->directory, "Where the nodes keep their files")->required();
  up.add_number("--port", up->port, 1, 65435,
                "The first node's; others of the next 99 are used too")
      ->required()
      ->default_str("");
  up.add_number("--shards", up->shards, 1, local::max_cluster_nodes, "Primaries");
  up.add_number("--replicas", up->replicas, 0, local::max_cluster_nodes - 1, "For each shard");
  up.add_number("--spares", up->spares, 0, local::max_cluster_nodes - 1, "More nodes, in no shard");
  up.add("--engine", up->engine,
         "slotwise, or valkey, for which Redis stands in where it is absent");
  up.add_duration("--node-timeout", up->node_timeout, 100ms, 1h,
                  "Silence that starts a failover (3s, or 10s for valkey)")
      ->default_str("");

  subcommand<cluster_down_arguments> down(cluster, chosen, "down",
                                          "Stop a cluster that `cluster up` started",
                                          "  slotwise cluster down --dir /tmp/cluster");
  down.add("--dir", down->directory, "The directory that `cluster up` was given")->required();
}

void define_create_and_status(CLI::App& cluster, invocation& chosen) {
  subcommand<cluster_create_arguments> create(
      cluster, chosen, "create", "Make a cluster of the nodes that were started with this --meta",
      "  slotwise cluster create --meta http://10.0.0.1:2379 --shards 3 --replicas 1");
  create.add_nodes("The nodes to use, if not all");
  create
      .add_number("--shards", create->shards, 1, slot_count,
                  "Primaries (as many as there are nodes for)")
      ->default_str("");
  create.add_number("--replicas", create->replicas, 0, control::max_replicas, "For each shard");
  create.add_duration("--lease", create->lease, control::min_lease, control::max_lease,
                      "Silence that starts a failover");
  create.add_duration("--replace-after", create->replace_after, 1s, 24h,
                      "How long a replica may be down before a spare replaces it");
  create.add_flag("--force", create->force, "Use nodes that hold keys, which are lost");
  create.add_cluster();

  subcommand<cluster_status_arguments> status(
      cluster, chosen, "status", "Show roles, health, lag, work under way and risks",
      "  slotwise cluster status --meta http://10.0.0.1:2379\n"
      "  slotwise cluster status --dir /tmp/cluster --json");
  status.add_node_url();
  status.add_cluster();
}

void define_node_changes(CLI::App& cluster, invocation& chosen) {
  subcommand<cluster_add_node_arguments> add(
      cluster, chosen, "add-node", "Use running nodes as spares, replicas or a new shard",
      "  slotwise cluster add-node --meta http://10.0.0.1:2379 10.0.0.7:7000 --shard 2\n"
      "  slotwise cluster add-node --meta http://10.0.0.1:2379 --new-shard");
  add.add_nodes("Each was started with this --meta");
  add.add("--shard", add->shard, "Make them replicas in this shard");
  add.add_flag("--new-shard", add->new_shard, "Make a shard of them, or else of spares");
  add.add_flag("--force", add->force, "Use nodes that hold keys, which are lost");
  add.add_cluster();

  subcommand<cluster_remove_node_arguments> remove(
      cluster, chosen, "remove-node", "Give the work of nodes to others, and retire them",
      "  slotwise cluster remove-node --meta http://10.0.0.1:2379 10.0.0.7:7000\n"
      "  slotwise cluster remove-node --meta http://10.0.0.1:2379 --shard 3 --rate 50MiB");
  remove.add_nodes("If they are all of a shard, its slots go to the others");
  remove.add("--shard", remove->shard, "Remove all nodes of this shard");
  remove.add_rate();
  remove.add_flag("--force", remove->force, "Replace a dead primary even if its keys are lost");
  remove.add_cluster();

  subcommand<cluster_failover_arguments> failover(
      cluster, chosen, "failover", "Hand a shard over to one of its replicas, losing nothing",
      "  slotwise cluster failover --meta http://10.0.0.1:2379 --shard 0\n"
      "  slotwise cluster failover --meta http://10.0.0.1:2379 --to 10.0.0.4:7000");
  failover.add("--shard", failover->shard, "Its number, or the start of its id");
  failover.add("--to", failover->to, "The replica (one in the zone with the fewest primaries)")
      ->type_name("NODE");
  failover.add_cluster();
}

void define_rebalance_and_cancel(CLI::App& cluster, invocation& chosen) {
  subcommand<cluster_rebalance_arguments> rebalance(
      cluster, chosen, "rebalance", "Move slots until the shards carry the same load",
      "  slotwise cluster rebalance --meta http://10.0.0.1:2379 --rate 50MiB\n"
      "  slotwise cluster rebalance --dir /tmp/cluster --by cpu --sample 30s --dry-run");
  rebalance.add("--by", rebalance->by, "What to even out")
      ->check(CLI::IsMember({"bytes", "keys", "cpu", "network", "slots"}));
  rebalance.add_duration("--sample", rebalance->sample, 100ms, 1h,
                         "How long to watch cpu or network");
  rebalance.add_number("--tolerance", rebalance->tolerance_percent, 0, 100,
                       "Move nothing if all shards are within this percentage of the mean");
  rebalance.add_rate();
  rebalance.add_node_url();
  rebalance.add_cluster();

  subcommand<cluster_cancel_arguments>(cluster, chosen, "cancel",
                                       "End the work that earlier commands left running",
                                       "  slotwise cluster cancel --meta http://10.0.0.1:2379")
      .add_cluster();
}

void define_cluster(CLI::App& parent, invocation& chosen) {
  CLI::App& cluster = *parent.add_subcommand("cluster", "Start, inspect and reshape a cluster");
  cluster.require_subcommand(1);
  cluster.footer(
      "Examples:\n  slotwise cluster up --dir /tmp/cluster --port 7000\n"
      "  slotwise cluster status --dir /tmp/cluster");
  define_up_and_down(cluster, chosen);
  define_create_and_status(cluster, chosen);
  define_node_changes(cluster, chosen);
  define_rebalance_and_cancel(cluster, chosen);
}

void define_drill(CLI::App& parent, invocation& chosen) {
  subcommand<drill_arguments> drill(
      parent, chosen, "drill", "Slow one shard under load, and check that the others are unharmed",
      "  slotwise drill 127.0.0.1:7000 --compare\n"
      "  slotwise drill 127.0.0.1:7000 --fault delay --delay 50ms --threads 16");
  drill::settings& settings = drill->settings;
  drill.add_url();
  drill.add("--scenario", settings.scenario, "What to rehearse")
      ->check(CLI::IsMember({settings.scenario}));
  drill.add_number("--shard", settings.shard, 0, slot_count - 1, "The one to slow, counted from 0");
  drill.add_duration("--for", settings.length, 100ms, 1h, "How long the fault lasts");
  drill
      .add("--fault", settings.fault,
           "How to slow the shard; auto is stall where the server offers it, or else pause")
      ->check(CLI::IsMember(drill::fault_names()));
  drill
      .add_duration("--delay", settings.delay, 1ms, 1min,
                    "What --fault delay, latency or disk-latency adds")
      ->each([&settings](const std::string& /*text*/) {
        if (settings.fault != "delay" && !settings.fault.ends_with("latency")) {
          throw usage_error("--delay needs --fault delay, latency or disk-latency");
        }
      });
  drill
      .add_number("--errors", settings.error_percent, 1, 100,
                  "Percent of its commands that --fault errors fails")
      ->each([&settings](const std::string& /*text*/) {
        if (settings.fault != "errors") throw usage_error("--errors needs --fault errors");
      });
  drill.add_number("--rate", settings.rate, 1, 1'000'000, "GETs a second");
  drill.add_number("--threads", settings.threads, 0, 1024,
                   "Blocking threads to call from; 0 is async");
  drill.add_duration("--within", settings.within, 1us, 10s, "A later answer counts as none");
  drill.add_number("--objective", settings.objective_percent, 0, 100,
                   "Percent of their calls that the healthy shards must answer");
  drill.add_flag("--compare", settings.compare, "Put five shared hiredis workers beside it");
  drill.add_flag("--yes", drill->yes, "Go ahead although not every node is on loopback");
}

bool is_flag(std::string_view word) { return word.size() > 1 && word.front() == '-'; }

/// Takes the command of `cli`, or the keys of `route`, off the end of `words`. They are data, in
/// which CLI11 would take `-inf` for a flag and `[1,2]` for a list.
std::vector<std::string> take_data(std::vector<std::string>& words) {
  if (words.empty() || (words.front() != "cli" && words.front() != "route")) return {};
  const bool flags_may_follow = words.front() == "route";
  std::vector<std::string> rest{words.front()};
  std::vector<std::string> data;
  bool has_url = false;
  bool verbatim = false;
  for (auto word = std::next(words.begin()); word != words.end(); ++word) {
    const bool is_option = !verbatim && (is_flag(*word) || rest.back() == "--node");
    if (is_option && *word == "--") {
      verbatim = true;
    } else if (is_option || !std::exchange(has_url, true)) {
      rest.push_back(*word);
    } else {
      data.push_back(*word);
      verbatim = verbatim || !flags_may_follow;
    }
  }
  words = std::move(rest);
  return data;
}

/// A stray word may be a misplaced URL or password, so only the names of flags are repeated.
std::string describe_extras(const std::vector<std::string>& extras) {
  const auto flag = std::ranges::find_if(extras, is_flag);
  if (flag == extras.end()) return "there are more arguments than expected";
  const std::size_t name_size =
      flag->starts_with("--") ? flag->find_first_not_of("-abcdefghijklmnopqrstuvwxyz") : 2;
  return "there is no flag " + flag->substr(0, name_size);
}

/// CLI11 quotes a value that it cannot use, which may be the URL if the real one was left out.
std::string describe_bad_value(std::string_view message, const std::vector<std::string>& words) {
  const auto quotes_secret = [&](std::string_view word) {
    if (is_flag(word)) word.remove_prefix(word.find('=') + 1);
    return word.find_first_of("@:=") != std::string_view::npos &&
           message.find(word) != std::string_view::npos;
  };
  const auto secret = std::ranges::find_if(words, quotes_secret);
  if (secret == words.end()) return std::string(message);
  const std::string& flag = is_flag(*secret) || secret == words.begin() ? *secret : secret[-1];
  return flag.substr(0, flag.find_first_of("@:=")) + " lacks a value that it can use";
}

/// The subcommand that the command line got as far as, and its name in full.
std::pair<const CLI::App*, std::string> innermost(const CLI::App& top) {
  const CLI::App* app = &top;
  std::string name = top.get_name();
  while (!app->get_subcommands().empty()) {
    app = app->get_subcommands().front();
    name += " " + app->get_name();
  }
  return {app, name};
}

std::string describe(const CLI::ParseError& problem, const CLI::App& top,
                     const std::vector<std::string>& words) {
  const auto [app, name] = innermost(top);
  std::vector<std::string> choices;
  for (const CLI::App* choice : app->get_subcommands({})) choices.push_back(choice->get_name());

  std::string cause;
  if (!choices.empty()) {
    cause = "expected one of the subcommands " + CLI::detail::join(choices, ", ");
  } else if (const auto extras = top.remaining(true); !extras.empty()) {
    cause = describe_extras(extras);
  } else {
    cause = describe_bad_value(problem.what(), words);
  }
  return fmt::format("{}; see `{} --help`", cause, name);
}

}  // namespace

invocation parse_command_line(std::vector<std::string> words) {
  const std::vector<std::string> data = take_data(words);
  invocation chosen;
  CLI::App app("Talk to, run and drill a Valkey or Redis Cluster", "slotwise");
  app.set_version_flag("--version", "slotwise " SLOTWISE_VERSION);
  app.require_subcommand(1);
  define_cli(app, chosen, data);
  define_topology(app, chosen);
  define_route(app, chosen, data);
  define_cluster(app, chosen);
  define_drill(app, chosen);
  app.footer("Exit status: 0 done, 1 the job failed, 2 wrong usage.");

  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    const auto [asked, name] = innermost(app);
    return help_text{asked->help(asked == &app ? "" : name.substr(0, name.rfind(' ')))};
  } catch (const CLI::CallForVersion& version) {
    return help_text{version.what()};
  } catch (const CLI::ParseError& problem) {
    throw usage_error(describe(problem, app, words));
  }
  return chosen;
}

}  // namespace slotwise::program
