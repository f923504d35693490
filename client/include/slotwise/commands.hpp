// Every typed command. Both clients' headers include this one.
#pragma once

#include <slotwise/batch.hpp>
#include <slotwise/cmd/hashes.hpp>
#include <slotwise/cmd/keys.hpp>
#include <slotwise/cmd/strings.hpp>
