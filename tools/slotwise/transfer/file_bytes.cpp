// Small steps of file handling.
#include "transfer/file_bytes.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <slotwise/local/failure.hpp>

namespace slotwise::program::transfer {

void append_fixed(std::string& out, std::uint64_t number) {
  for (unsigned shift = 0; shift < 64; shift += 8) out += static_cast<char>(number >> shift);
}

std::uint64_t fixed_at(std::string_view bytes, std::size_t offset) {
  std::uint64_t number = 0;
  for (std::size_t i = 8; i-- > 0;) {
    number = (number << 8U) | static_cast<std::uint8_t>(bytes.at(offset + i));
  }
  return number;
}

local::descriptor lock_file(const std::filesystem::path& file, const std::string& if_taken) {
  local::descriptor opened(::open(file.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!opened) throw local::failure("cannot write " + file.string(), errno);
  if (::flock(opened.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw local::failure(if_taken);
  }
  return opened;
}

std::string read_at(const local::descriptor& file, std::uint64_t offset, std::size_t size,
                    const std::filesystem::path& name) {
  std::string bytes(size, '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t got =
        ::pread(file.get(), bytes.data() + done, size - done, static_cast<off_t>(offset + done));
    if (got < 0 && errno != EINTR) throw local::failure("cannot read " + name.string(), errno);
    if (got == 0) bytes.resize(done);
    if (got > 0) done += static_cast<std::size_t>(got);
  }
  return bytes;
}

void write_at(const local::descriptor& file, std::uint64_t offset, std::string_view bytes,
              const std::filesystem::path& name) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written = ::pwrite(file.get(), bytes.data() + done, bytes.size() - done,
                                     static_cast<off_t>(offset + done));
    if (written < 0 && errno != EINTR) throw local::failure("cannot write " + name.string(), errno);
    if (written > 0) done += static_cast<std::size_t>(written);
  }
}

void cut_to(const local::descriptor& file, std::uint64_t size, const std::filesystem::path& name) {
  if (::ftruncate(file.get(), static_cast<off_t>(size)) != 0) {
    throw local::failure("cannot write " + name.string(), errno);
  }
}

}  // namespace slotwise::program::transfer
