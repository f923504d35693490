// `slotwise import`: copies every key from one cluster to another, or compares the two.
#include <limits>
#include <optional>

#include <fmt/core.h>

#include "subcommands.hpp"
#include "terminal.hpp"
#include "transfer/checkpoint.hpp"
#include "transfer/live_origin.hpp"
#include "transfer/preflight.hpp"
#include "transfer/runner.hpp"
#include "transfer/verification.hpp"
#include "transfer/writer.hpp"
#include "usage/file_name.hpp"

namespace slotwise::program {
namespace transfer {
namespace {

class import_job {
public:
  explicit import_job(const import_arguments& arguments)
      : arguments_(arguments),
        source_(side::source, arguments.from, arguments.job),
        target_(side::target, arguments.to, arguments.job) {
    require_distinct(source_, target_);
    if (!arguments.verify || arguments.repair) require_primaries(target_);
  }

  /// Looks at the types of about `sample` keys, and tells whether all is well.
  bool preflight(std::uint64_t sample) {
    findings found;
    find_missing_commands(source_, target_, found);
    find_missing_types(count_types(source_, sample), source_.key_count() > sample, source_.engine(),
                       target_, found);
    find_missing_field_expiry(hashes_with_field_expiry(source_), target_, found);
    find_left_behind(source_, found);
    find_clock_skew(source_, target_, found);
    find_eviction(target_, found);
    if (!arguments_.json) {
      print_line(escaped(fmt::format("From {} with {} keys, to {} with {}.", source_.engine(),
                                     source_.key_count(), target_.engine(), target_.key_count())));
    }
    print_findings(found, arguments_.json);
    return found.empty();
  }

  exit_status copy() {
    checkpoint state(arguments_.state_file, source_, target_);
    preflight(10'000);
    writer out(target_, state.job(), arguments_.replace ? nullptr : &state.written(),
               arguments_.job.ttl_tolerance);
    live_origin keys(source_, arguments_.job);
    if (state.is_resumed()) take_up(state, out, keys);
    state.save();

    const auto write = [&](std::vector<record>& group) { return out.write(group); };
    report results(arguments_.json,
                   {fate::copied, fate::same, fate::gone, fate::conflict, fate::failed});
    results.begin("copying", source_.key_count(), state.keys_done());
    try {
      run_pass({keys, write, {&source_, &target_}, &state}, arguments_.job, results);
      target_.require_same_primaries();
    } catch (const std::exception&) {
      print_notice("the import is unfinished: the same command goes on from " +
                   state.file().string());
      throw;
    }
    state.remove();
    return results.finish();
  }

  exit_status verify() {
    if (arguments_.delete_extra && !live_origin(source_, arguments_.job, reading::names).next()) {
      throw usage_error(
          "the source has no keys, so --delete-extra would empty the target: check --from and its "
          "database");
    }
    std::optional<writer> mender;
    if (arguments_.repair) {
      mender.emplace(target_, id_of_pair(source_, target_), nullptr, arguments_.job.ttl_tolerance);
      mender->sweep();
    }
    report results(arguments_.json,
                   {fate::same, fate::different, fate::repaired, fate::gone, fate::failed});

    live_origin ours(source_, arguments_.job);
    const auto compare = [&](std::vector<record>& group) {
      return compare_keys(group, target_, arguments_.job.ttl_tolerance,
                          mender ? &*mender : nullptr);
    };
    results.begin("comparing", source_.key_count());
    run_pass({ours, compare, {&source_, &target_}}, arguments_.job, results);

    live_origin theirs(target_, arguments_.job, reading::names);
    const auto look_up = [&](std::vector<record>& group) {
      return find_extra_keys(keys_of(group), source_, target_, arguments_.delete_extra);
    };
    results.begin("looking for extra keys", target_.key_count());
    run_pass({theirs, look_up, {&source_, &target_}}, arguments_.job, results);
    target_.require_same_primaries();
    return results.finish();
  }

private:
  void take_up(checkpoint& state, writer& out, live_origin& keys) {
    out.sweep();
    if (!state.has_same_primaries()) {
      print_notice("a primary of the target has restarted or changed since: starting over");
      state.start_over();
    } else if (target_.key_count() * 2 < state.keys_done()) {
      print_notice("the target has lost most of what an earlier run copied: starting over");
      state.start_over();
    } else {
      print_notice(
          fmt::format("resuming after {} keys, from {}", state.keys_done(), state.file().string()));
    }
    keys.resume(state.cursor(), state.problems());
  }

  const import_arguments& arguments_;
  database source_;
  database target_;
};

}  // namespace
}  // namespace transfer

exit_status run(const import_arguments& arguments) {
  require_file_name("--state", arguments.state_file);
  transfer::import_job job(arguments);
  if (arguments.verify) return job.verify();
  if (!arguments.dry_run) return job.copy();
  const bool is_clear = job.preflight(std::numeric_limits<std::uint64_t>::max());
  if (arguments.json) {
    transfer::print_json_verdict(is_clear);
  } else {
    print_line("This was a dry run: nothing was copied.");
  }
  return is_clear ? exit_status::done : exit_status::failed;
}

}  // namespace slotwise::program
