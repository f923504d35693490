// The `slotwise` program: runs a subcommand, and turns its failure into a message and a status.
#include <csignal>
#include <exception>
#include <string_view>
#include <system_error>
#include <variant>

#include <slotwise/error.hpp>

#include "command_line.hpp"
#include "json_output.hpp"
#include "terminal.hpp"

namespace slotwise::program {
namespace {

exit_status run(const help_text& help) {
  print_line(help.text);
  return exit_status::done;
}

/// Says on standard error what went wrong, and with `as_json` on standard output too.
exit_status report_failure(const std::exception& failure, bool as_json) {
  const auto* const of_client = dynamic_cast<const bad_result_access*>(&failure);
  const bool is_usage = of_client != nullptr
                            ? of_client->error().kind() == errc::invalid_options
                            : dynamic_cast<const usage_error*>(&failure) != nullptr;
  print_notice(failure.what());
  try {
    if (as_json && of_client != nullptr) {
      print_json_error(of_client->error());
    } else if (as_json) {
      print_json_error(is_usage ? "usage" : "failed", failure.what());
    }
  } catch (const std::system_error& unwritable) {
    // A closed output may be the very failure that was just reported.
    if (std::string_view(unwritable.what()) != failure.what()) print_notice(unwritable.what());
  }
  return is_usage ? exit_status::wrong_usage : exit_status::failed;
}

exit_status run_program(std::vector<std::string> words) {
  bool as_json = asks_for_json(words);
  const auto run_chosen = [&as_json](const auto& arguments) {
    if constexpr (requires { arguments.json; }) as_json = arguments.json;
    return run(arguments);
  };
  try {
    return std::visit(run_chosen, parse_command_line(std::move(words)));
  } catch (const std::exception& failure) {
    return report_failure(failure, as_json);
  }
}

}  // namespace
}  // namespace slotwise::program

int main(int argc, char** argv) {
  // A closed pipe must unwind the stack like any other failure, so that a drill undoes its fault.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  return static_cast<int>(slotwise::program::run_program({argv + 1, argv + argc}));
}
