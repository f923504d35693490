// SCRIPT: the cache of scripts, and ending one that runs too long.
#include <array>
#include <memory>

#include "server/commands/arguments.hpp"
#include "server/commands/call_scope.hpp"
#include "server/commands/usage.hpp"
#include "server/node/node_state.hpp"
#include "server/scripts/interpreter.hpp"
#include "server/scripts/source.hpp"

namespace slotwise::scripts {
namespace {
namespace script_command {

using commands::data_call;
using commands::node_call;
using commands::node_command;
using server::script_cache;

// Each but KILL also runs inside a transaction, so that an EVALSHA there can follow its LOAD.

server::script_board& board_of(const node_call& call) { return call.node.scripts; }
server::script_board& board_of(const data_call& call) { return call.scope->node.scripts; }

void take_effect(const node_call& /*call*/, const auto& effect) { effect(); }
void take_effect(const data_call& call, const auto& effect) { call.scope->after_commit(effect); }

// For code that is only compiled.
class no_host final : public host {
  void call(std::span<const std::string_view>, commands::reply_writer&) override {}
  bool missed() const noexcept override { return false; }
  void check_in() override {}
  void log(server::log::level, std::string_view) override {}
  std::uint64_t seed() override { return 0; }
};

template <class Call>
void load(Call& call) {
  const std::string_view source = call.words[2];
  const shebang flags = read_shebang(source);
  if (!flags.error.empty()) return call.reply.error(flags.error);

  script_cache& cache = board_of(call).cache;
  const digest sha = digest_of(source);
  auto loaded = cache.find(sha.text());
  if (!loaded) {
    interpreter lua;
    no_host nobody;
    const invocation script{.sha = sha.text(),
                            .code = flags.body,
                            .memory_bytes = board_of(call).memory_bytes,
                            .only_compile = true};
    if (!lua.run(script, nobody)) return call.reply.encoded(lua.reply());
    loaded = std::make_shared<server::script>(
        server::script{std::string(sha.text()), std::string(source)});
  }
  if (!cache.add(loaded, script_cache::stay::until_flushed)) {
    return call.reply.error(
        "OOM loaded scripts would take over 64 MiB: pass what varies as arguments, and use SCRIPT "
        "FLUSH");
  }
  // A FLUSH earlier in its transaction is still to come.
  take_effect(call, [&cache, loaded] { cache.add(loaded, script_cache::stay::until_flushed); });
  call.reply.string(sha.text());
}

std::shared_ptr<const server::script> script_named(script_cache& cache, std::string_view word) {
  const auto sha = read_digest(word);
  return sha ? cache.find(sha->text()) : nullptr;
}

template <class Call>
void exists(Call& call) {
  call.reply.array(call.words.size() - 2);
  for (const std::string_view word : call.words.subspan(2)) {
    call.reply.integer(script_named(board_of(call).cache, word) ? 1 : 0);
  }
}

template <class Call>
void show(Call& call) {
  const auto known = script_named(board_of(call).cache, call.words[2]);
  known ? call.reply.string(known->source) : call.reply.error(no_script_error);
}

template <class Call>
void flush(Call& call) {
  if (!commands::is_flush_mode(call.words.subspan(2))) {
    return call.reply.error("ERR SCRIPT FLUSH only support SYNC|ASYNC option");
  }
  take_effect(call, [&cache = board_of(call).cache] { cache.flush(); });
  call.reply.ok();
}

void kill(node_call& call) {
  if (!call.node.scripts.busy()) {
    return call.reply.error("NOTBUSY No scripts in execution right now.");
  }
  ++call.node.scripts.kills;
  server::log::info("SCRIPT KILL from " + call.client.peer.to_string());
  call.reply.ok();
}

constexpr auto table = std::to_array<node_command>({
    node_command{"script|exists", -3, exists<node_call>}.or_nested(exists<data_call>),
    node_command{"script|flush", -2, flush<node_call>}.or_nested(flush<data_call>),
    {"script|help", 2, commands::reply_with_help, commands::runs::while_loading},
    {"script|kill", 2, kill, commands::runs::despite_faults},
    node_command{"script|load", 3, load<node_call>}.or_nested(load<data_call>),
    node_command{"script|show", 3, show<node_call>}.or_nested(show<data_call>),
});

}  // namespace script_command
}  // namespace
}  // namespace slotwise::scripts

std::span<const slotwise::commands::node_command> slotwise::commands::script_commands() noexcept {
  return scripts::script_command::table;
}
