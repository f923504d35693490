// Each part is an ordinary call, so deadlines, bulkheads and cancellation apply as to any other.
#include "core/broadcast.hpp"

#include <vector>

#include <slotwise/resp/parser.hpp>
#include <slotwise/resp/writer.hpp>

#include "core/dispatcher.hpp"
#include "core/lease.hpp"

namespace slotwise::core {
namespace {

class gathering {
public:
  gathering(detail::call& whole, std::size_t parts)
      : whole_(whole), parts_(parts), missing_(parts), some_ran_(whole.progress.may_have_run) {}

  // Its last part deletes it, perhaps before this returns.
  void start(std::span<node* const> targets, dispatcher& path) {
    for (std::size_t i = 0; i < targets.size(); ++i) {
      part& next = parts_[i];
      next.owner = this;
      next.prepare(*whole_.command);
      next.overrides = whole_.overrides;
      next.ticket = whole_.ticket;
      next.follow(whole_.watch);
      next.parked_thread = whole_.parked_thread;
      if (whole_.progress.lease != nullptr) whole_.progress.lease->enrol(next);
      path.start_on(next, *targets[i]);
    }
  }

private:
  struct part final : detail::call {
    gathering* owner = nullptr;

    void on_reply(resp::view value, const std::string& node) noexcept override {
      owner->merge(value, node);
      owner->finish_part();
    }
    void on_error(error failure) noexcept override {
      owner->some_ran_ = owner->some_ran_ || failure.delivery() == delivery::unknown;
      if (!owner->failure_) owner->failure_ = std::move(failure);
      owner->finish_part();
    }
    void on_abandon() noexcept override {
      owner->abandoned_ = true;
      owner->finish_part();
    }
  };

  void merge(resp::view value, const std::string& node) {
    some_ran_ = true;
    node_ = node;
    kind_ = value.kind();
    count_ += static_cast<std::uint64_t>(value.integer()) + value.size();
    for (const resp::view element : value) resp::append_string(body_, element.text());
    if (value.is_string()) body_ = value.text();
  }

  std::string merged() const {
    std::string wire;
    if (kind_ == resp::type::status) return '+' + body_ + "\r\n";
    if (kind_ == resp::type::string) {
      resp::append_string(wire, body_);
      return wire;
    }
    const bool sum = kind_ == resp::type::integer;
    resp::append_header(wire, sum ? ':' : '*', static_cast<std::int64_t>(count_));
    return sum ? wire : wire + body_;
  }

  void finish_part() {
    if (--missing_ > 0) return;
    const std::unique_ptr<gathering> self(this);
    if (abandoned_) return whole_.on_abandon();
    if (failure_) {
      const delivery outcome = some_ran_ ? delivery::unknown : failure_->delivery();
      return whole_.on_error({failure_->kind(), failure_->cause(), failure_->node(), outcome});
    }
    const std::string wire = merged();
    resp::parser parser;
    if (parser.parse(wire) == resp::parser::status::complete) {
      return whole_.on_reply(parser.message(), node_);
    }
    whole_.on_error({errc::unexpected_reply, "the primaries' replies differ in type", node_,
                     delivery::executed});
  }

  detail::call& whole_;
  std::vector<part> parts_;
  std::size_t missing_;
  std::optional<error> failure_;
  std::string node_;
  std::string body_;
  std::uint64_t count_ = 0;
  resp::type kind_ = resp::type::null;
  bool some_ran_;  // Perhaps before it was split, while the map had one shard.
  bool abandoned_ = false;
};

}  // namespace

void broadcast(detail::call& whole, std::span<node* const> targets, dispatcher& path) {
  (new gathering(whole, targets.size()))->start(targets, path);
}

}  // namespace slotwise::core
