// Makes a memory cgroup of version 1 or 2, as near to this process's own as the kernel allows.
#include "servers/memory_limit.hpp"

#include <unistd.h>

#include <fstream>
#include <optional>
#include <sstream>

#include <slotwise/local/failure.hpp>
#include <slotwise/local/files.hpp>

namespace slotwise::bench {
namespace {

namespace fs = std::filesystem;

struct hierarchy {
  fs::path parent;
  const char* limit_file;
  const char* swap_file;  ///< Takes 0 to rule swap out.
};

/// The path in the line `number:controllers:path` of /proc/self/cgroup.
std::optional<fs::path> own_group(std::string_view controllers) {
  const std::string label = ':' + std::string(controllers) + ":/";
  std::istringstream lines(local::read_file("/proc/self/cgroup"));
  for (std::string line; std::getline(lines, line);) {
    if (line.find(label) == line.find(':')) return line.substr(line.find(':') + label.size());
  }
  return std::nullopt;
}

hierarchy find_hierarchy() {
  const fs::path root = "/sys/fs/cgroup";
  if (const auto own = own_group("memory")) {
    // A container sees its own group at the root.
    const fs::path whole = root / "memory" / *own;
    return {fs::exists(whole) ? whole : root / "memory", "memory.limit_in_bytes",
            "memory.swappiness"};
  }
  // In version 2 only the root may have both processes and limited children, so ours is a sibling.
  const auto own = own_group("");
  if (!own) throw local::failure("this kernel has no memory cgroups");
  return {root / own->parent_path(), "memory.max", "memory.swap.max"};
}

bool write_setting(const fs::path& file, std::uint64_t value) {
  // Opened for reading too, so that a file which the kernel does not offer is not created.
  return static_cast<bool>(std::fstream(file) << value << std::flush);
}

}  // namespace

memory_limit::memory_limit(std::uint64_t bytes) {
  const hierarchy found = find_hierarchy();
  std::string name = found.parent / "slotwise-bench-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) {
    throw local::failure("cannot make a cgroup in " + found.parent.string(), errno);
  }
  group_ = name;
  if (!write_setting(group_ / found.limit_file, bytes)) {
    ::rmdir(group_.c_str());
    throw local::failure("the cgroups in " + found.parent.string() + " take no memory limit");
  }
  write_setting(group_ / found.swap_file, 0);  // Absent where there is no swap.
}

memory_limit::~memory_limit() { ::rmdir(group_.c_str()); }

std::vector<std::string> memory_limit::launcher() const {
  return {"sh", "-c", R"(echo $$ >"$0" && exec "$@")", group_ / "cgroup.procs"};
}

}  // namespace slotwise::bench
