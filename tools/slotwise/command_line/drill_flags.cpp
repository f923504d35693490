// The flags and help of `slotwise drill`.
#include <initializer_list>

#include <slotwise/slot.hpp>

#include "command_line/subcommand.hpp"
#include "drill/built_in.hpp"

namespace slotwise::program {
namespace {

/// Puts `flags` under a heading, and has each say when it is used: their defaults depend on the
/// scenario.
void group_drill_flags(drill::settings& settings, const std::string& heading,
                       std::initializer_list<CLI::Option*> flags) {
  for (CLI::Option* const flag : flags) {
    flag->group(heading)->each([&settings, name = flag->get_name()](const std::string& /*text*/) {
      settings.given.insert(name);
    });
  }
}

void define_drill_steps(subcommand<drill_arguments>& command) {
  drill::settings& settings = command->settings;
  group_drill_flags(
      settings, "A built-in scenario",
      {command.add_number("--shard", settings.shard, 0, slot_count - 1,
                          "The one to strike, counted from 0"),
       command.add("--zone", settings.zone, "The one to lose (that of shard 0's primary)")
           ->type_name("NAME"),
       command.add_duration("--for", settings.length, drill::shortest_fault, drill::longest_fault,
                            "How long the fault lasts (where a failover is expected, longer)"),
       command
           .add("--fault", settings.fault,
                "For slow-shard: stall, pause, latency, busy, errors, delay or none. For "
                "lost-zone: freeze, kill, stall or pause")
           ->type_name("NAME"),
       command.add_duration("--delay", settings.delay, drill::shortest_delay, drill::longest_delay,
                            "What slow-disk, or --fault latency or delay, adds"),
       command.add_number("--objective", settings.objective_percent, 0, 100,
                          "Percent of the calls that must be answered")});
}

void define_drill_load(subcommand<drill_arguments>& command) {
  drill::settings& settings = command->settings;
  drill::load_shape& load = settings.load;
  group_drill_flags(
      settings, "The load",
      {command.add_number("--rate", load.rate, 1, drill::max_rate, "Calls a second"),
       command.add_number("--writes", load.write_percent, 0, 100,
                          "Percent of them that are SETs (20 for slow-disk)"),
       command.add_number("--threads", load.threads, 0, drill::max_threads,
                          "Blocking threads to call from; 0 is async"),
       command.add_duration("--within", load.within, drill::shortest_wait, drill::longest_wait,
                            "A later answer counts as none"),
       command.add_flag("--compare", settings.compare, "Put five shared hiredis workers beside it"),
       command
           .add("--report", settings.report_file,
                "Write an HTML page, or for FILE.svg its first chart")
           ->type_name("FILE"),
       command
           .add_number("--metrics-port", settings.metrics_port, 1, 65535,
                       "Serve the client's Prometheus metrics on this port of 127.0.0.1")
           ->default_str(""),
       command.add_flag("--no-load", settings.no_load,
                        "Only inject, and watch your own application")});
}

}  // namespace

void define_drill(CLI::App& parent, invocation& chosen) {
  subcommand<drill_arguments> command(
      parent, chosen, "drill", "Rehearse an incident under load, and check what it costs",
      "  slotwise drill 127.0.0.1:7000 --compare --report drill.html\n"
      "  slotwise drill 127.0.0.1:7000 --scenario killed-primary --shard 1 --fail-back\n"
      "  slotwise drill 127.0.0.1:7000 --scenario game-day.json --no-load");
  command.add_url();
  command
      .add("--scenario", command->settings.scenario,
           "A JSON file, or one of " + drill::built_in_names())
      ->type_name("NAME|FILE");
  command.add_flag("--fail-back", command->settings.fail_back,
                   "Undo a failover that it caused, without asking");
  command.add_flag("--yes", command->yes, "Go ahead although not every node is on loopback");
  define_drill_steps(command);
  define_drill_load(command);
  command.add_cluster();
}

}  // namespace slotwise::program
