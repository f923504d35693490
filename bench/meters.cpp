// Asking the kernel about a process.
#include "meters.hpp"

#include <ctime>
#include <filesystem>

#include <fmt/core.h>

#include <slotwise/local/failure.hpp>
#include <slotwise/local/files.hpp>
#include <slotwise/proto/text.hpp>

namespace slotwise::bench {

double cpu_seconds_of(pid_t process) {
  clockid_t id{};
  timespec used{};
  if (::clock_getcpuclockid(process, &id) != 0 || ::clock_gettime(id, &used) != 0) {
    throw local::failure("a process that was being measured has ended");
  }
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

double kernel_figure(pid_t process, const char* file, const std::string& field) {
  const std::string path = fmt::format("/proc/{}/{}", process, file);
  const std::string text = local::read_file(path);
  const std::string_view value = proto::info_field(text, field);
  if (value.empty()) throw local::failure(fmt::format("{} does not give {}", path, field));
  return std::stod(std::string(value));
}

double descriptors_of(pid_t process) {
  const std::filesystem::directory_iterator open(fmt::format("/proc/{}/fd", process));
  return static_cast<double>(std::distance(begin(open), end(open)));
}

}  // namespace slotwise::bench
