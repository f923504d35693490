// Real files and block devices, through both back ends.
#include "server/disk/devices.hpp"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>
#include <fstream>
#include <thread>

#include <slotwise/local/files.hpp>

#include "server/disk/delayed_queue.hpp"
#include "server/storage/confinement.hpp"
#include "server/storage/transfer.hpp"

namespace slotwise::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using disk::back_end;
using disk::block_bytes;
using disk::device_set;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using kind = disk::operation::kind;

constexpr std::uint64_t mebibyte = 1U << 20U;
constexpr int patience_ms = 20'000;

bool readable(int fd, int timeout_ms) {
  pollfd wanted{.fd = fd, .events = POLLIN, .revents = 0};
  while (::poll(&wanted, 1, timeout_ms) < 0) continue;
  return wanted.revents != 0;
}

void expect_round_trip(disk::queue& io, std::uint32_t device = 0) {
  const auto run = [&](transfer& work) {
    work.device = device;
    return work.run(io);
  };
  const std::uint32_t unit = io.devices()[device].read_alignment;
  const auto fill = static_cast<char>('a' + device);
  transfer room(kind::allocate, 0, mebibyte);
  transfer out(kind::write, block_bytes, 2 * block_bytes, fill);
  transfer sync(kind::sync, 0, 0);
  transfer in(kind::read, 3 * block_bytes - unit, 2 * std::uint64_t{unit}, '?');
  for (transfer* each : {&room, &out, &sync, &in}) ASSERT_EQ(run(*each), 0);
  EXPECT_EQ(in.bytes(), std::string(unit, fill) + std::string(unit, '\0'));
}

class devices : public ::testing::Test {
protected:
  devices() {
    options.directory = scratch.path() / "data";
    options.warn = [this](std::string_view text) { warnings.emplace_back(text); };
  }

  void use(std::vector<fs::path> paths) {
    options.directory.clear();
    options.devices = std::move(paths);
  }

  fs::path make_file(const char* name) const {
    const fs::path path = scratch.path() / name;
    std::ofstream(path).close();
    fs::resize_file(path, mebibyte);
    return path;
  }

  std::string refusal() const {
    try {
      device_set(options).make_queue();
    } catch (const disk::device_error& refused) {
      return refused.what();
    }
    return "no refusal";
  }

  local::temporary_directory scratch;
  disk::device_options options;
  std::vector<std::string> warnings;
};

TEST_F(devices, a_missing_directory_is_made_with_one_private_file) {
  options.directory = scratch.path() / "a/b/";
  device_set set(options);
  EXPECT_EQ(fs::status(options.directory / "store").permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
  const auto io = set.make_queue();
  ASSERT_EQ(io->devices().size(), 1U);
  EXPECT_TRUE(io->devices()[0].grows);
  EXPECT_EQ(io->devices()[0].size_bytes, 0U);
}

TEST_F(devices, a_second_owner_is_refused_and_changes_nothing) {
  const fs::path file = options.directory / "store";
  {
    device_set first(options);
    expect_round_trip(*first.make_queue());
    const auto written = fs::last_write_time(file);
    EXPECT_THAT(refusal(), HasSubstr("another process has it"));
    options.read_only = true;
    EXPECT_THAT(refusal(), HasSubstr("another process has it"));
    EXPECT_EQ(fs::last_write_time(file), written);
  }
  EXPECT_EQ(refusal(), "no refusal");
}

TEST_F(devices, read_only_creates_nothing_and_cannot_write) {
  options.read_only = true;
  EXPECT_THAT(refusal(), HasSubstr("No such file"));
  EXPECT_FALSE(fs::exists(options.directory));
  use({make_file("one")});
  device_set set(options);
  const auto io = set.make_queue();
  EXPECT_EQ(transfer(kind::read, 0, block_bytes).run(*io), 0);
  EXPECT_EQ(transfer(kind::write, 0, block_bytes).run(*io), EBADF);
}

TEST_F(devices, what_cannot_be_a_store_is_refused_with_the_cause) {
  const fs::path file = make_file("one");
  options.directory = file;
  EXPECT_THAT(refusal(), HasSubstr("not a directory"));
  options.devices = {file};
  EXPECT_THAT(refusal(), HasSubstr("either a directory or devices"));
  use({scratch.path()});
  EXPECT_THAT(refusal(), HasSubstr("no block device and no file"));
  use({scratch.path() / "line\nbreak"});
  EXPECT_THAT(refusal(), HasSubstr("line\\x0"));
  fs::create_symlink(file, scratch.path() / "alias");
  use({file, scratch.path() / "alias"});
  EXPECT_THAT(refusal(), HasSubstr("given twice"));
}

TEST_F(devices, forbidden_io_uring_falls_back_to_threads_and_says_so_once) {
  for (const long call : {SYS_io_uring_setup, SYS_io_uring_enter}) {
    const bool ran = with_call_failing(call, EPERM, [&] {
      options.io = back_end::uring;
      options.direct = false;
      EXPECT_THAT(refusal(), HasSubstr("io_uring is not available"));
      options.io = back_end::automatic;
      device_set set(options);
      expect_round_trip(*set.make_queue());
      expect_round_trip(*set.make_queue());
      EXPECT_EQ(set.io(), back_end::threads);
      EXPECT_THAT(std::exchange(warnings, {}), ElementsAre(HasSubstr("not permitted")));
    });
    if (!ran) GTEST_SKIP() << "seccomp filters are not allowed here";
  }
}

class back_ends : public devices, public ::testing::WithParamInterface<back_end> {
protected:
  void SetUp() override {
    options.io = GetParam();
    const std::string refused = refusal();
    if (refused.starts_with("io_uring is not available")) GTEST_SKIP() << refused;
    warnings.clear();
  }

  disk::queue& open() {
    io.reset();
    set.reset();
    io = set.emplace(options).make_queue();
    return *io;
  }

  std::optional<device_set> set;
  std::unique_ptr<disk::queue> io;
};

TEST_P(back_ends, what_is_written_is_read_back_with_and_without_direct_io) {
  expect_round_trip(open());
  EXPECT_EQ(set->io(), GetParam());
  warnings.clear();
  options.direct = false;
  EXPECT_EQ(open().devices()[0].size_bytes, mebibyte);
  expect_round_trip(*io);
  EXPECT_FALSE(set->direct());
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_P(back_ends, a_read_over_the_end_says_so) {
  expect_round_trip(open());
  EXPECT_EQ(transfer(kind::read, mebibyte - block_bytes, 2 * block_bytes).run(*io), ENODATA);
  EXPECT_EQ(transfer(kind::read, 2 * mebibyte, block_bytes).run(*io), ENODATA);
}

TEST_P(back_ends, any_number_of_operations_finish_through_an_edge_triggered_descriptor) {
  constexpr std::size_t count = 1500;
  ASSERT_EQ(transfer(kind::allocate, 0, count * block_bytes).run(open()), 0);
  const disk::unique_fd events(::epoll_create1(0), "epoll_create1");
  epoll_event edge{.events = EPOLLIN | EPOLLET, .data = {}};
  ASSERT_EQ(::epoll_ctl(events.get(), EPOLL_CTL_ADD, io->descriptor(), &edge), 0);

  std::deque<transfer> writes;
  std::deque<transfer> reads;
  for (std::size_t i = 0; i < count; ++i) {
    writes.emplace_back(kind::write, i * block_bytes, block_bytes, static_cast<char>(i));
    reads.emplace_back(kind::read, i * block_bytes, block_bytes, '?');
    writes.back().then = [&, i] { io->start(reads[i]); };
    io->start(writes.back());
  }
  for (std::size_t done = io->poll(); done < 2 * count;) {
    const int ready = ::epoll_wait(events.get(), &edge, 1, patience_ms);
    ASSERT_NE(ready, 0) << "no wake-up after " << done;
    if (ready > 0) done += io->poll();
  }
  EXPECT_FALSE(readable(io->descriptor(), 0));
  for (std::size_t i = 0; i < count; ++i) {
    ASSERT_EQ(reads[i].result, 0);
    ASSERT_EQ(reads[i].bytes(), writes[i].bytes());
  }
}

TEST_P(back_ends, a_queue_that_is_destroyed_finishes_nothing_and_lets_go_of_the_memory) {
  expect_round_trip(open());
  std::deque<transfer> reads;
  std::size_t finished = 0;
  for (int i = 0; i < 700; ++i) {
    reads.emplace_back(kind::read, block_bytes, block_bytes).then = [&] { ++finished; };
    io->start(reads.back());
  }
  std::size_t polled = 0;
  std::thread([&] { polled = io->poll(); }).join();  // A worker may end before its queue does.
  io.reset();
  EXPECT_EQ(finished, polled);
  for (transfer& each : reads) each.data[0] = '!';
  expect_round_trip(open());
  for (const transfer& each : reads) ASSERT_EQ(each.data[0], '!');
}

TEST_P(back_ends, files_given_as_devices_keep_their_size) {
  use({make_file("one"), make_file("two")});
  expect_round_trip(open(), 0);
  expect_round_trip(*io, 1);
  EXPECT_FALSE(io->devices()[0].grows);
  EXPECT_EQ(transfer(kind::allocate, mebibyte, block_bytes).run(*io), ENOSPC);
  EXPECT_EQ(fs::file_size(options.devices[0]), mebibyte);
}

TEST_P(back_ends, block_devices_give_their_size_and_alignment_and_have_one_owner) {
  const auto small = loop_device::create(scratch.path() / "small", mebibyte, 512);
  const auto large = loop_device::create(scratch.path() / "large", 2 * mebibyte, 4096);
  if (!small || !large) GTEST_SKIP() << "loop devices are not allowed here";
  use({small->path, large->path});
  expect_round_trip(open(), 0);
  expect_round_trip(*io, 1);
  EXPECT_TRUE(set->direct());
  EXPECT_EQ(io->devices()[0].read_alignment, 512U);
  EXPECT_EQ(io->devices()[1].read_alignment, 4096U);
  EXPECT_EQ(io->devices()[1].size_bytes, 2 * mebibyte);
  EXPECT_EQ(transfer(kind::read, mebibyte, block_bytes).run(*io), ENODATA);
  use({large->path});
  EXPECT_THAT(refusal(), HasSubstr("another process has it"));
}

TEST_P(back_ends, a_file_system_without_direct_io_or_fallocate_works_and_says_so_once) {
  const bool ran = with_file_system("ramfs", "", options.directory, [&] {
    expect_round_trip(open());
    EXPECT_FALSE(set->direct());
    transfer far(kind::allocate, 2 * mebibyte, mebibyte);
    transfer again(kind::allocate, 0, 2 * mebibyte);
    io->start(far);
    io->start(again);
    for (io->poll(); !far.result || !again.result; io->poll()) {
      ASSERT_TRUE(readable(io->descriptor(), patience_ms));
    }
    EXPECT_EQ(far.result, 0);
    EXPECT_EQ(again.result, 0);
    EXPECT_EQ(fs::file_size(options.directory / "store"), 3 * mebibyte);
    transfer kept(kind::read, block_bytes, block_bytes);
    EXPECT_EQ(kept.run(*set->make_queue()), 0);
    EXPECT_EQ(kept.bytes(), std::string(block_bytes, 'a'));
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("direct I/O is not available")));
  });
  if (!ran) GTEST_SKIP() << "mounting is not allowed here";
}

TEST_P(back_ends, a_failed_sync_of_the_page_cache_is_not_hidden_from_other_workers) {
  options.direct = false;
  expect_round_trip(open());
  const bool ran = with_call_failing(SYS_fdatasync, EIO, [&] {
    EXPECT_EQ(transfer(kind::sync, 0, 0).run(*set->make_queue()), EIO);
  });
  if (!ran) GTEST_SKIP() << "seccomp filters are not allowed here";
  EXPECT_EQ(transfer(kind::sync, 0, 0).run(*io), EIO);
}

TEST_P(back_ends, a_full_file_system_fails_only_the_allocation) {
  const bool ran = with_file_system("tmpfs", "size=2m", options.directory, [&] {
    EXPECT_EQ(transfer(kind::allocate, 0, 4 * mebibyte).run(open()), ENOSPC);
    expect_round_trip(*io);
  });
  if (!ran) GTEST_SKIP() << "mounting is not allowed here";
}

TEST_P(back_ends, a_limit_on_file_size_fails_only_the_allocation) {
  rlimit before{};
  ASSERT_EQ(::getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit limit{.rlim_cur = 1024 * mebibyte, .rlim_max = before.rlim_max};
  ASSERT_EQ(::setrlimit(RLIMIT_FSIZE, &limit), 0);
  const int result = transfer(kind::allocate, limit.rlim_cur, mebibyte).run(open());
  ::setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_EQ(result, EFBIG);
}

TEST_P(back_ends, a_delay_holds_operations_until_it_is_over_or_lifted) {
  std::atomic<std::chrono::microseconds> delay{0us};
  open();
  disk::delayed_queue slow(set->make_queue(), delay);
  expect_round_trip(slow);

  delay = 30ms;
  transfer late(kind::read, 0, block_bytes);
  const auto began = std::chrono::steady_clock::now();
  slow.start(late);
  for (slow.poll(); !late.result; slow.poll()) {
    ASSERT_TRUE(readable(slow.descriptor(), patience_ms));
  }
  EXPECT_GE(std::chrono::steady_clock::now() - began, 30ms);
  EXPECT_FALSE(readable(slow.descriptor(), 0));

  delay = 1h;
  transfer held(kind::read, 0, block_bytes);
  slow.start(held);
  EXPECT_EQ(slow.poll(), 0U);
  delay = 0us;
  slow.wait();
  EXPECT_EQ(held.result, 0);
}

INSTANTIATE_TEST_SUITE_P(each, back_ends, ::testing::Values(back_end::uring, back_end::threads),
                         [](const auto& named) {
                           return named.param == back_end::uring ? "uring" : "threads";
                         });

}  // namespace
}  // namespace slotwise::test
