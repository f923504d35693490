// The flags and help of `slotwise drill`.
#include <slotwise/slot.hpp>

#include "command_line/subcommand.hpp"
#include "drill/fault.hpp"

namespace slotwise::program {

using namespace std::chrono_literals;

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
  drill
      .add_number("--metrics-port", drill->metrics_port, 1, 65535,
                  "Serve the client's Prometheus metrics on this port of 127.0.0.1")
      ->default_str("");
  drill.add_flag("--yes", drill->yes, "Go ahead although not every node is on loopback");
}

}  // namespace slotwise::program
