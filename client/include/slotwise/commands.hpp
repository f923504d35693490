// Every typed command. Both clients' headers include this one.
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
