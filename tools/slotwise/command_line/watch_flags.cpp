// The flags and help of `slotwise top` and `slotwise doctor`.
#include "command_line/subcommand.hpp"

namespace slotwise::program {

using namespace std::chrono_literals;

void define_top(CLI::App& parent, invocation& chosen) {
  subcommand<top_arguments> top(parent, chosen, "top",
                                "Watch rates, latency, space and lag by shard and zone",
                                "  slotwise top 127.0.0.1:7000\n"
                                "  slotwise top 127.0.0.1:7000 --json --count 0 --interval 10s");
  top.add_url();
  top.add_duration("--interval", top->interval, 100ms, 1h, "The pause between two surveys");
  top.add_number("--count", top->count, 0, 1'000'000'000,
                 "Print so many reports as plain text, as is done once into a pipe; 0 is no end")
      ->default_str("")
      ->each([&plain = top->plain](const std::string& /*text*/) { plain = true; });
  top.add_flag("--keys", top->keys, "Show the first key of each slow command");
}

void define_doctor(CLI::App& parent, invocation& chosen) {
  subcommand<doctor_arguments> doctor(
      parent, chosen, "doctor", "Look for what is wrong with a cluster, and exit with 1 if any",
      "  slotwise doctor 127.0.0.1:7000\n"
      "  slotwise doctor - --quiet --ignore shared-zone,crowded-zone");
  auto& limits = doctor->limits;
  doctor.add_url();
  doctor.add("--ignore", doctor->ignored, "Checks to leave out, with commas between")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->default_str("")
      ->check(CLI::IsMember(doctor::check_names()));
  doctor.add_flag("--quiet", doctor->quiet, "Print nothing if there is no finding");
  doctor.add_duration("--sample", doctor->sample, 100ms, 1h, "How long to watch the load");
  doctor.add_number("--hot", limits.hot_percent, 0, 10'000,
                    "Percent of a core that any one slot may take");
  doctor.add_number("--full", limits.full_percent, 1, 100,
                    "Percent of its limit at which a node is nearly full");
  doctor.add_duration("--slow", limits.slow, 1us, 1h, "From when a command is slow");
  doctor.add_duration("--since", limits.since, 1s, 720h, "How far back to read the slow logs");
  doctor.add_number("--certificate-days", limits.certificate_days, 0, 3650,
                    "How long certificates must still be valid");
}

}  // namespace slotwise::program
