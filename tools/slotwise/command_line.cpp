// Parses the command line.
#include "command_line.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include <slotwise/version.hpp>

#include "command_line/subcommand.hpp"
#include "usage/mistake.hpp"

namespace slotwise::program {
namespace {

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

  const std::string cause =
      choices.empty() ? describe_mistake(problem.what(), words, top.remaining(true))
                      : "expected one of the subcommands " + CLI::detail::join(choices, ", ");
  return fmt::format("{}; see `{} --help`", cause, name);
}

}  // namespace

bool asks_for_json(std::vector<std::string> words) {
  take_data(words);
  return std::ranges::find(words, "--json") != words.end();
}

invocation parse_command_line(std::vector<std::string> words) {
  const std::vector<std::string> data = take_data(words);
  invocation chosen;
  CLI::App app("Talk to, run, drill and watch a Valkey or Redis Cluster", "slotwise");
  app.set_version_flag("--version", "slotwise " SLOTWISE_VERSION_STRING);
  app.require_subcommand(1);
  define_cli(app, chosen, data);
  define_topology(app, chosen);
  define_route(app, chosen, data);
  define_cluster(app, chosen);
  define_transfers(app, chosen);
  define_drill(app, chosen);
  define_plan(app, chosen);
  define_top(app, chosen);
  define_doctor(app, chosen);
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
