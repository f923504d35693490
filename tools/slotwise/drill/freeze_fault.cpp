// The fault that stops a server's process on this machine.
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <functional>
#include <system_error>

#include "drill/drilled_cluster.hpp"
#include "drill/fault.hpp"
#include "drill/rest.hpp"
#include "this_machine.hpp"

namespace slotwise::program::drill {
namespace {

[[noreturn]] void fail(const char* what) {
  throw std::system_error(errno, std::generic_category(), what);
}

/// A child process that resumes `server` when its parent dies or is overdue. It is what
/// undoes the freeze after a `kill -9` or a Ctrl-Z.
class guardian {
public:
  guardian(pid_t server, clock::time_point deadline) {
    const auto patience = std::chrono::ceil<std::chrono::milliseconds>(deadline - clock::now());
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot make a pipe");
    child_ = ::fork();
    if (child_ == 0) guard(server, ends[0], std::max(static_cast<int>(patience.count()), 0));
    ::close(ends[0]);
    lifeline_ = ends[1];
    if (child_ < 0) {
      ::close(lifeline_);
      fail("cannot start the process that undoes the freeze");
    }
    // Done here, so that it is out of the terminal's reach before anything is frozen.
    ::setpgid(child_, child_);
  }

  guardian(const guardian&) = delete;
  guardian& operator=(const guardian&) = delete;

  ~guardian() {
    ::kill(child_, SIGKILL);
    ::waitpid(child_, nullptr, 0);
    ::close(lifeline_);
  }

private:
  // The parent has threads, so only async-signal-safe functions may be called here.
  [[noreturn]] static void guard(pid_t server, int lifeline, int patience_ms) noexcept {
    ::dup2(lifeline, STDIN_FILENO);
    ::closefrom(STDOUT_FILENO);
    pollfd parent{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
    while (::poll(&parent, 1, patience_ms) < 0 && errno == EINTR) {
    }
    ::kill(server, SIGCONT);
    ::_exit(0);
  }

  pid_t child_ = -1;
  int lifeline_ = -1;
};

std::uint64_t keep_frozen(const fault_site& site, const std::stop_token& stop,
                          clock::time_point until) {
  // Found anew, since the node may have been restarted after the drill began.
  const pid_t server = site.cluster.process_of(site.node);
  const guardian undoes_it(server, until + std::chrono::seconds(1));
  if (::kill(server, SIGSTOP) != 0) fail("cannot freeze the server");
  rest_until(stop, until);
  if (listens_on(server, site.node.port)) ::kill(server, SIGCONT);
  return 0;
}

}  // namespace

fault make_freeze_fault(const fault_site& site) {
  site.cluster.process_of(site.node);
  return {"frozen", std::bind_front(&keep_frozen, site)};
}

}  // namespace slotwise::program::drill
