// Turns the flags that name a cluster into connections.
#include "cluster/access.hpp"

#include <fmt/core.h>

#include "cluster_directory.hpp"
#include "server/cluster/text_file.hpp"
#include "usage/url.hpp"

namespace slotwise::program {
namespace {

std::string password_in(const std::string& file) try {
  const auto password = server::read_password_line(file);
  if (!password) throw usage_error("--meta-password-file must hold the password as its one line");
  return *password;
} catch (const server::unreadable_file& cause) {
  throw usage_error(fmt::format("--meta-password-file: {}", cause.what()));
}

}  // namespace

local::cluster_keys open_keys(const cluster_flags& cluster) try {
  if (cluster.meta.empty() == cluster.directory.empty()) {
    throw usage_error("name the cluster with either --meta URLS, or the --dir of `cluster up`");
  }
  etcd::location where =
      etcd::parse_location(cluster.meta.empty() ? meta_of(cluster.directory) : cluster.meta);
  etcd::credentials who{
      .user = cluster.user,
      .password = cluster.password_file.empty() ? "" : password_in(cluster.password_file),
      .ca_file = cluster.ca_file,
      .cert_file = cluster.cert_file,
      .key_file = cluster.key_file};
  if (const std::string problem = etcd::problem_with(where, who); !problem.empty()) {
    throw usage_error(problem);
  }
  return local::cluster_keys(std::move(where), std::move(who));
} catch (const etcd::location_error& mistake) {
  throw usage_error(fmt::format("--meta {}", mistake.what()));
}

options node_options(const std::string& url, std::chrono::milliseconds timeout) {
  options settings = url.empty() ? options() : read_url(url);
  settings.timeout = std::max<options::duration>(settings.timeout, timeout);
  return settings;
}

std::string explain(const error& failure) {
  return failure.message() + " (--url gives the nodes' password and TLS options)";
}

}  // namespace slotwise::program
