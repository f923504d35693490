// HELLO first, and then whatever its answer leaves to be said, in one more round trip.
#include "core/handshake.hpp"

#include <slotwise/proto/text.hpp>
#include <slotwise/resp/writer.hpp>

namespace slotwise::core {

void append_auth(std::string& out, const credentials& login) {
  if (login.user.empty()) {
    resp::append_command(out, {"AUTH", login.password});
  } else {
    resp::append_command(out, {"AUTH", login.user, login.password});
  }
}

std::string without_secrets(std::string_view error_text, const std::optional<credentials>& login) {
  // A server that does not know a command quotes its arguments, whole or in part.
  error_text = error_text.substr(0, error_text.find_first_of("'`\""));
  const bool echoed = login && !login->password.empty() &&
                      error_text.find(login->password) != std::string_view::npos;
  return proto::printable(echoed ? error_text.substr(0, error_text.find(' ')) : error_text);
}

handshake::handshake(const options& settings, std::optional<credentials> login, node_id expected,
                     bool zone_known, bool wants_tracking)
    : settings_(settings),
      login_(std::move(login)),
      expected_(std::move(expected)),
      zone_known_(zone_known),
      wants_tracking_(wants_tracking) {
  const std::string version = std::to_string(settings.protocol);
  if (login_) {
    const std::string user = login_->user.empty() ? "default" : login_->user;
    ask(step::hello, {"HELLO", version, "AUTH", user, login_->password});
  } else {
    ask(step::hello, {"HELLO", version});
  }
}

void handshake::ask(step which, std::initializer_list<std::string_view> words) {
  asked_.push_back(which);
  resp::append_command(output_, words);
}

void handshake::fail(errc code, std::string cause) { failure_ = {code, std::move(cause)}; }

void handshake::on_reply(resp::view reply) {
  const step which = asked_.at(answered_++);
  if (reply.is_error() && refuses_connection(which, reply.text())) return;
  if (which == step::hello) {
    on_hello(reply);
  } else if (which == step::tracking) {
    learned_.tracking = !reply.is_error();
  } else if (which == step::info && reply.is_string()) {
    learned_.zone = proto::info_field(reply.text(), "availability_zone");
  } else if (which == step::id && reply.is_string() && reply.text() != expected_.text) {
    fail(errc::unavailable, "this address now belongs to node " +
                                proto::printable(reply.text(), 40) + ", not to " +
                                proto::printable(expected_.text, 40));
    failure_->impostor = true;
  } else if (which == step::id && reply.text().ends_with("cluster support disabled")) {
    fail(errc::unavailable, "this address now belongs to a standalone server");
    failure_->impostor = true;
  }
}

// Any other error is no reason to give up: an ACL may deny CLIENT, CLUSTER or INFO, and a server
// that is loading refuses them too.
bool handshake::refuses_connection(step which, std::string_view text) {
  const std::string said = without_secrets(text, login_);
  if (text.starts_with("DENIED ") || text.starts_with("ERR max number of clients")) {
    fail(errc::unavailable, "the server refuses the connection: " + said);
  } else if (which == step::auth || text.starts_with("WRONGPASS")) {
    fail(errc::auth_failed, "the server refuses the credentials: " + said);
  } else if (text.starts_with("NOAUTH") && !login_) {
    fail(errc::auth_failed,
         "the server needs a password (NOAUTH): use valkey://USER:PASSWORD@HOST");
  } else if (which == step::select) {
    const errc code = text.starts_with("BUSY ") ? errc::unavailable : errc::invalid_options;
    fail(code, "cannot select database " + std::to_string(settings_.database) + ": " + said);
  }
  return failure_.has_value();
}

void handshake::on_hello(resp::view reply) {
  if (reply.is_error()) {  // An old server or a proxy, which speaks RESP2.
    if (login_) {
      asked_.push_back(step::auth);
      append_auth(output_, *login_);
    } else {
      ask(step::ping, {"PING"});  // Finds out whether it wants a password.
    }
    ask_the_rest(false);
    return;
  }
  const auto mode = reply.find_text("mode");
  if (mode == "sentinel") {
    fail(errc::invalid_options, "this is a Sentinel: give the address of a data node");
    return;
  }
  if (mode == "cluster") learned_.mode = server_mode::cluster;
  if (mode == "standalone") learned_.mode = server_mode::standalone;
  learned_.resp3 = reply.kind() == resp::type::map;
  learned_.zone = reply.find_text("availability_zone");
  // Valkey 8.0 has a zone, but tells it only in INFO.
  ask_the_rest(!zone_known_ && learned_.zone.empty() && reply.find_text("server") == "valkey" &&
               reply.find_text("version").starts_with("8.0"));
}

void handshake::ask_the_rest(bool ask_zone) {
  if (!settings_.name.empty()) ask(step::name, {"CLIENT", "SETNAME", settings_.name});
  if (settings_.database != 0) ask(step::select, {"SELECT", std::to_string(settings_.database)});
  if (settings_.verify_node_id && !expected_.empty()) ask(step::id, {"CLUSTER", "MYID"});
  if (ask_zone) ask(step::info, {"INFO", "server"});
  // In RESP2 the server would agree too, and then tell nothing.
  if (wants_tracking_ && learned_.resp3) ask(step::tracking, {"CLIENT", "TRACKING", "ON", "OPTIN"});
}

}  // namespace slotwise::core
