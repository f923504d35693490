// What the `--json` output of all subcommands has in common.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include <slotwise/error.hpp>
#include <slotwise/slot.hpp>

namespace slotwise::program {

using json = nlohmann::ordered_json;

/// A string, or `{"base64": ...}` if `bytes` are not UTF-8.
json json_bytes(std::string_view bytes);

/// A string, or null if `text` is empty.
json json_or_null(const std::string& text);

/// A number, or null if there is none.
json json_or_null(std::optional<double> number);

/// `[[first, last], ...]`.
json json_slots(const std::vector<slot_range>& slots);

/// `{"error": {"code", "delivery", "message"}}`.
json json_error(const error& failure);

/// These write one line to standard output, and flush it.
void print_json(const json& document);
void print_json_error(const error& failure);

/// The same for a failure that is not the client's, and so has a null `delivery`.
void print_json_error(std::string_view code, std::string_view message);

}  // namespace slotwise::program
