// Decides what each reply means, and whom to ask next.
#include "server/etcd/members.hpp"

#include <optional>
#include <utility>

#include <slotwise/proto/text.hpp>

namespace slotwise::etcd {
namespace {

using std::chrono::milliseconds;

/// etcd hashes the password slowly, on purpose.
constexpr milliseconds login_limit{5000};

void classify_error(answer& got) {
  using gateway::code;
  const auto says = [&](std::string_view words) {
    return got.reply.message.find(words) != std::string::npos;
  };
  got.needs_token = says("invalid auth token") || says("user name is empty") ||
                    says("revision of auth store is old");
  const code status = got.reply.status;
  if (got.needs_token || says("authentication failed") || says("permission denied")) {
    got.what = answer::kind::refused;
    got.cause = trouble::denied;
    got.problem += ": check --meta-user, its password, and its role's access to the key prefix";
  } else if (says("etcdserver: no leader") || says("etcdserver: too many requests")) {
    got.what = answer::kind::not_run;
  } else if (status == code::invalid_argument || status == code::not_found ||
             status == code::failed_precondition || status == code::out_of_range ||
             says("larger than max")) {
    got.what = answer::kind::refused;
    got.cause = trouble::rejected;
  }
}

}  // namespace

struct members::contest {
  attempt each;
  on_answer done;  ///< Empty once it has been called.
  std::optional<milliseconds> head_start;
  std::size_t first = 0;
  std::size_t entered = 0;
  std::size_t failed = 0;
  std::string problems;
};

members::members(http_loop& loop, location where, credentials who)
    : loop_(loop), where_(std::move(where)), who_(std::move(who)) {}

answer members::interpret(std::size_t member, const http_reply& reply) {
  using ending = http_reply::ending;
  answer got{.what = answer::kind::unknown, .problem = url(member) + ": "};
  if (reply.how != ending::complete) {
    if (reply.how == ending::not_sent || reply.how == ending::tls_refused) {
      got.what = answer::kind::not_run;
    }
    if (reply.how == ending::tls_refused) got.cause = trouble::tls;
    if (reply.how == ending::too_large) got.cause = trouble::too_large;
    got.problem += proto::printable(reply.problem);
    return got;
  }
  auto parsed = gateway::parse_reply(reply.body);
  if (!parsed) {
    // The body is not quoted: whatever this is, it may echo the password that it was sent.
    got.cause = trouble::foreign;
    got.problem += reply.body.starts_with("CommonName of client")
                       ? "etcd's gateway takes only a client certificate with no common name"
                       : "not a reply of etcd's JSON gateway (HTTP status " +
                             std::to_string(reply.status) +
                             "): check the port, http or https, and etcd's --enable-grpc-gateway";
    return got;
  }
  got.reply = std::move(*parsed);
  if (got.reply.status != gateway::code::ok) {
    got.problem += proto::printable(got.reply.message);
    classify_error(got);
    return got;
  }
  // Revisions and leases mean nothing from one etcd cluster to another.
  if (cluster_ == 0) cluster_ = got.reply.cluster;
  if (got.reply.cluster != cluster_) {
    got.cause = trouble::foreign;
    got.problem +=
        "it belongs to another etcd cluster than the one that answered first: "
        "correct --meta, or restart if etcd was made anew";
    return got;
  }
  return {.reply = std::move(got.reply)};
}

void members::send(std::size_t member, gateway::request request, milliseconds limit,
                   bool at_most_once, const std::string& token, on_answer done) {
  auto on_end = [this, member, done = std::move(done),
                 now = clock::now()](const http_reply& reply) {
    answer got = interpret(member, reply);
    got.asked_at = now;
    done(std::move(got));
  };
  loop_.post({.url = url(member) + std::string(request.path),
              .body = std::move(request.body),
              .token = token,
              .limit = limit,
              .at_most_once = at_most_once,
              .on_end = std::move(on_end)});
}

void members::log_in(std::size_t member, on_answer done) {
  send(member, gateway::authenticate(who_.user, who_.password), login_limit, false, "",
       [this, done = std::move(done)](answer got) {
         if (got.reply.message.ends_with("authentication is not enabled")) got = {};
         if (got.given()) token_ = got.reply.token;
         if (got.what == answer::kind::unknown) got.what = answer::kind::not_run;
         done(std::move(got));
       });
}

void members::ask(std::size_t member, gateway::request request, milliseconds limit, on_answer done,
                  bool at_most_once) {
  if (who_.user.empty()) {
    send(member, std::move(request), limit, at_most_once, "", std::move(done));
    return;
  }
  const on_answer again = [=, this](answer login) {
    if (!login.given()) return done(std::move(login));
    send(member, request, limit, at_most_once, token_, done);
  };
  send(member, std::move(request), limit, at_most_once, token_,
       [this, member, again, done = std::move(done), used = token_](answer got) {
         if (!got.needs_token) return done(std::move(got));
         if (token_ != used) return again({});
         log_in(member, again);
       });
}

void members::race(milliseconds head_start, attempt each, on_answer done) {
  enter_next(
      std::make_shared<contest>(contest{std::move(each), std::move(done), head_start, preferred_}));
}

void members::ask_once(gateway::request request, milliseconds limit, on_answer done) {
  attempt each = [this, request = std::move(request), limit](std::size_t member, on_answer then) {
    ask(member, request, limit, std::move(then), true);
  };
  enter_next(std::make_shared<contest>(contest{std::move(each), std::move(done), {}, preferred_}));
}

// Those that lose are left to end by themselves: cancelling one would cost its connection.
void members::enter_next(const std::shared_ptr<contest>& race) {
  const std::size_t count = where_.endpoints.size();
  if (!race->done || race->entered == count) return;
  const std::size_t member = (race->first + race->entered++) % count;
  race->each(member, [this, race, member, count](answer got) {
    if (!race->done) return;
    const bool may_have_run = got.what == answer::kind::unknown && !race->head_start;
    if (!got.given() && got.what != answer::kind::refused && !may_have_run) {
      race->problems += (race->failed == 0 ? "" : "; ") + got.problem;
      if (++race->failed < count) return enter_next(race);
      got.problem = race->problems;
    }
    // After a request that hung, the next should not begin with the same member.
    const std::size_t better = may_have_run ? (member + 1) % count : member;
    if (race->failed < count && preferred_ == race->first && better != preferred_) {
      preferred_ = better;
      on_new_preference();
    }
    std::exchange(race->done, nullptr)(std::move(got));
  });
  if (!race->head_start) return;
  loop_.after(*race->head_start, [this, race, entered = race->entered] {
    if (race->entered == entered) enter_next(race);
  });
}

http_loop::transfer_id members::stream(std::size_t member, gateway::request request,
                                       on_answer each) {
  const auto on_line = [=, this](std::string_view line) {
    each(interpret(member, {.body = std::string(line)}));
  };
  auto on_end = [this, member, each = std::move(each)](http_reply reply) {
    if (reply.how == http_reply::ending::complete && reply.body.empty()) {
      reply = {.how = http_reply::ending::broken, .problem = "it ended the stream"};
    }
    answer got = interpret(member, reply);
    if (got.given()) got.what = answer::kind::unknown;
    each(std::move(got));
  };
  return loop_.post({.url = url(member) + std::string(request.path),
                     .body = std::move(request.body),
                     .token = token_,
                     .on_line = on_line,
                     .on_end = std::move(on_end)});
}

}  // namespace slotwise::etcd
