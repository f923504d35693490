// The directory that holds a local cluster's files.
#include "cluster_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <vector>

#include <fmt/core.h>

#include <slotwise/local/cluster.hpp>
#include <slotwise/local/failure.hpp>
#include <slotwise/proto/text.hpp>

#include "scrape_config.hpp"

namespace slotwise::program {
namespace {

namespace fs = std::filesystem;

/// Also the sign that the nodes' directories beside it are ours to remove.
constexpr std::string_view url_file = "slotwise.url";
constexpr std::string_view meta_file = "slotwise.meta";

std::vector<fs::path> cluster_files(const fs::path& parent) {
  constexpr std::string_view prefix = "node-";
  std::vector<fs::path> found;
  for (const auto& entry : fs::directory_iterator(parent)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix) && proto::parse_number<unsigned>(name.substr(prefix.size()))) {
      found.push_back(entry.path());
    }
  }
  for (const fs::path& file : {local::topology_file_in(parent), local::etcd_directory_in(parent),
                               parent / meta_file, scrape_config_in(parent)}) {
    if (fs::exists(file)) found.push_back(file);
  }
  return found;
}

}  // namespace

cluster_directory::cluster_directory(fs::path path)
    : path_(std::move(path)), lock_(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (!lock_) throw local::failure("cannot use the directory " + path_.string(), errno);
  if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw local::failure(
        fmt::format("a cluster is starting or stopping in {}: wait for that", path_.string()));
  }
}

bool cluster_directory::holds_data() const {
  return fs::exists(local::topology_file_in(path_)) || fs::exists(local::etcd_directory_in(path_));
}

bool cluster_directory::claim(const local::engine& engine) const {
  if (!local::running_servers(path_).empty()) {
    throw local::failure(fmt::format(
        "a cluster is running in {}: stop it with `slotwise cluster down`, or choose another --dir",
        path_.string()));
  }
  if (const auto files = cluster_files(path_); !files.empty() && !fs::exists(path_ / url_file)) {
    throw local::failure(fmt::format("{} is in the way: remove it, or choose another --dir",
                                     files.front().string()));
  }
  if (holds_data()) {
    if (engine.is_slotwise()) return true;
    throw local::failure(
        fmt::format("{} holds the data of a cluster of slotwise-servers: leave out --engine, or "
                    "choose another --dir",
                    path_.string()));
  }
  clear();
  local::write_file(path_ / url_file, "");
  return false;
}

void cluster_directory::record(std::string_view url, std::string_view meta) const {
  if (!meta.empty()) local::write_file(path_ / meta_file, fmt::format("{}\n", meta));
  local::write_file(path_ / url_file, fmt::format("{}\n", url));
}

void cluster_directory::clear() const {
  for (const fs::path& file : cluster_files(path_)) fs::remove_all(file);
  fs::remove(path_ / url_file);
}

std::string meta_of(const fs::path& directory) {
  if (local::running_servers(directory).empty()) {
    throw local::failure(fmt::format(
        "no cluster is running in {}: start one with `slotwise cluster up`", directory.string()));
  }
  const std::string line = local::read_file(directory / meta_file);
  if (line.empty()) {
    throw local::failure(fmt::format(
        "the cluster in {} does not run on etcd, as only slotwise-servers do where etcd-server is "
        "installed: `slotwise topology` shows it",
        directory.string()));
  }
  return line.substr(0, line.find('\n'));
}

}  // namespace slotwise::program
