// The flags and help of `slotwise import`, `backup` and `restore`.
#include "command_line/subcommand.hpp"

namespace slotwise::program {
namespace {

void read_transfer_rate(std::string_view text, transfer::job_settings& job) {
  if (text.ends_with("/s")) text.remove_suffix(2);
  const auto keys = proto::parse_number<std::uint64_t>(text);
  if (keys && *keys > 0) {
    job.keys_per_second = *keys;
  } else if (const auto bytes = parse_byte_rate(text)) {
    job.bytes_per_second = *bytes;
  } else {
    throw usage_error("--rate takes a number of keys, or a size of at least 1KiB such as 50MiB");
  }
}

template <class Arguments>
void add_job_flags(subcommand<Arguments>& command) {
  using namespace std::chrono_literals;
  transfer::job_settings& job = command->job;
  command.add_number("--jobs", job.jobs, 1, 256, "How many threads work on keys");
  command
      .add_parsed(
          "--rate", [&job](const std::string& text) { read_transfer_rate(text, job); },
          "The most in a second: keys, as in 20000, or bytes, as in 50MiB (no limit)")
      ->type_name("N|SIZE");
  command.add_duration("--timeout", job.timeout, 100ms, 24h,
                       "How long a command may take, and a shard may be away");
  if constexpr (requires { command->verify; }) {
    command.add_duration("--ttl-tolerance", job.ttl_tolerance, 1us, 24h,
                         "How far apart two expiries may be and count as the same");
  }
  command.add_duration("--progress", job.progress_every, 10ms, 24h,
                       "How often to tell of progress");
}

constexpr const char* source_help = "A connection string, or - for $SLOTWISE_FROM_URL";
constexpr const char* target_help = "A connection string, or - for $SLOTWISE_TO_URL";
constexpr const char* replace_help = "Overwrite keys that the target has with another value";

void define_import(CLI::App& parent, invocation& chosen) {
  subcommand<import_arguments> copy(
      parent, chosen, "import", "Copy every key to another cluster, or compare the two",
      "  slotwise import --from old:6379 --to new:7000 --rate 50MiB\n"
      "  slotwise import --from old:6379 --to new:7000 --verify --repair");
  copy.add("--from", copy->from, source_help)->type_name("URL")->required();
  copy.add("--to", copy->to, target_help)->type_name("URL")->required();
  auto* const verify =
      copy.add_flag("--verify", copy->verify, "Copy nothing, and compare keys, values and TTLs");
  auto* const repair =
      copy.add_flag("--repair", copy->repair, "Copy the keys that differ or are missing")
          ->needs(verify);
  copy.add_flag("--delete-extra", copy->delete_extra, "Delete the keys that only the target has")
      ->needs(repair);
  copy.add_flag("--replace", copy->replace, replace_help)->excludes(verify);
  copy.add_flag("--dry-run", copy->dry_run, "Only list what the source uses and the target lacks")
      ->excludes(verify);
  copy.add("--state", copy->state_file, "Where to note progress, to resume from (a file here)")
      ->type_name("FILE");
  add_job_flags(copy);
}

void define_backup(CLI::App& parent, invocation& chosen) {
  subcommand<backup_arguments> backup(parent, chosen, "backup",
                                      "Write every key of a running cluster to a file",
                                      "  slotwise backup --from 127.0.0.1:7000 --to monday.backup");
  backup.add("--from", backup->from, source_help)->type_name("URL")->required();
  backup.add("--to", backup->file, "The backup to write")->type_name("FILE")->required();
  backup.add_flag("--replace", backup->replace, "Overwrite the file, once the new one is whole");
  add_job_flags(backup);
}

void define_restore(CLI::App& parent, invocation& chosen) {
  subcommand<restore_arguments> restore(
      parent, chosen, "restore", "Check a backup, and write its keys to a cluster",
      "  slotwise restore --from monday.backup --to 127.0.0.1:7000\n"
      "  slotwise restore --from monday.backup --dry-run");
  restore.add("--from", restore->file, "The backup to read")->type_name("FILE")->required();
  restore.add("--to", restore->to, target_help)->type_name("URL");
  auto* const verify = restore.add_flag("--verify", restore->verify,
                                        "Write nothing, and compare its keys with the target's");
  restore.add_flag("--replace", restore->replace, replace_help)->excludes(verify);
  restore.add_flag("--dry-run", restore->dry_run, "Only check the backup, and the target if given")
      ->excludes(verify);
  add_job_flags(restore);
}

}  // namespace

void define_transfers(CLI::App& parent, invocation& chosen) {
  define_import(parent, chosen);
  define_backup(parent, chosen);
  define_restore(parent, chosen);
}

}  // namespace slotwise::program
