// The commands on each type of data, publishing, and `batch`. Both clients' headers include this
// one. These have headers of their own: each_node, mixed_batch, scan, script, transaction, wait and
// watch.
//
// The setters of the types of options and ranges in cmd/, such as `set_options().ttl(30s)`, copy
// what they are given, and return a reference to their object. So pass a chain on a temporary
// straight to its command, or keep it by value (`auto`), never by reference (`const auto&`). A
// command refers to nothing that it was built from.
#pragma once

#include <slotwise/batch.hpp>
#include <slotwise/cmd/bitmaps.hpp>
#include <slotwise/cmd/consumer_groups.hpp>
#include <slotwise/cmd/database.hpp>
#include <slotwise/cmd/geo.hpp>
#include <slotwise/cmd/hashes.hpp>
#include <slotwise/cmd/hyperloglog.hpp>
#include <slotwise/cmd/keys.hpp>
#include <slotwise/cmd/lists.hpp>
#include <slotwise/cmd/pubsub.hpp>
#include <slotwise/cmd/sets.hpp>
#include <slotwise/cmd/sorted_sets.hpp>
#include <slotwise/cmd/streams.hpp>
#include <slotwise/cmd/strings.hpp>
