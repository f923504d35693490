// Reaching the cluster that the flags name: its keys in etcd, and its nodes.
#pragma once

#include <chrono>
#include <string>

#include <slotwise/error.hpp>
#include <slotwise/local/cluster_keys.hpp>
#include <slotwise/options.hpp>

#include "subcommands.hpp"

namespace slotwise::program {

/// Throws a `usage_error` if the flags name no cluster or contradict each other.
local::cluster_keys open_keys(const cluster_flags& cluster);

/// The options in `url`, which may be empty, for asking nodes questions. Throws if it is not valid.
options node_options(const std::string& url, std::chrono::milliseconds timeout);

/// The message of a failed question, and the cure if that is a flag.
std::string explain(const error& failure);

}  // namespace slotwise::program
