// The `slotwise` program: runs a subcommand, and turns its failure into a message and a status.
#include <csignal>
#include <exception>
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

template <class Arguments>
exit_status run_subcommand(const Arguments& arguments) {
  try {
    return run(arguments);
  } catch (const bad_result_access& failed) {
    if constexpr (requires { arguments.json; }) {
      if (arguments.json) print_json_error(failed.error());
    }
    if (failed.error().kind() == errc::invalid_options) throw usage_error(failed.what());
    throw;
  }
}

exit_status run_program(std::vector<std::string> words) {
  try {
    return std::visit([](const auto& arguments) { return run_subcommand(arguments); },
                      parse_command_line(std::move(words)));
  } catch (const usage_error& mistake) {
    print_notice(mistake.what());
    return exit_status::wrong_usage;
  } catch (const std::exception& failure) {
    print_notice(failure.what());
    return exit_status::failed;
  }
}

}  // namespace
}  // namespace slotwise::program

int main(int argc, char** argv) {
  // A closed pipe must unwind the stack like any other failure, so that a drill undoes its fault.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  return static_cast<int>(slotwise::program::run_program({argv + 1, argv + argc}));
}
