// `slotwise backup`: writes every key of a running cluster to a file.
#include <filesystem>

#include "subcommands.hpp"
#include "terminal.hpp"
#include "transfer/backup_writer.hpp"
#include "transfer/live_origin.hpp"
#include "transfer/preflight.hpp"
#include "transfer/runner.hpp"
#include "usage/file_name.hpp"

namespace slotwise::program {

exit_status run(const backup_arguments& arguments) {
  using namespace transfer;
  require_file_name("--to", arguments.file);
  database source(side::source, arguments.from, arguments.job);
  findings found;
  find_left_behind(source, found);
  backup_writer out(arguments.file, arguments.replace);
  print_findings(found, arguments.json);

  const std::int64_t started_at_ms = source.now_ms();
  live_origin keys(source, arguments.job);
  const auto write = [&](std::vector<record>& group) { return out.write(group); };
  transfer::report results(arguments.json, {fate::copied, fate::gone, fate::failed});
  results.begin("backing up", source.key_count());
  run_pass({keys, write, {&source}}, arguments.job, results);
  const std::filesystem::path written = out.finish({.engine = source.engine(),
                                                    .started_at_ms = started_at_ms,
                                                    .finished_at_ms = source.now_ms(),
                                                    .failed_keys = results.count(fate::failed)});
  if (written != arguments.file) {
    print_notice("the earlier backup was kept, since this one lacks keys: it is " +
                 written.string());
  }
  return results.finish();
}

}  // namespace slotwise::program
