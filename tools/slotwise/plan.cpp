// `slotwise plan`: the machines that some data needs in DRAM and on SSD, and what they cost.
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <slotwise/proto/quantity.hpp>

#include "json_output.hpp"
#include "sizing/fleet.hpp"
#include "sizing/sample.hpp"
#include "subcommands.hpp"
#include "terminal.hpp"
#include "usage/file_name.hpp"
#include "usage/url.hpp"

namespace slotwise::program {
namespace sizing {
namespace {

/// slotwise-server's default cache and backlog, and room for its buffers.
constexpr double server_memory_bytes = 512 * 0x1p20;

struct comparison {
  sampled_data data;
  price_list prices;
  fleet in_dram;
  fleet on_ssd;

  /// Negative if DRAM is the cheaper.
  double saving_percent() const {
    if (in_dram.monthly_cents == 0) return 0;
    const auto saved = static_cast<double>(in_dram.monthly_cents - on_ssd.monthly_cents);
    return std::round(1000 * saved / static_cast<double>(in_dram.monthly_cents)) / 10;
  }
};

footprint described_by(const plan_arguments& given) {
  if (given.data_bytes && !given.keys && !given.value_bytes) {
    if (given.no_overheads) return {.data_bytes = *given.data_bytes};
    throw usage_error(
        "overheads go by the key: add --keys or --value-size to --data, or use --no-overheads");
  }
  const int known = (given.keys ? 1 : 0) + (given.value_bytes ? 1 : 0) + (given.data_bytes ? 1 : 0);
  if (known != 2) {
    throw usage_error(
        "give two of --keys, --value-size and --data, or a URL to sample; see "
        "`slotwise plan --help`");
  }
  const double name_bytes = given.key_bytes.value_or(32);
  const double data_bytes = given.data_bytes.value_or(0);
  const double value_bytes =
      given.value_bytes.value_or(data_bytes / given.keys.value_or(1) - name_bytes);
  const double keys = given.keys.value_or(data_bytes / (name_bytes + value_bytes));
  if (value_bytes < 0) throw usage_error("--data is less than the keys' names: check --key-size");
  if (keys < 1) throw usage_error("--data is less than one key: is its unit missing?");

  footprint total;
  total.add(footprint_of({name_bytes, value_bytes}), keys);
  total.add(of_expiry, keys * given.expiring_percent.value_or(0) / 100);
  return total;
}

sampled_data gather(const plan_arguments& given) {
  if (given.url.empty()) return {.total = described_by(given)};
  if (given.key_bytes || given.value_bytes || given.data_bytes || given.expiring_percent) {
    throw usage_error("sizes come from the URL's cluster: of them, only --keys may go with it");
  }
  sampled_data sampled = sample_cluster(read_url(given.url), given.samples);
  if (given.keys) {
    const footprint today = std::exchange(sampled.total, {});
    sampled.total.add(today, *given.keys / today.keys);
  }
  return sampled;
}

comparison compare(const plan_arguments& given) {
  comparison made{.prices = read_prices(given.prices)};
  made.data = gather(given);
  const footprint& total = made.data.total;
  demand dram{.memory_bytes = total.data_bytes};
  demand ssd{.ssd_bytes = total.data_bytes};
  if (!given.no_overheads) {
    const double memory_share = given.memory_fill_percent / 100;
    dram = {.memory_bytes = total.valkey_bytes, .memory_share = memory_share};
    ssd = {total.index_bytes, total.log_bytes, memory_share, given.ssd_fill_percent / 100,
           server_memory_bytes};
  }
  const auto fit = [&](const demand& needed, std::string_view where) {
    auto best = cheapest_fleet(needed, given.replicas + 1, made.prices);
    if (best) return std::move(*best);
    throw std::runtime_error(fmt::format(
        "no machine type holds the data {}, even in 16384 shards: list a larger one", where));
  };
  made.in_dram = fit(dram, "in DRAM");
  made.on_ssd = fit(ssd, "on SSD");
  return made;
}

std::string with_commas(double whole) {
  std::string digits = fmt::format("{:.0f}", whole);
  for (std::size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, ",");
  return digits;
}

std::string money(std::int64_t cents, const std::string& currency) {
  const bool is_word = !currency.empty() && currency.back() >= 'A' && currency.back() <= 'z';
  const std::int64_t whole = cents / 100;
  return fmt::format("{}{}{}.{:02}", currency, is_word ? " " : "",
                     with_commas(static_cast<double>(whole)), cents % 100);
}

std::vector<std::string> row_of(const std::string& title, const fleet& machines,
                                const std::string& currency) {
  std::string kinds = fmt::format("{} x {}", machines.nodes, machines.machine.name);
  if (machines.voters > 0) kinds += fmt::format(", {} as voter", machines.voter.name);
  const auto used = [](double percent) {
    return percent > 0 ? fmt::format("{:.0f}%", percent) : "-";
  };
  return {title,
          kinds,
          std::to_string(machines.shards),
          used(machines.memory_percent),
          used(machines.ssd_percent),
          money(machines.monthly_cents, currency)};
}

void print_comparison(const comparison& made, const plan_arguments& given) {
  const footprint& total = made.data.total;
  const auto size = [](double bytes) { return proto::format_quantity(bytes, proto::size_units()); };
  std::string summary = size(total.data_bytes);
  if (total.keys > 0) summary += " in " + with_commas(total.keys) + " keys";
  if (made.data.samples > 0) summary += " (by " + counted(made.data.samples, "sample") + ")";
  print_line(fmt::format("{}, {} {}{}.", summary, given.replicas + 1,
                         given.replicas == 0 ? "copy" : "copies",
                         given.no_overheads ? ", without overheads" : ""));
  if (!given.no_overheads) {
    print_line(fmt::format("A copy takes {} in Valkey, or {} of SSD and {} of index in slotwise.",
                           size(total.valkey_bytes), size(total.log_bytes),
                           size(total.index_bytes)));
  }
  print_line("");
  print_table({{"", "MACHINES", "SHARDS", "MEMORY", "SSD", "A MONTH"},
               row_of("In DRAM", made.in_dram, made.prices.currency),
               row_of("On SSD", made.on_ssd, made.prices.currency)});
  const double saving = made.saving_percent();
  print_line(fmt::format("\nOn SSD it costs {:.1f}% {}. This sizes for space, not for load.",
                         std::abs(saving), saving < 0 ? "more" : "less"));
  if (given.prices.empty()) print_line("The prices are examples: see --print-prices and --prices.");
  for (const std::string& note : made.data.notes) print_line(escaped(note));
}

json json_of(const fleet& machines) {
  return {{"machine", machines.machine.name},
          {"shards", machines.shards},
          {"nodes", machines.nodes},
          {"voters", machines.voters},
          {"voter_machine", json_or_null(machines.voter.name)},
          {"memory_percent", std::round(machines.memory_percent * 10) / 10},
          {"ssd_percent", std::round(machines.ssd_percent * 10) / 10},
          {"monthly_cents", machines.monthly_cents}};
}

json json_of(const comparison& made, const plan_arguments& given) {
  const footprint& total = made.data.total;
  const auto whole = [](double figure) { return figure > 0 ? json(std::llround(figure)) : json(); };
  return {{"keys", whole(total.keys)},
          {"samples", made.data.samples},
          {"data_bytes", whole(total.data_bytes)},
          {"valkey_bytes", whole(total.valkey_bytes)},
          {"log_bytes", whole(total.log_bytes)},
          {"index_bytes", whole(total.index_bytes)},
          {"replicas_per_shard", given.replicas},
          {"overheads", !given.no_overheads},
          {"currency", made.prices.currency},
          {"dram", json_of(made.in_dram)},
          {"ssd", json_of(made.on_ssd)},
          {"saving_percent", made.saving_percent()},
          {"notes", made.data.notes}};
}

}  // namespace
}  // namespace sizing

exit_status run(const plan_arguments& arguments) {
  if (arguments.print_prices) {
    const std::string_view file = sizing::built_in_prices();
    arguments.json ? print_json(json::parse(file, nullptr, true, true)) : print_line(file);
    return exit_status::done;
  }
  require_file_name("--prices", arguments.prices);
  const sizing::comparison made = sizing::compare(arguments);
  if (arguments.json) {
    print_json(sizing::json_of(made, arguments));
  } else {
    sizing::print_comparison(made, arguments);
  }
  return exit_status::done;
}

}  // namespace slotwise::program
