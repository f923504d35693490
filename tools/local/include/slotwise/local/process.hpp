// Child processes, started without a shell.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace slotwise::local {

struct process_options {
  std::vector<std::string> arguments;    ///< The program (a path, or a name on PATH) comes first.
  std::vector<std::string> environment;  ///< `NAME=VALUE`, on top of this process's own.
  std::filesystem::path directory;       ///< Where it runs. Empty: here.
  std::filesystem::path input;           ///< A file for its standard input. Empty: nothing.
  std::filesystem::path output;          ///< A file to append its output to. Empty: discarded.
  std::filesystem::path errors;          ///< The same for standard error. Empty: with `output`.
  std::vector<int> cpus;                 ///< The only CPUs that it may run on. Empty: any.
  bool detached = false;                 ///< May outlive this process; see `process::release`.
};

/// A running program, killed on destruction. Unless it is detached, the kernel also kills it when
/// the thread that started it ends, so that a crash leaves nothing behind.
///
/// An exit status is given as a shell would: 128 + N after signal N. Not thread-safe.
class process {
public:
  process() = default;
  explicit process(const process_options& options);
  process(process&& other) noexcept;
  process& operator=(process other) noexcept;
  ~process() { kill(); }

  pid_t pid() const noexcept { return pid_; }
  bool running() noexcept;

  /// Running, and not frozen.
  bool awake() noexcept { return !frozen_ && running(); }

  /// Does nothing once the process has ended.
  void signal(int number) noexcept;

  /// Returns once the process has stopped running. The kernel still accepts data for it.
  void freeze() noexcept;
  void thaw() noexcept;

  /// As `kill -9`; returns once the process is gone.
  void kill() noexcept;

  /// The exit status, or nothing if the process still runs after `limit`.
  std::optional<int> wait(std::chrono::milliseconds limit);

  /// Forgets a detached process, leaving it running.
  void release() noexcept { pid_ = 0; }

private:
  void reap(int flags) noexcept;

  pid_t pid_ = 0;
  std::optional<int> status_;
  bool frozen_ = false;
};

struct finished_process {
  int status = 0;
  std::string output;
  std::string errors;
};

/// Runs a program to its end, and captures what it prints. Throws if that takes over `limit`.
finished_process run(process_options options,
                     std::chrono::milliseconds limit = std::chrono::seconds(60));

/// The first executable file called `name` on PATH. A name with a slash is taken as a path.
std::optional<std::filesystem::path> find_program(const std::string& name);

}  // namespace slotwise::local
