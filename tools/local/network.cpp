// Builds the namespaces with ip(8), and cuts them apart with nft(8).
#include <slotwise/local/network.hpp>

#include <slotwise/local/failure.hpp>
#include <slotwise/local/files.hpp>
#include <slotwise/local/process.hpp>

#include <fcntl.h>
#include <sched.h>

namespace slotwise::local {
namespace {

constexpr const char* subnet = "192.0.2.";  // Reserved for examples.

descriptor current_namespace() {
  descriptor opened(::open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC));
  if (!opened) throw failure("cannot open this thread's network namespace", errno);
  return opened;
}

void enter_new_namespace() {
  if (::unshare(CLONE_NEWNET) != 0) throw failure("cannot make a network namespace", errno);
}

/// Gives `script` to ip or to nft, which are often not on a user's PATH.
void configure(const machine& place, const std::string& tool, const std::string& script) {
  const temporary_directory scratch;
  write_file(scratch.path() / "script", script);
  std::vector<std::string> command = place.launcher;
  command.insert(command.end(), {find_program(tool).value_or("/usr/sbin/" + tool),
                                 tool == "ip" ? "-batch" : "-f", scratch.path() / "script"});
  const finished_process done = run({.arguments = std::move(command)});
  if (done.status != 0) throw failure(tool + " failed: " + done.errors);
}

void filter(const machine& place, const std::string& script) {
  if (place.launcher.empty()) throw failure("only a machine of a network can be cut off");
  configure(place, "nft", script);
}

}  // namespace

network::visit::visit() : home_(current_namespace()) { enter_new_namespace(); }

network::visit::~visit() { ::setns(home_.get(), CLONE_NEWNET); }

machine network::hub() { return {.host = std::string(subnet) + "254"}; }

network::network() {
  configure({}, "ip",
            "link set lo up\nlink add hub type bridge\naddress add " + hub().host +
                "/24 dev hub\nlink set hub address 02:00:00:00:00:01 up\n");
}

machine network::add_machine() {
  {
    const visit made;
    machines_.push_back(current_namespace());
  }
  const std::string number = std::to_string(machines_.size());
  const std::string path =
      "/proc/" + std::to_string(::getpid()) + "/fd/" + std::to_string(machines_.back().get());
  machine added{.host = subnet + number, .launcher = {"nsenter", "--net=" + path}};
  configure({}, "ip",
            "link add port" + number + " type veth peer name eth0 netns " + path +
                "\nlink set port" + number + " master hub up\n");
  configure(added, "ip",
            "link set lo up\naddress add " + added.host + "/24 dev eth0\nlink set eth0 up\n");
  filter(added,
         "table ip cuts {\n"
         "  set others { type ipv4_addr; }\n"
         "  chain in { type filter hook input priority 0; ip saddr @others drop; }\n"
         "  chain out { type filter hook output priority 0; ip daddr @others drop; }\n"
         "}\n");
  return added;
}

void network::cut(const machine& one, const std::vector<machine>& others) {
  std::string script;
  for (const machine& other : others) {
    if (other.host != one.host) script += "add element ip cuts others { " + other.host + " }\n";
  }
  filter(one, script);
}

void network::heal(const machine& one) { filter(one, "flush set ip cuts others\n"); }

}  // namespace slotwise::local
