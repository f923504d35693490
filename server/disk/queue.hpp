// The one seam between the storage engine and its devices.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace slotwise::disk {

/// Memory for I/O starts on a multiple of this, and so do the offsets and sizes of writes.
inline constexpr std::size_t block_bytes = 4096;

/// A write that power cuts short leaves each sector either old or new.
inline constexpr std::size_t sector_bytes = 512;

struct device_info {
  std::string name;              ///< Its path, for messages.
  std::uint64_t size_bytes = 0;  ///< When it was opened.
  bool grows = false;            ///< A file, which `allocate` extends; otherwise a block device.
  std::uint32_t read_alignment = block_bytes;  ///< Of a read's offset and size. A power of two.
};

/// One request. Its owner keeps it and its memory alive until `finished`, or the queue's end.
class operation {
public:
  enum class kind : std::uint8_t {
    read,
    write,
    sync,      ///< Makes durable the device's size and every write that finished before it began.
    allocate,  ///< Reserves a range of a file, so that no write to it can run out of space.
  };

  kind what = kind::read;
  std::uint32_t device = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  char* data = nullptr;

  /// `error` is 0 if all of it was done, and otherwise an errno: ENODATA for a read past the end.
  /// May start operations, and may destroy this one.
  virtual void finished(int error) = 0;

protected:
  ~operation() = default;
};

/// One thread's way to all devices. Operations run in any order. Destroying a queue waits for those
/// that the kernel has, and finishes none.
class queue {
public:
  virtual ~queue() = default;

  virtual std::span<const device_info> devices() const noexcept = 0;

  /// Takes any number of operations, so callers set their own limits. Never calls `finished`.
  virtual void start(operation& work) = 0;

  /// Sends what was started to the devices and finishes what they have done, without blocking.
  /// What those operations start in turn is sent too. Gives the number finished.
  virtual std::size_t poll() = 0;

  /// As `poll`, but blocks until it has finished one. Some operation must be under way.
  virtual void wait() = 0;

  /// Readable when `poll` has something to finish, for an event loop. `poll` resets it.
  virtual int descriptor() const noexcept = 0;
};

}  // namespace slotwise::disk
