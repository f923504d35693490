// Starts etcd's members, and asks their own HTTP pages how they are.
#include <slotwise/local/etcd.hpp>

#include <slotwise/local/failure.hpp>
#include <slotwise/local/run_files.hpp>
#include <slotwise/local/stream.hpp>
#include <slotwise/local/wait.hpp>

namespace slotwise::local {
namespace {

std::uint16_t etcd_port(const etcd_options& options, std::size_t offset) {
  return options.first_port == 0 ? 0 : static_cast<std::uint16_t>(options.first_port + offset);
}

}  // namespace

std::optional<std::filesystem::path> find_etcd() { return find_program("etcd"); }

etcd_member::etcd_member(const etcd_options& options, std::size_t number)
    : options_(options),
      place_(options.members.at(number)),
      name_("etcd-" + std::to_string(number)),
      directory_(options.directory / name_),
      client_port_(etcd_port(options, 2 * number)),
      peer_port_(etcd_port(options, 2 * number + 1)) {}

std::string etcd_member::url() const {
  return (options_.tls ? "https://" : "http://") + address().to_string();
}

std::string etcd_member::peer_url() const {
  return "http://" + slotwise::address(place_.host, peer_port_.number()).to_string();
}

std::string etcd_member::log() const { return read_file(directory_ / log_file); }

void etcd_member::launch() {
  kill();
  std::vector<std::string> command = place_.launcher;
  command.insert(command.end(),
                 {"etcd", "--name=" + name_, "--data-dir=data", "--initial-cluster=" + peers_,
                  "--listen-client-urls=" + url(), "--advertise-client-urls=" + url(),
                  "--listen-peer-urls=" + peer_url(), "--initial-advertise-peer-urls=" + peer_url(),
                  "--auto-compaction-mode=periodic", "--auto-compaction-retention=5m"});
  if (const auto& tls = options_.tls) {
    command.push_back("--cert-file=" + absolute(tls->certificate).string());
    command.push_back("--key-file=" + absolute(tls->key).string());
    if (tls->require_client_certificate) {
      command.push_back("--trusted-ca-file=" + absolute(tls->authority).string());
      command.emplace_back("--client-cert-auth");
    }
  }
  command.insert(command.end(), options_.flags.begin(), options_.flags.end());
  create_directories(directory_);
  process_ = process({.arguments = std::move(command),
                      // Members are on this machine, whatever their addresses look like.
                      .environment = {"NO_PROXY=*", "no_proxy=*"},
                      .directory = directory_,
                      .output = directory_ / log_file,
                      .detached = options_.detached});
  write_pid_file(directory_, process_.pid());
}

bool etcd_member::page_has(std::string_view path, std::string_view text) const try {
  constexpr std::chrono::seconds limit{2};
  std::optional<stream_tls> tls;
  if (options_.tls) tls = {.certificate = options_.tls->certificate, .key = options_.tls->key};
  stream link(address(), limit, tls);
  link.send("GET " + std::string(path) + " HTTP/1.0\r\n\r\n", limit);
  std::string page;
  while (link.receive(page, limit) == stream::outcome::done) {
  }
  return page.find(text) != std::string::npos;
} catch (const failure&) {
  return false;
}

etcd::etcd(etcd_options options) : options_(std::move(options)) {
  if (!find_etcd()) throw failure("found no etcd on PATH: install etcd-server");
  if (options_.directory.empty()) options_.directory = scratch_.emplace().path();
  options_.directory = absolute(options_.directory);
  std::string peers;
  for (std::size_t n = 0; n < options_.members.size(); ++n) {
    const etcd_member& added = *members_.emplace_back(std::make_unique<etcd_member>(options_, n));
    peers += (n == 0 ? "" : ",") + added.name_ + '=' + added.peer_url();
  }
  for (const auto& each : members_) {
    each->peers_ = peers;
    each->launch();
  }
  wait_until_serving();
  for (const auto& each : members_) {
    if (each->awake()) continue;
    throw failure("etcd did not start on " + each->url() + "; its log ends:\n" +
                  end_of_log(each->log()));
  }
}

std::string etcd::urls() const {
  std::string all;
  for (const auto& each : members_) all += (all.empty() ? "" : ",") + each->url();
  return all;
}

void etcd::wait_until_serving() const {
  for (const auto& each : members_) {
    const auto settled = [&] {
      return !each->awake() || each->page_has("/health", R"("health":"true")");
    };
    if (eventually(settled, std::chrono::minutes(1))) continue;
    throw failure("etcd does not serve on " + each->url() + "; its log ends:\n" +
                  end_of_log(each->log()));
  }
}

std::size_t etcd::leader() const {
  std::size_t number = 0;
  const auto next_leads = [&] {
    number = (number + 1) % size();
    return member(number).awake() &&
           member(number).page_has("/metrics", "\netcd_server_is_leader 1");
  };
  if (!eventually(next_leads)) throw failure("etcd has no leader");
  return number;
}

void etcd::release() noexcept {
  for (const auto& each : members_) each->process_.release();
}

}  // namespace slotwise::local
