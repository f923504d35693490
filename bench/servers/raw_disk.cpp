// Running fio, and reading its report.
#include "servers/raw_disk.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <slotwise/local/failure.hpp>
#include <slotwise/local/process.hpp>

namespace slotwise::bench {

bool raw_disk::available() { return local::find_program("fio").has_value(); }

// It writes the file on its first run, before it starts its clock.
double raw_disk::random_reads_per_second() const {
  const auto time = std::chrono::duration_cast<std::chrono::milliseconds>(given_.round_time);
  const local::finished_process ran =
      local::run({.arguments = {"fio", "--name=reads", "--rw=randread", "--bs=4k", "--direct=1",
                                "--ioengine=io_uring", "--iodepth=128", "--iodepth_batch_submit=32",
                                "--iodepth_batch_complete_max=128", "--norandommap",
                                "--randrepeat=0", "--time_based", "--output-format=json",
                                fmt::format("--size={}", given_.scaled_mib(2000, 4) * mebibyte),
                                fmt::format("--runtime={}ms", time.count())},
                  .directory = directory_.path(),
                  .cpus = {given_.cpus.server_cpus.front()}},
                 time + std::chrono::minutes(10));
  if (ran.status != 0) throw local::failure("fio failed: " + ran.errors);
  return nlohmann::json::parse(ran.output).at("jobs").at(0).at("read").at("iops");
}

}  // namespace slotwise::bench
