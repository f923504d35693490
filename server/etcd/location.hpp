// Where a cluster's keys are, and how to be let in.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace slotwise::etcd {

/// Continues a sentence that begins with the setting's name. It quotes nothing, since a URL may
/// hold a misplaced password.
class location_error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

struct location {
  std::vector<std::string> endpoints;  ///< Each `http://HOST:PORT`, or each `https://HOST:PORT`.
  std::string prefix = "/slotwise/";   ///< Of the cluster's keys. It ends with a slash.

  bool uses_tls() const { return !endpoints.empty() && endpoints.front().starts_with("https:"); }

  /// What `parse_location` reads.
  std::string to_string() const;
};

/// Reads `http://a:2379,http://b:2379/prefix`. Throws `location_error`.
location parse_location(std::string_view urls);

/// All are optional. The files are PEM, and are read again for each new connection.
struct credentials {
  std::string user;
  std::string password;
  std::string ca_file;  ///< Empty: the system's authorities.
  std::string cert_file;
  std::string key_file;
};

/// Why the two cannot work, in the words of the `--meta` flags, or else empty.
std::string problem_with(const location& where, const credentials& who);

}  // namespace slotwise::etcd
