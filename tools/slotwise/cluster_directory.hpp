// The directory that holds a local cluster's files.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include <slotwise/local/descriptor.hpp>
#include <slotwise/local/engine.hpp>

namespace slotwise::program {

/// While it lives, no other `cluster up` or `cluster down` can work in the directory.
class cluster_directory {
public:
  /// Throws if `path` is not a directory, or another of those commands is at work there.
  explicit cluster_directory(std::filesystem::path path);

  /// Makes it ready for a cluster of `engine`. True if it holds the data of a stopped cluster of
  /// slotwise-servers, which then stays; the files of any other stopped cluster go. Throws if a
  /// cluster runs there, or if somebody else's files or another engine's data are in the way.
  bool claim(const local::engine& engine) const;

  /// Whether the nodes have data to write out when they stop.
  bool holds_data() const;

  /// Leaves the cluster's connection string, and its `--meta` if any, where scripts can read them.
  void record(std::string_view url, std::string_view meta) const;

  /// Removes what a cluster left in a directory that was claimed, and nothing else.
  void clear() const;

private:
  std::filesystem::path path_;
  local::descriptor lock_;
};

/// The `--meta` of the cluster that runs in `directory`. Throws if there is none.
std::string meta_of(const std::filesystem::path& directory);

}  // namespace slotwise::program
