// The calls that have one reply. Watches are in client_watch.cpp.
#include "server/etcd/client.hpp"

#include <algorithm>
#include <utility>

namespace slotwise::etcd {
namespace {

using namespace std::chrono_literals;

// A member that is frozen or cut off costs a small request only its head start, which is a small
// part of a lease. Pages get more, since asking twice for those adds to the load that slows them.
constexpr auto short_head_start = 200ms;
constexpr auto short_limit = 2s;
constexpr auto page_head_start = 1s;
constexpr auto page_limit = 10s;

constexpr int max_read_restarts = 3;

}  // namespace

struct client::reading {
  std::string prefix;
  on<snapshot> done;
  snapshot so_far;
  std::size_t bytes = 0;
  int restarts = 0;
};

client::client(location where, credentials who)
    : loop_(who), members_(loop_, std::move(where), std::move(who)) {
  contact_.endpoint = members_.url(0);
  members_.on_new_preference = [this] {
    contact_.endpoint = members_.url(members_.preferred());
    ++contact_.endpoint_changes;
    for (const auto& each : watches_) open_stream(each.first);
  };
}

void client::note(const answer& got) {
  contact_.reachable = got.given() || got.cause == trouble::rejected;
  contact_.problem = contact_.reachable ? "" : got.problem;
  contact_.cause = got.cause;
  if (!contact_.reachable) ++contact_.failed_requests;
}

void client::ask_any(gateway::request request, std::chrono::milliseconds head_start,
                     std::chrono::milliseconds limit, members::on_answer done) {
  members_.race(
      head_start,
      [this, request = std::move(request), limit](std::size_t member, members::on_answer then) {
        members_.ask(member, request, limit, std::move(then));
      },
      [this, done = std::move(done)](answer got) {
        note(got);
        done(std::move(got));
      });
}

void client::probe(members::on_answer done) {
  ask_any(gateway::confirm(members_.prefix()), short_head_start, short_limit, std::move(done));
}

bool client::strip_prefix(key_value& entry) const {
  if (!entry.key.starts_with(members_.prefix())) return false;
  entry.key.erase(0, members_.prefix().size());
  return true;
}

void client::read(const std::string& prefix, on<snapshot> done) {
  read_page(std::make_shared<reading>(reading{members_.prefix() + prefix, std::move(done)}));
}

void client::read_page(const std::shared_ptr<reading>& job) {
  const auto& entries = job->so_far.entries;
  const std::string from =
      entries.empty() ? job->prefix : members_.prefix() + entries.back().key + '\0';
  const auto on_page = [this, job](answer got) {
    if (got.reply.status == gateway::code::out_of_range && ++job->restarts <= max_read_restarts) {
      job->so_far = {};  // The revision of its first pages has been compacted.
      job->bytes = 0;
      return read_page(job);
    }
    if (!got.given()) return job->done(got.error());
    if (job->so_far.at == revision::none) job->so_far.at = got.reply.at;
    const std::size_t before = job->so_far.entries.size();
    for (key_value& entry : got.reply.entries) {
      job->bytes += sizeof entry + entry.key.size() + entry.value.size();
      if (strip_prefix(entry)) job->so_far.entries.push_back(std::move(entry));
    }
    if (job->bytes > max_snapshot_bytes) {
      return job->done(failure{trouble::too_large, "etcd holds over 256 MiB under " + job->prefix +
                                                       ": give the cluster a prefix of its own"});
    }
    if (got.reply.more && job->so_far.entries.size() > before) return read_page(job);
    job->done(std::move(job->so_far));
  };
  ask_any(gateway::range(job->prefix, from, job->so_far.at, keys_per_page), page_head_start,
          page_limit, on_page);
}

void client::commit(const transaction& change, std::function<void(outcome)> done) {
  members_.ask_once(
      gateway::commit(members_.prefix(), change), short_limit,
      [this, done = std::move(done)](const answer& got) {
        note(got);
        if (got.given()) {
          return done({got.reply.succeeded ? verdict::succeeded : verdict::failed, got.reply.at});
        }
        done({got.what == answer::kind::unknown ? verdict::unknown : verdict::refused,
              revision::none, got.problem});
      });
}

// etcd chooses the id, so that a late copy of the request cannot revive a lease that has ended.
// The leases of the attempts that lose hold no keys, and run out.
void client::grant(std::chrono::seconds length, on<lease_term> done) {
  ask_any(gateway::grant(length), short_head_start, short_limit,
          [done = std::move(done)](const answer& got) {
            if (!got.given()) return done(got.error());
            done(lease_term{got.reply.lease, got.reply.length});
          });
}

void client::keep_alive(lease_id lease, on<lease_term> done) {
  const auto renew = [this, lease](std::size_t member, members::on_answer then) {
    members_.ask(member, gateway::keep_alive(lease), short_limit,
                 [this, member, then = std::move(then)](answer renewal) {
                   if (!renewal.given()) return then(std::move(renewal));
                   confirm_renewal(member, std::move(renewal), then);
                 });
  };
  members_.race(short_head_start, renew, [this, lease, done = std::move(done)](const answer& got) {
    note(got);
    if (!got.given()) return done(got.error());
    last_confirmed_ = got.asked_at;
    done(lease_term{lease, std::max(got.reply.length, 0s)});
  });
}

// etcd's leader renews a lease without asking the others, even after they have replaced it. If a
// majority still follows it afterwards, any successor comes later, and starts every lease afresh.
void client::confirm_renewal(std::size_t member, answer renewal, members::on_answer done) {
  members_.ask(member, gateway::confirm(members_.prefix()), short_limit,
               [this, member, renewal = std::move(renewal), done = std::move(done)](answer got) {
                 if (!got.given()) return done(std::move(got));
                 if (got.reply.raft_term == renewal.reply.raft_term) return done(renewal);
                 done({.what = answer::kind::unknown,
                       .problem = members_.url(member) + ": etcd has just changed its leader"});
               });
}

void client::revoke(lease_id lease, on<std::monostate> done) {
  ask_any(gateway::revoke(lease), short_head_start, short_limit,
          [done = std::move(done)](const answer& got) {
            if (got.given() || got.reply.status == gateway::code::not_found) return done({});
            done(got.error());
          });
}

}  // namespace slotwise::etcd
