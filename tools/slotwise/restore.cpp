// `slotwise restore`: checks a backup, and then writes its keys to a cluster or compares them.
#include <ctime>
#include <optional>

#include <fmt/chrono.h>
#include <nlohmann/json.hpp>

#include <slotwise/local/files.hpp>

#include "json_output.hpp"
#include "subcommands.hpp"
#include "terminal.hpp"
#include "transfer/backup_reader.hpp"
#include "transfer/preflight.hpp"
#include "transfer/runner.hpp"
#include "transfer/verification.hpp"
#include "transfer/writer.hpp"
#include "usage/file_name.hpp"

namespace slotwise::program {
namespace transfer {
namespace {

json json_summary(const backup_summary& summary) {
  return {{"engine", summary.engine},
          {"started_unix_seconds", static_cast<double>(summary.started_at_ms) / 1000},
          {"finished_unix_seconds", static_cast<double>(summary.finished_at_ms) / 1000},
          {"keys", summary.keys},
          {"failed_keys", summary.failed_keys},
          {"hashes_with_field_expiry", summary.hashes_with_field_expiry},
          {"types", summary.types}};
}

void print_summary(const backup_summary& summary, bool as_json) {
  if (as_json) return print_json({{"backup", json_summary(summary)}});
  const auto utc = [](std::int64_t unix_ms) { return fmt::gmtime(std::time_t{unix_ms / 1000}); };
  print_line(
      escaped(fmt::format("The backup is sound: {} of {}, read from {:%F %T} to {:%F %T} UTC.",
                          counted(summary.keys, "key"), summary.engine, utc(summary.started_at_ms),
                          utc(summary.finished_at_ms))));
}

findings check_restore(const backup_summary& summary, const database* target) {
  findings found;
  if (summary.failed_keys > 0) {
    found.push_back({"incomplete", "backup",
                     fmt::format("it lacks {} that could not be read when it was made",
                                 counted(summary.failed_keys, "key"))});
  }
  if (target != nullptr) {
    find_missing_types(summary.types, false, summary.engine, *target, found);
    find_missing_field_expiry(summary.hashes_with_field_expiry, *target, found);
    find_eviction(*target, found);
  }
  return found;
}

exit_status restore_keys(const restore_arguments& arguments, backup_reader& backup,
                         database& target) {
  // A backup may hold a key twice. The ledger's file is gone at once, and so outlives no kill.
  ledger written(local::temporary_directory().path() / "keys", "");
  writer out(target, backup.id(), arguments.replace ? nullptr : &written,
             arguments.job.ttl_tolerance);
  if (!arguments.verify) {
    require_primaries(target);
    out.sweep();
  }
  const auto act = [&](std::vector<record>& group) {
    return arguments.verify ? compare_keys(group, target, arguments.job.ttl_tolerance, nullptr)
                            : out.write(group);
  };
  report results(
      arguments.json,
      arguments.verify
          ? std::vector{fate::same, fate::different, fate::gone, fate::failed}
          : std::vector{fate::copied, fate::same, fate::gone, fate::conflict, fate::failed});
  results.begin(arguments.verify ? "comparing" : "restoring", backup.summary().keys);
  run_pass({backup, act, {&target}}, arguments.job, results);
  target.require_same_primaries();
  return results.finish(backup.summary().failed_keys == 0);
}

}  // namespace
}  // namespace transfer

exit_status run(const restore_arguments& arguments) {
  require_file_name("--from", arguments.file);
  if (arguments.to.empty() && !arguments.dry_run) {
    throw usage_error("--to is required, unless --dry-run only checks the backup");
  }
  std::optional<transfer::database> target;
  if (!arguments.to.empty()) target.emplace(transfer::side::target, arguments.to, arguments.job);
  transfer::backup_reader backup(arguments.file);
  transfer::print_summary(backup.summary(), arguments.json);
  const auto found = transfer::check_restore(backup.summary(), target ? &*target : nullptr);
  transfer::print_findings(found, arguments.json);
  if (!arguments.dry_run) return transfer::restore_keys(arguments, backup, *target);
  if (arguments.json) transfer::print_json_verdict(found.empty());
  return found.empty() ? exit_status::done : exit_status::failed;
}

}  // namespace slotwise::program
