// EVAL, EVALSHA, and their read-only forms.
#include <array>
#include <memory>

#include "server/commands/arguments.hpp"
#include "server/node/node_state.hpp"
#include "server/scripts/script_run.hpp"
#include "server/scripts/source.hpp"

namespace slotwise::scripts {
namespace {
namespace eval {

using commands::data_call;
using word_span = std::span<const std::string_view>;

enum class access : std::uint8_t { any, read_only };

std::optional<word_span> declared_keys(data_call& call) {
  const auto count = commands::integer_argument(call.reply, call.words[2]);
  if (!count) return std::nullopt;
  if (*count > std::ssize(call.words) - 3) {
    return refuse(call.reply, commands::errors::too_many_keys_counted);
  }
  if (*count < 0) return refuse(call.reply, "ERR Number of keys can't be negative");
  return call.words.subspan(3, static_cast<std::size_t>(*count));
}

std::string_view refusal_of(const shebang& flags, access allowed) noexcept {
  if (!flags.error.empty()) return flags.error;
  if (flags.no_cluster) return "ERR Can not run script on cluster, 'no-cluster' flag is set.";
  if (flags.present && !flags.no_writes && allowed == access::read_only) {
    return "ERR Can not execute a script with write flag using *_ro command.";
  }
  return {};
}

// False if the script is not known to compile.
bool run(data_call& call, std::string_view sha, std::string_view source, word_span keys,
         access allowed) {
  const shebang flags = read_shebang(source);
  if (const std::string_view error = refusal_of(flags, allowed); !error.empty()) {
    call.reply.error(error);
    return false;
  }
  commands::call_scope& scope = *call.scope;
  if (!scope.lua) scope.lua = std::make_shared<interpreter>();
  const invocation script{
      .sha = sha,
      .code = flags.body,
      .keys = keys,
      .arguments = call.words.subspan(3 + keys.size()),
      .memory_bytes = scope.node.scripts.memory_bytes,
      .version = call.reply.resp3() ? commands::protocol::resp3 : commands::protocol::resp2};

  script_run attempt(call, keys, allowed == access::any && !flags.no_writes);
  const bool compiled = scope.lua->run(script, attempt);
  call.reply.encoded(scope.lua->reply());
  scope.lua->trim();
  attempt.finish();
  return compiled;
}

template <access Allowed>
void by_source(data_call& call) {
  const auto keys = declared_keys(call);
  if (!keys) return;
  const std::string_view source = call.words[1];
  const digest sha = digest_of(source);
  server::script_cache& cache = call.scope->node.scripts.cache;
  if (run(call, sha.text(), source, *keys, Allowed) && !cache.find(sha.text())) {
    cache.add(std::make_shared<server::script>(
                  server::script{std::string(sha.text()), std::string(source)}),
              server::script_cache::stay::evictable);
  }
}

template <access Allowed>
void by_digest(data_call& call) {
  const auto sha = read_digest(call.words[1]);
  if (!sha) return call.reply.error(no_script_error);
  const auto keys = declared_keys(call);
  if (!keys) return;
  const auto known = call.scope->node.scripts.cache.find(sha->text());
  if (!known) return call.reply.error(no_script_error);
  run(call, known->sha, known->source, *keys, Allowed);
}

constexpr auto table = std::to_array<commands::data_command>({
    {"eval", by_source<access::any>, true},
    {"eval_ro", by_source<access::read_only>, true},
    {"evalsha", by_digest<access::any>, true},
    {"evalsha_ro", by_digest<access::read_only>, true},
});

}  // namespace eval
}  // namespace
}  // namespace slotwise::scripts

std::span<const slotwise::commands::data_command> slotwise::commands::eval_commands() noexcept {
  return scripts::eval::table;
}
