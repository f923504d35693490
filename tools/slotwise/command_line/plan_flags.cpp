// The flags and help of `slotwise plan`.
#include <array>
#include <optional>
#include <span>

#include "command_line/subcommand.hpp"

namespace slotwise::program {
namespace {

struct amount_flag {
  const char* name;
  const char* type;
  const char* rule;
  std::span<const proto::unit> units;
  double least;
  double most;
};

void add_amount(subcommand<plan_arguments>& plan, const amount_flag& flag,
                std::optional<double>& value, const std::string& help) {
  const auto read = [flag, &value](const std::string& text) {
    value = proto::parse_quantity(text, flag.units);
    if (!value || *value < flag.least || *value > flag.most) {
      throw usage_error(fmt::format("{} takes {}", flag.name, flag.rule));
    }
  };
  plan.add_parsed(flag.name, read, help)->type_name(flag.type);
}

}  // namespace

void define_plan(CLI::App& parent, invocation& chosen) {
  static constexpr std::array percents = {proto::unit{"", 1}, proto::unit{"%", 1}};
  const auto sizes = proto::size_units();

  subcommand<plan_arguments> plan(parent, chosen, "plan",
                                  "Count the machines and the cost for data in DRAM and on SSD",
                                  "  slotwise plan --keys 2B --value-size 1KiB\n"
                                  "  slotwise plan --data 2400GiB --no-overheads\n"
                                  "  slotwise plan --print-prices > prices.json\n"
                                  "  slotwise plan 127.0.0.1:7000 --prices prices.json");
  plan.add("URL", plan->url, "A cluster to sample, or - for $SLOTWISE_URL. It is only read");
  const auto read_keys = [&keys = plan->keys](const std::string& text) {
    keys = static_cast<double>(count_between(1, 1'000'000'000'000, "--keys", text));
  };
  plan.add_parsed("--keys", read_keys, "How many keys, such as 2B; with a URL, to plan for growth")
      ->type_name("N");
  add_amount(plan, {"--key-size", "SIZE", "a size from 1 to 1MiB", sizes, 1, 0x1p20},
             plan->key_bytes, "The mean size of a key's name (32)");
  add_amount(plan, {"--value-size", "SIZE", "a size up to 1GiB, such as 1KiB", sizes, 0, 0x1p30},
             plan->value_bytes, "The mean size of a value");
  add_amount(plan,
             {"--data", "SIZE", "a size of at least 1MiB, with its unit, such as 2400GiB", sizes,
              0x1p20, 0x1p60},
             plan->data_bytes, "All names and values together, in one copy");
  add_amount(plan, {"--expiring", "N", "a percentage from 0 to 100", percents, 0, 100},
             plan->expiring_percent, "Percent of the keys that have a TTL (0)");
  plan.add_number("--replicas", plan->replicas, 0, 15, "For each shard");
  plan.add_number("--samples", plan->samples, 1, 1'000'000, "How many of a cluster's keys to size");
  plan.add("--prices", plan->prices, "Machine types and their prices (built-in examples)")
      ->type_name("FILE");
  plan.add_flag("--print-prices", plan->print_prices, "Print the built-in price file, to edit");
  plan.add_number("--memory-fill", plan->memory_fill_percent, 10, 100,
                  "Percent of a machine's memory that a node may take");
  plan.add_number("--ssd-fill", plan->ssd_fill_percent, 10, 90,
                  "Percent of its SSD that live records may take");
  plan.add_flag("--no-overheads", plan->no_overheads,
                "Count only names and values, and fill machines to the brim");
}

}  // namespace slotwise::program
