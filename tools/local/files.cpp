// Scratch directories, and small files read or written whole.
#include <slotwise/local/files.hpp>

#include <slotwise/local/failure.hpp>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace slotwise::local {

namespace fs = std::filesystem;

temporary_directory::temporary_directory() {
  std::string name = fs::temp_directory_path() / "slotwise-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw failure("cannot create " + name, errno);
  path_ = name;
}

temporary_directory::~temporary_directory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string read_file(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return std::move(text).str();
}

void write_file(const fs::path& file, std::string_view text) {
  const fs::path draft = file.string() + ".new";
  std::ofstream out(draft, std::ios::binary);
  if (out) fs::permissions(draft, fs::perms::owner_read | fs::perms::owner_write);
  if (!(out << text << std::flush)) throw failure("cannot write " + file.string(), errno);
  fs::rename(draft, file);
}

}  // namespace slotwise::local
