// The directory that holds a local cluster's files.
#pragma once

#include <filesystem>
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

  /// Leaves the cluster's connection string where scripts can read it.
  void record_url(std::string_view url) const;

  /// Removes what a cluster left in a directory that was claimed, and nothing else.
  void clear() const;

private:
  std::filesystem::path path_;
  local::descriptor lock_;
};

}  // namespace slotwise::program
