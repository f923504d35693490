// The error type, and the std::error_category behind errc.
#include <slotwise/error.hpp>

#include <algorithm>
#include <ostream>

namespace slotwise {
namespace {

constexpr std::string_view separator = ": ";

class category final : public std::error_category {
public:
  const char* name() const noexcept override { return "slotwise"; }

  std::string message(int value) const override {
    return std::string(to_string(static_cast<errc>(value)));
  }

  std::error_condition default_error_condition(int value) const noexcept override {
    switch (static_cast<errc>(value)) {
      case errc::timeout: return std::errc::timed_out;
      case errc::cancelled: return std::errc::operation_canceled;
      default: return {value, *this};
    }
  }
};

}  // namespace

const std::error_category& error_category() noexcept {
  static const category instance;
  return instance;
}

struct error::details {
  errc code;
  slotwise::delivery outcome;
  std::string node;
  std::string message;
};

error::error(errc code, std::string_view cause, std::string_view node, slotwise::delivery outcome) {
  std::string message(node);
  if (!node.empty()) message += separator;
  message += cause;
  details_ =
      std::make_shared<details>(details{code, outcome, std::string(node), std::move(message)});
}

errc error::kind() const noexcept { return details_->code; }
const std::string& error::message() const noexcept { return details_->message; }
const std::string& error::node() const noexcept { return details_->node; }
delivery error::delivery() const noexcept { return details_->outcome; }

std::string_view error::cause() const noexcept {
  return std::string_view(message()).substr(node().empty() ? 0 : node().size() + separator.size());
}

// A script's error may begin with anything, so only what looks like a code is taken for one.
std::string_view error::server_code() const noexcept {
  constexpr std::size_t max_bytes = 24;
  if (delivery() != slotwise::delivery::rejected) return {};
  const std::string_view word = cause().substr(0, cause().find(' '));
  const bool plain = std::ranges::all_of(word, [](char c) { return c >= 'A' && c <= 'Z'; });
  return plain && word.size() <= max_bytes ? word : std::string_view();
}

error detail::client_closed(delivery outcome) {
  return {errc::closed, "the client is closed", {}, outcome};
}

std::ostream& operator<<(std::ostream& out, const error& failure) {
  return out << failure.message();
}

}  // namespace slotwise
