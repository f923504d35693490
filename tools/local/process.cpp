// Starts, signals and reaps child processes.
#include <slotwise/local/process.hpp>

#include <slotwise/local/descriptor.hpp>
#include <slotwise/local/failure.hpp>
#include <slotwise/local/files.hpp>
#include <slotwise/local/wait.hpp>

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <sstream>

namespace slotwise::local {
namespace {

namespace fs = std::filesystem;

descriptor open_or_null(const fs::path& file, int flags) {
  descriptor opened(::open(file.empty() ? "/dev/null" : file.c_str(), flags | O_CLOEXEC, 0600));
  if (!opened) throw failure("cannot open " + file.string(), errno);
  return opened;
}

std::vector<std::string> environment_with(const std::vector<std::string>& overrides) {
  std::vector<std::string> all = overrides;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    const std::string_view name = setting.substr(0, setting.find('=') + 1);
    if (std::ranges::none_of(overrides, [&](auto& other) { return other.starts_with(name); })) {
      all.emplace_back(setting);
    }
  }
  return all;
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Everything that the child needs, made before the fork: a threaded program may not allocate
// between fork and exec.
class launch {
public:
  launch(const process_options& options, fs::path program)
      : options_(options),
        program_(std::move(program)),
        arguments_(options.arguments),
        environment_(environment_with(options.environment)),
        argv_(c_strings(arguments_)),
        envp_(c_strings(environment_)),
        streams_{open_or_null(options.input, O_RDONLY), open_or_null(options.output, append),
                 open_or_null(options.errors.empty() ? options.output : options.errors, append)} {
    for (const int cpu : options.cpus) CPU_SET(cpu, &cpus_);
  }

  // Returns only on failure, with errno set.
  void execute() const noexcept {
    // With a session of its own, the child is spared the terminal's Ctrl-C: the parent decides.
    ::setsid();
    if (!options_.detached && (::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || ::getppid() != parent_)) {
      return;
    }
    for (int stream = 0; stream < 3; ++stream) {
      if (::dup2(streams_[stream].get(), stream) < 0) return;
    }
    if (!options_.directory.empty() && ::chdir(options_.directory.c_str()) != 0) return;
    if (!options_.cpus.empty() && ::sched_setaffinity(0, sizeof cpus_, &cpus_) != 0) return;
    sigset_t none;
    ::sigemptyset(&none);
    ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
    // A socket that the child inherited would stay open after the parent has closed it.
    ::close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
    ::execve(program_.c_str(), argv_.data(), envp_.data());
  }

private:
  static constexpr int append = O_WRONLY | O_CREAT | O_APPEND;

  const process_options& options_;
  fs::path program_;
  std::vector<std::string> arguments_;
  std::vector<std::string> environment_;
  std::vector<char*> argv_;
  std::vector<char*> envp_;
  std::array<descriptor, 3> streams_;
  cpu_set_t cpus_{};
  pid_t parent_ = ::getpid();
};

bool is_executable(const fs::path& file) {
  std::error_code ignored;
  return fs::is_regular_file(file, ignored) && ::access(file.c_str(), X_OK) == 0;
}

}  // namespace

process::process(const process_options& options) {
  const std::string& name = options.arguments.at(0);
  const auto program = find_program(name);
  if (!program) throw failure("cannot run " + name + ": no such program");
  const launch child(options, *program);

  // The child sends errno through this pipe; a successful exec closes it instead.
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw failure("cannot run " + name, errno);
  const descriptor from_child(ends[0]);
  descriptor to_parent(ends[1]);

  pid_ = ::fork();
  if (pid_ < 0) throw failure("cannot run " + name, errno);
  if (pid_ == 0) {
    child.execute();
    const int code = errno;
    ::_exit(::write(to_parent.get(), &code, sizeof code) < 0 ? 126 : 127);
  }
  to_parent = {};
  int code = 0;
  if (TEMP_FAILURE_RETRY(::read(from_child.get(), &code, sizeof code)) > 0) {
    reap(0);
    throw failure("cannot run " + name, code);
  }
}

process::process(process&& other) noexcept
    : pid_(std::exchange(other.pid_, 0)), status_(other.status_), frozen_(other.frozen_) {}

process& process::operator=(process other) noexcept {
  std::swap(pid_, other.pid_);
  std::swap(status_, other.status_);
  std::swap(frozen_, other.frozen_);
  return *this;
}

void process::reap(int flags) noexcept {
  if (pid_ == 0 || status_) return;
  int raw = 0;
  if (TEMP_FAILURE_RETRY(::waitpid(pid_, &raw, flags)) != pid_ || WIFSTOPPED(raw)) return;
  status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
}

bool process::running() noexcept {
  reap(WNOHANG);
  return pid_ != 0 && !status_;
}

void process::signal(int number) noexcept {
  if (running()) ::kill(pid_, number);
}

void process::freeze() noexcept {
  if (!running()) return;
  frozen_ = true;
  ::kill(pid_, SIGSTOP);
  // WNOWAIT leaves the stop on record, so that freezing twice does not wait for ever.
  siginfo_t change{};
  TEMP_FAILURE_RETRY(::waitid(P_PID, pid_, &change, WSTOPPED | WEXITED | WNOWAIT));
}

void process::thaw() noexcept {
  signal(SIGCONT);
  frozen_ = false;
}

void process::kill() noexcept {
  signal(SIGKILL);
  reap(0);
}

std::optional<int> process::wait(std::chrono::milliseconds limit) {
  return eventually([&] { return !running(); }, limit) ? status_ : std::nullopt;
}

finished_process run(process_options options, std::chrono::milliseconds limit) {
  const temporary_directory scratch;
  options.output = scratch.path() / "output";
  options.errors = scratch.path() / "errors";
  const auto status = process(options).wait(limit);
  if (!status) {
    throw failure(options.arguments[0] + " did not end within " + std::to_string(limit.count()) +
                  " ms");
  }
  return {*status, read_file(options.output), read_file(options.errors)};
}

std::optional<fs::path> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    return is_executable(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  }
  const char* path = std::getenv("PATH");
  std::istringstream directories(path != nullptr ? path : "/usr/bin:/bin");
  for (std::string directory; std::getline(directories, directory, ':');) {
    const fs::path candidate = fs::path(directory) / name;
    if (is_executable(candidate)) return fs::absolute(candidate);
  }
  return std::nullopt;
}

}  // namespace slotwise::local
