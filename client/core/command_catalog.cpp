// Asking COMMAND INFO once for each name, and sending commands as it says.
#include "core/command_catalog.hpp"

#include <memory>
#include <utility>

#include <slotwise/command.hpp>
#include <slotwise/proto/text.hpp>

#include "core/dispatcher.hpp"

namespace slotwise::core {
namespace {

// A name that is too long to be kept is cut, but stays too long.
std::string catalog_name(const detail::request& command) {
  return proto::to_lower(command.name().substr(0, proto::command_description::max_name_bytes + 1));
}

// Deletes itself when it ends.
class substitute_call final : public detail::call {
public:
  substitute_call(detail::call& original, detail::request corrected)
      : original_(original), request_(std::move(corrected)) {
    prepare(request_);
    overrides = original.overrides;
    ticket = original.ticket;
    follow(original.watch);
    parked_thread = original.parked_thread;
  }

private:
  detail::call& finish() noexcept {
    const std::unique_ptr<substitute_call> self(this);
    return original_;
  }

  void on_reply(resp::view value, const std::string& node) noexcept override {
    finish().on_reply(value, node);
  }
  void on_error(error failure) noexcept override { finish().on_error(std::move(failure)); }
  void on_abandon() noexcept override { finish().on_abandon(); }

  detail::call& original_;
  detail::request request_;
};

}  // namespace

// Deletes itself when it ends, which is before the dispatcher does.
class command_catalog::query final : public detail::call {
public:
  query(context& shared, const std::string& name, entry& answer)
      : context_(shared), question_(cmd::call("COMMAND", "INFO", name)), answer_(answer) {
    prepare(detail::access::request_of(question_));
    progress.internal = true;
  }

private:
  void on_reply(resp::view value, const std::string& /*node*/) noexcept override {
    if (value.size() == 1) answer_.description = proto::command_description::parse(value[0]);
    finish();
  }
  void on_error(error /*failure*/) noexcept override { finish(); }

  void finish() noexcept {
    const std::unique_ptr<query> self(this);
    if (!answer_.description) answer_.lapses = context_.now() + ask_again_after;
  }

  context& context_;
  slotwise::command<reply> question_;
  entry& answer_;
};

void command_catalog::learn(const detail::request& command, node& source) {
  const std::string name = catalog_name(command);
  const auto lapsed = [this](const auto& each) { return each.second.lapses <= context_.now(); };
  const auto found = entries_.find(name);
  if (found != entries_.end() && !lapsed(*found)) return;
  std::erase_if(entries_, lapsed);
  if (entries_.size() == max_commands || name.size() > proto::command_description::max_name_bytes) {
    return;
  }
  path_.start_on(*new query(context_, name, entries_[name]), source);
}

std::optional<detail::request> command_catalog::correct(const detail::request& command) const {
  const auto found = entries_.find(catalog_name(command));
  if (found == entries_.end() || !found->second.description) return std::nullopt;
  return command.described_by(*found->second.description);
}

void command_catalog::substitute(detail::call& original, detail::request corrected) {
  path_.start(*new substitute_call(original, std::move(corrected)));
}

}  // namespace slotwise::core
