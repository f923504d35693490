// Finding out which store some devices hold, and making one of blank devices.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "server/storage/device_io.hpp"
#include "server/storage/layout.hpp"
#include "server/storage/store.hpp"

namespace slotwise::storage {

using problem_sink = std::function<void(const std::string&)>;

/// Changes nothing. Devices that are to join have `label.devices` 0. Damage that loses nothing goes
/// to `mendable`, and what salvage could get over to `damaged`. For the rest it throws
/// `store_error`.
store_layout examine_devices(device_io& io, const store_options& options,
                             const problem_sink& mendable, const problem_sink& damaged);

/// Throws unless the store has the room for so many workers.
void require_room_for(const store_layout& layout, std::size_t workers);

/// Writes all superblocks for the next run, which declares every segment sealed and durable.
void begin_run(device_io& io, store_layout& layout);

/// Gives the number of blocks that cannot be read. They come out as bytes that pass no checksum.
std::size_t read_around_flaws(device_io& io, device_address at, const disk::buffer& into);

/// Throws if `error` is not 0.
void require_success(int error, const std::string& doing);

}  // namespace slotwise::storage
