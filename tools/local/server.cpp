// Configures, starts and stops one server process.
#include <slotwise/local/server.hpp>

#include "dialect.hpp"

#include <slotwise/local/failure.hpp>
#include <slotwise/local/run_files.hpp>
#include <slotwise/local/wait.hpp>

#include <csignal>
#include <fstream>

namespace slotwise::local {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

std::optional<reserved_port> reserve_if(bool needed, std::uint16_t number) {
  return needed ? std::optional<reserved_port>(number) : std::nullopt;
}

std::uint16_t number_of(const std::optional<reserved_port>& port) {
  return port ? port->number() : 0;
}

// The server's own certificate serves as the client's, as it does between nodes.
std::optional<stream_tls> client_side_of(const std::optional<server_tls>& tls) {
  if (!tls) return std::nullopt;
  return stream_tls{.certificate = tls->certificate, .key = tls->key};
}

// A pid file can outlive its process, and the number be given to another. Only a process that
// works in the server's directory is that server.
bool runs_in(pid_t pid, const fs::path& directory) {
  std::error_code gone;
  return pid > 0 && fs::equivalent("/proc/" + std::to_string(pid) + "/cwd", directory, gone);
}

bool has_ended(pid_t pid) {
  std::error_code gone;
  return fs::read_symlink("/proc/" + std::to_string(pid) + "/cwd", gone).empty();
}

}  // namespace

server::server(server_options options)
    : options_(std::move(options)),
      port_(options_.port),
      bus_port_(reserve_if(options_.clustered && dialect_of(options_.engine.family).has_bus,
                           options_.bus_port)),
      plain_port_(reserve_if(options_.tls && dialect_of(options_.engine.family).has_plain_port, 0)),
      metrics_port_(
          reserve_if(dialect_of(options_.engine.family).has_metrics, options_.metrics_port)),
      admin_(plain_port_ ? plain_port_->address() : address(), options_.password, 20s,
             plain_port_ ? std::nullopt : client_side_of(options_.tls)) {
  if (options_.directory.empty()) options_.directory = scratch_.emplace().path();
  options_.directory = fs::absolute(options_.directory);
  options_.port = port();
  fs::create_directories(options_.directory);
  restart();
  if (options_.clustered) id_ = call({"CLUSTER", "MYID"}).text;
}

std::string server::log() const { return read_file(directory() / log_file); }

void server::restart() {
  launch();
  wait_until_serving();
}

void server::restart(std::vector<std::string> flags) {
  launch(std::move(flags));
  wait_until_serving();
}

void server::launch(std::vector<std::string> flags) {
  options_.flags = std::move(flags);
  launch();
}

void server::launch() {
  kill();
  const side_ports ports{number_of(bus_port_), number_of(plain_port_), number_of(metrics_port_)};
  const auto ours = dialect_of(options_.engine.family).prepare(options_, ports);
  std::vector<std::string> arguments = options_.launcher;
  arguments.push_back(options_.engine.program);
  arguments.insert(arguments.end(), ours.begin(), ours.end());
  arguments.insert(arguments.end(), options_.flags.begin(), options_.flags.end());
  process_ = process({.arguments = std::move(arguments),
                      .environment = options_.environment,
                      .directory = directory(),
                      .output = directory() / log_file,
                      .cpus = options_.cpus,
                      .detached = options_.detached});
  write_pid_file(directory(), pid());
}

void server::wait_until_serving() {
  admin_reply last;
  const auto settled = [&] {
    if (!process_.running()) return true;
    last = try_call({"PING"});
    // A password that came by `flags` or `config` is unknown here.
    return last.type != admin_reply::kind::error || last.text.starts_with("NOAUTH");
  };
  if (!eventually(settled, 2min) || !process_.running()) {
    throw failure(options_.engine.name() + " did not start on " + address().to_string() +
                  (process_.running() ? " (" + last.text + ')' : "") + "; its log ends:\n" +
                  end_of_log(log()));
  }
}

int server::stop() {
  process_.signal(SIGTERM);
  thaw();
  const auto status = wait();
  if (!status) throw failure(address().to_string() + " did not shut down");
  return *status;
}

std::vector<pid_t> running_servers(const fs::path& directory, std::string_view kind) {
  std::vector<pid_t> found;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(directory, missing)) {
    if (!entry.path().filename().string().starts_with(kind)) continue;
    pid_t pid = 0;
    std::ifstream(entry.path() / pid_file) >> pid;
    if (runs_in(pid, entry.path())) found.push_back(pid);
  }
  return found;
}

std::size_t stop_servers(const fs::path& directory, std::chrono::milliseconds patience,
                         std::string_view kind) {
  const std::vector<pid_t> pids = running_servers(directory, kind);
  const auto all_ended = [&] { return std::ranges::all_of(pids, has_ended); };
  for (const int signal : {SIGTERM, SIGKILL}) {
    for (const pid_t pid : running_servers(directory, kind)) {
      if (::kill(pid, signal) != 0 && errno == EPERM) {
        throw failure("cannot stop process " + std::to_string(pid), EPERM);
      }
      ::kill(pid, SIGCONT);
    }
    if (eventually(all_ended, patience)) return pids.size();
  }
  throw failure("some servers in " + directory.string() + " did not end");
}

}  // namespace slotwise::local
