// The fault that stops a server's process on this machine.
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include <fmt/core.h>

#include <slotwise/client.hpp>
#include <slotwise/proto/text.hpp>

#include "drill/fault.hpp"
#include "this_machine.hpp"

namespace slotwise::program::drill {
namespace {

[[noreturn]] void fail(const char* what) {
  throw std::system_error(errno, std::generic_category(), what);
}

/// A child process that resumes `server` when its parent lets go of it, dies, or is overdue. It is
/// what undoes the freeze after a `kill -9` or a Ctrl-Z.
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
    ::close(lifeline_);
    ::waitpid(child_, nullptr, 0);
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

class freeze_fault final : public fault {
public:
  explicit freeze_fault(pid_t server) : server_(server) {}
  freeze_fault(const freeze_fault&) = delete;
  freeze_fault& operator=(const freeze_fault&) = delete;
  ~freeze_fault() override { end(); }

  std::string effect() const override { return "frozen"; }
  bool risks_failover() const noexcept override { return true; }

  void begin(clock::time_point until) override {
    guardian_.emplace(server_, until + std::chrono::seconds(1));
    if (::kill(server_, SIGSTOP) != 0) fail("cannot freeze the server");
  }

  void end() noexcept override {
    if (guardian_) ::kill(server_, SIGCONT);
    guardian_.reset();
  }

private:
  pid_t server_;
  std::optional<guardian> guardian_;
};

}  // namespace

std::unique_ptr<fault> make_freeze_fault(const fault_target& target) {
  const std::string info =
      target.control.exec(cmd::call<std::string>("INFO", "server").on(target.node)).value();
  const auto server = proto::parse_number<pid_t>(proto::info_field(info, "process_id"));
  // Behind a forwarded port or in a container, the same number is some other process here.
  if (!server || !is_loopback(target.node.host) || !listens_on(*server, target.node.port) ||
      ::kill(*server, 0) != 0) {
    throw std::runtime_error(
        fmt::format("{} is not a process of yours on this machine, so it cannot be frozen: "
                    "choose another --fault",
                    target.node.to_string()));
  }
  return std::make_unique<freeze_fault>(*server);
}

}  // namespace slotwise::program::drill
