// The directory that holds a local cluster's files.
#pragma once

#include <filesystem>
#include <string_view>

#include <slotwise/local/descriptor.hpp>

namespace slotwise::program {

/// While it lives, no other `cluster up` or `cluster down` can work in the directory.
class cluster_directory {
public:
  /// Throws if `path` is not a directory, or another of those commands is at work there.
  explicit cluster_directory(std::filesystem::path path);

  /// Makes it ready for a new cluster, discarding the files of a stopped one. Throws if a cluster
  /// runs there, or if somebody else's files are in the way.
  void claim() const;

  /// Leaves the cluster's connection string where scripts can read it.
  void record_url(std::string_view url) const;

  /// Removes what a cluster left in a directory that was claimed, and nothing else.
  void clear() const;

private:
  std::filesystem::path path_;
  local::descriptor lock_;
};

}  // namespace slotwise::program
