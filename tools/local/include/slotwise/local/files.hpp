// Scratch directories, and small files read or written whole.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace slotwise::local {

/// A new private directory under `$TMPDIR`, removed with its contents on destruction.
class temporary_directory {
public:
  temporary_directory();
  temporary_directory(const temporary_directory&) = delete;
  temporary_directory& operator=(const temporary_directory&) = delete;
  ~temporary_directory();

  const std::filesystem::path& path() const noexcept { return path_; }

private:
  std::filesystem::path path_;
};

/// Empty if the file cannot be read.
std::string read_file(const std::filesystem::path& file);

/// Replaces `file` in one step with one that only its owner can read.
void write_file(const std::filesystem::path& file, std::string_view text);

}  // namespace slotwise::local
