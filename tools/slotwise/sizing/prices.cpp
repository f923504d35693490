// Reads a price file.
#include "sizing/prices.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <slotwise/proto/quantity.hpp>
#include <slotwise/proto/text.hpp>

#include "server/cluster/json_document.hpp"
#include "server/cluster/text_file.hpp"
#include "usage/usage_error.hpp"

namespace slotwise::program::sizing {
namespace {

using server::located;

constexpr std::uint64_t price_file_version = 1;
constexpr std::size_t max_price_file_bytes = std::size_t{1} << 20U;
constexpr double max_hourly_price = 1e6;

/// Drives are sold by powers of ten, and memory by powers of two under either name.
constexpr std::array drive_units = {
    proto::unit{"", 1},         proto::unit{"B", 1},        proto::unit{"MB", 1e6},
    proto::unit{"MiB", 0x1p20}, proto::unit{"GB", 1e9},     proto::unit{"GiB", 0x1p30},
    proto::unit{"TB", 1e12},    proto::unit{"TiB", 0x1p40},
};

/// A number or a string, without the spaces that may have been typed around its parts.
std::string spelling_of(const located& field) {
  if (field->is_number()) return fmt::format("{:f}", field->get<double>());
  std::string text = field->is_string() ? field.text() : "";
  for (const std::string_view space : {" ", "\t", "\u00a0", "\u202f"}) {
    for (auto at = text.find(space); at != std::string::npos; at = text.find(space, at)) {
      text.erase(at, space.size());
    }
  }
  return text;
}

double read_capacity(const located& field, std::span<const proto::unit> units,
                     std::string_view example) {
  const std::string text = spelling_of(field);
  if (text == "0" || (field->is_number() && field->get<double>() == 0)) return 0;
  const auto bytes = proto::parse_quantity(text, units);
  if (!bytes || *bytes < 64 * 0x1p20 || *bytes >= proto::quantity_limit) {
    field.refuse(fmt::format(
        R"(must be a size of at least 64 MiB, with its unit and no comma, such as "{}")", example));
  }
  return *bytes;
}

std::int64_t read_price(const located& field, std::string_view currency) {
  const std::string spelt = spelling_of(field);
  std::string_view text = spelt;
  if (text.starts_with(currency)) text.remove_prefix(currency.size());
  if (text.ends_with(currency)) text.remove_suffix(currency.size());
  const double price = proto::parse_number<double>(text).value_or(0);
  if (!std::isfinite(price) || price < 1e-6 || price > max_hourly_price) {
    field.refuse(fmt::format(
        "must be an amount of {} from 0.000001 to 1000000, with no comma, such as 0.126",
        proto::readable(currency)));
  }
  return std::llround(price * 1e6);
}

machine_type read_machine(const located& entry, const price_list& so_far) {
  entry.allow_only({"name", "memory", "ssd", "price_per_hour"});
  const located name = entry.required("name");
  const located memory = entry.required("memory");
  machine_type read{.name = name.text(),
                    .memory_bytes = read_capacity(memory, proto::size_units(), "16 GiB")};
  if (read.name.empty()) name.refuse("must not be empty");
  if (std::ranges::count(so_far.machines, read.name, &machine_type::name) > 0) {
    name.refuse("an earlier machine has this name: give each its own");
  }
  if (read.memory_bytes == 0) memory.refuse("must not be 0");
  if (const auto ssd = entry.find("ssd")) {
    read.ssd_bytes = read_capacity(*ssd, drive_units, "3.84 TB");
  }
  read.hourly_micros = read_price(entry.required("price_per_hour"), so_far.currency);
  return read;
}

price_list parse_prices(std::string_view text) {
  const server::json_document document(text);
  const located top = document.top();
  top.allow_version(price_file_version);
  top.allow_only({"version", "currency", "hours_per_month", "machines"});
  top.required("version");

  price_list read;
  if (const auto currency = top.find("currency")) read.currency = currency->text();
  if (const auto hours = top.find("hours_per_month")) {
    read.hours_per_month = static_cast<std::int64_t>(hours->number(1, std::uint64_t{31} * 24));
  }
  const located machines = top.required("machines");
  for (const located& entry : machines.elements()) {
    read.machines.push_back(read_machine(entry, read));
  }
  if (std::ranges::count(read.machines, 0.0, &machine_type::ssd_bytes) ==
      std::ssize(read.machines)) {
    machines.refuse(R"(list at least one machine with an "ssd")");
  }
  return read;
}

}  // namespace

std::string_view built_in_prices() noexcept {
  return R"(// Machine types for `slotwise plan --prices FILE`. These are examples: put in your own.
// For an SSD, GB and TB are powers of ten, as drives are sold. For memory, GB means GiB.
{
  "version": 1,
  "currency": "$",
  "hours_per_month": 730,
  "machines": [
    {"name": "memory-16", "memory": "16 GiB", "price_per_hour": 0.126},
    {"name": "ssd-3840", "memory": "128 GiB", "ssd": "3.84 TB", "price_per_hour": 1.376}
  ]
})";
}

price_list read_prices(const std::string& file) {
  if (file.empty()) return parse_prices(built_in_prices());
  try {
    return parse_prices(server::read_text_file(file, max_price_file_bytes));
  } catch (const std::runtime_error& mistake) {
    throw usage_error(fmt::format("price file {}: {}", proto::readable(file), mistake.what()));
  }
}

}  // namespace slotwise::program::sizing
