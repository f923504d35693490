// Configures, starts and stops one server process.
#include <slotwise/local/server.hpp>

#include <slotwise/local/failure.hpp>
#include <slotwise/local/wait.hpp>

#include <csignal>
#include <fstream>
#include <iomanip>
#include <sstream>

namespace slotwise::local {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr const char* config_file = "server.conf";
constexpr const char* log_file = "server.log";
constexpr const char* pid_file = "server.pid";

// Hexadecimal escapes keep any text one word of one line in a config file.
std::string config_word(const std::string& text) {
  std::ostringstream word;
  word << '"' << std::hex << std::setfill('0');
  for (const unsigned char c : text) {
    if (c < ' ' || c == '"' || c == '\\') {
      word << "\\x" << std::setw(2) << int{c};
    } else {
      word << c;
    }
  }
  return word.str() + '"';
}

std::optional<reserved_port> reserve_if(bool needed, std::uint16_t number) {
  return needed ? std::optional<reserved_port>(number) : std::nullopt;
}

std::string end_of_log(const fs::path& directory) {
  const std::string log = read_file(directory / log_file);
  constexpr std::size_t shown_bytes = 600;
  return log.size() <= shown_bytes ? log : log.substr(log.find('\n', log.size() - shown_bytes) + 1);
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
      bus_port_(reserve_if(options_.clustered, options_.bus_port)),
      plain_port_(reserve_if(options_.tls.has_value(), 0)),
      admin_((plain_port_ ? *plain_port_ : port_).address(), options_.password) {
  if (options_.directory.empty()) options_.directory = scratch_.emplace().path();
  options_.directory = fs::absolute(options_.directory);
  fs::create_directories(options_.directory);
  write_file(options_.directory / config_file, config_text());
  restart();
  if (options_.clustered) id_ = call({"CLUSTER", "MYID"}).text;
}

std::string server::config_text() const {
  std::ostringstream out;
  out << "bind 127.0.0.1\n"
      << "port " << (plain_port_ ? *plain_port_ : port_).number() << '\n'
      << "save \"\"\n"
      << "enable-debug-command local\n"
      << "repl-diskless-sync-delay 0\n";
  if (bus_port_) out << "cluster-enabled yes\ncluster-port " << bus_port_->number() << '\n';
  if (!options_.zone.empty() && options_.engine.announces_zones()) {
    out << "availability-zone " << config_word(options_.zone) << '\n';
  }
  if (!options_.password.empty()) {
    out << "requirepass " << config_word(options_.password) << '\n'
        << "masterauth " << config_word(options_.password) << '\n';
  }
  if (const auto& tls = options_.tls) {
    out << "tls-port " << port() << '\n'
        << "tls-cert-file " << config_word(fs::absolute(tls->certificate)) << '\n'
        << "tls-key-file " << config_word(fs::absolute(tls->key)) << '\n'
        << "tls-ca-cert-file " << config_word(fs::absolute(tls->authority)) << '\n'
        << "tls-auth-clients " << (tls->require_client_certificate ? "yes" : "no") << '\n'
        << "tls-cluster yes\ntls-replication yes\n";
  }
  for (const std::string& line : options_.config) out << line << '\n';
  return out.str();
}

void server::restart() {
  kill();
  frozen_ = false;
  process_ = process({.arguments = {options_.engine.program, directory() / config_file},
                      .directory = directory(),
                      .output = directory() / log_file,
                      .cpus = options_.cpus,
                      .detached = options_.detached});
  write_file(directory() / pid_file, std::to_string(pid()) + '\n');
  const bool settled = eventually(
      [&] { return !process_.running() || try_call({"PING"}).type != admin_reply::kind::error; });
  if (!settled || !process_.running()) {
    throw failure(options_.engine.name() + " did not start on " + address().to_string() +
                  "; its log ends:\n" + end_of_log(directory()));
  }
}

void server::freeze() noexcept {
  process_.freeze();
  frozen_ = true;
}

void server::thaw() noexcept {
  process_.thaw();
  frozen_ = false;
}

void server::stop() {
  process_.signal(SIGTERM);
  thaw();
  if (!process_.wait(30s)) throw failure(address().to_string() + " did not shut down");
}

std::vector<pid_t> running_servers(const fs::path& directory) {
  std::vector<pid_t> found;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(directory, missing)) {
    pid_t pid = 0;
    std::ifstream(entry.path() / pid_file) >> pid;
    if (runs_in(pid, entry.path())) found.push_back(pid);
  }
  return found;
}

std::size_t stop_servers(const fs::path& directory) {
  const std::vector<pid_t> pids = running_servers(directory);
  const auto all_ended = [&] { return std::ranges::all_of(pids, has_ended); };
  for (const int signal : {SIGTERM, SIGKILL}) {
    for (const pid_t pid : running_servers(directory)) {
      if (::kill(pid, signal) != 0 && errno == EPERM) {
        throw failure("cannot stop process " + std::to_string(pid), EPERM);
      }
      ::kill(pid, SIGCONT);
    }
    if (eventually(all_ended, 3s)) return pids.size();
  }
  throw failure("some servers in " + directory.string() + " did not end");
}

}  // namespace slotwise::local
