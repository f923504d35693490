// `slotwise cli`: runs the command on the command line, or one for each line of input.
#include <unistd.h>

#include <iostream>
#include <span>
#include <vector>

#include <slotwise/client.hpp>
#include <slotwise/proto/key_split.hpp>
#include <slotwise/proto/text.hpp>

#include "cli/answer.hpp"
#include "cli/input.hpp"
#include "subcommands.hpp"
#include "usage/url.hpp"

namespace slotwise::program {
namespace {

using cli::split_answer;

std::optional<address> read_node(const std::string& text) {
  if (text.empty()) return std::nullopt;
  auto node = address::parse(text);
  if (!node || text.find_first_of("@/") != std::string::npos) {
    throw usage_error("--node takes HOST:PORT, as `slotwise topology` shows it");
  }
  return node;
}

class session {
public:
  explicit session(const cli_arguments& arguments)
      : node_(read_node(arguments.node)),
        db_(client::connect(read_url(arguments.url)).value()),
        json_(arguments.json) {}

  void run(std::span<const std::string> words) { report(execute(words)); }

  void run_lines(std::streambuf& input, bool interactive) {
    while (true) {
      if (interactive) std::cerr << "slotwise> ";
      const auto line = cli::read_line(input);
      if (!line) return;
      const auto words = cli::split_words(*line);
      if (!words) {
        report(result<reply>(words.error()));
      } else if (interactive && is_farewell(*words)) {
        return;
      } else if (!words->empty()) {
        run(*words);
      }
    }
  }

  exit_status status() const noexcept { return status_; }

private:
  static bool is_farewell(const std::vector<std::string>& words) {
    return words.size() == 1 && (proto::equal_ignoring_case(words.front(), "quit") ||
                                 proto::equal_ignoring_case(words.front(), "exit"));
  }

  cli::answer execute(std::span<const std::string> words) {
    if (node_) return db_.exec(cmd::call(words).on(*node_));
    const std::vector<std::string_view> views(words.begin(), words.end());
    const proto::key_split* const split = proto::split_of(views, *db_.topology());
    if (split == nullptr) return db_.call(words);

    batch<reply> parts;
    for (std::size_t i = 1; i < words.size(); i += split->words_per_key) {
      parts.add(cmd::call(split->name, words.subspan(i, split->words_per_key)));
    }
    split_answer outcome{split->how, db_.exec(parts)};
    for (auto& key : outcome.keys) {
      // A part is an MGET too, because GET fails on a key of another type where MGET gives null.
      if (key && key->elements().size() == 1) key = reply(key->elements().front());
    }
    return outcome;
  }

  void report(const cli::answer& outcome) {
    if (!cli::succeeded(outcome)) status_ = exit_status::failed;
    if (json_) {
      cli::print_as_json(outcome);
    } else {
      cli::print_as_text(outcome);
    }
  }

  std::optional<address> node_;
  client db_;
  bool json_;
  exit_status status_ = exit_status::done;
};

}  // namespace

exit_status run(const cli_arguments& arguments) {
  // Unsynchronised, std::cin has a buffer of its own and does not lock for each byte.
  std::ios::sync_with_stdio(false);
  session commands(arguments);
  if (arguments.command.empty()) {
    commands.run_lines(*std::cin.rdbuf(), ::isatty(STDIN_FILENO) != 0);
  } else {
    commands.run(arguments.command);
  }
  return commands.status();
}

}  // namespace slotwise::program
