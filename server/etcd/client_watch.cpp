// Watches. A stream says nothing while nothing changes, so its silence proves nothing. Instead it
// is kept on the preferred member, which loses that place once it is slow to confirm a read.
#include "server/etcd/client.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace slotwise::etcd {
namespace {

constexpr std::chrono::milliseconds check_interval{250};
constexpr std::chrono::milliseconds max_unconfirmed{1000};

}  // namespace

client::watch_id client::watch(const std::string& prefix, revision after, watcher listener) {
  const watch_id id{++watches_started_};
  watches_.emplace(id, watching{members_.prefix() + prefix, after, std::move(listener)});
  open_stream(id);
  if (!std::exchange(checking_watches_, true)) {
    loop_.after(check_interval, [this] { check_watches(); });
  }
  return id;
}

void client::cancel(watch_id id) {
  if (const auto found = watches_.extract(id)) loop_.cancel(found.mapped().stream);
}

// It asks again for the last revision that it has. Asked for the one after, etcd before 3.4.34 and
// 3.5.16 would leave out that revision's deletions, with no error, if it was compacted just there.
void client::open_stream(watch_id id) {
  watching& each = watches_.at(id);
  loop_.cancel(each.stream);
  each.confirmed = false;
  each.opened_at = clock::now();
  each.stream = members_.stream(members_.preferred(),
                                gateway::watch(each.prefix, std::max(each.through, revision{1})),
                                [this, id](answer got) { on_stream(id, std::move(got)); });
}

void client::on_stream(watch_id id, answer got) {
  watching& each = watches_.at(id);
  if (got.reply.compacted != revision::none || got.cause == trouble::too_large) {
    return end_with_gap(id);
  }
  each.confirmed = got.given();
  contact_.watch_problem = got.problem;
  if (!got.given()) {
    loop_.cancel(std::exchange(each.stream, http_loop::transfer_id::none));
    return;
  }
  // The revision in the header may run ahead of events that are still to come.
  changes news;
  for (event& change : got.reply.events) {
    if (change.entry.modified <= each.through || !strip_prefix(change.entry)) continue;
    news.through = change.entry.modified;
    news.events.push_back(std::move(change));
  }
  if (news.events.empty()) return;
  each.through = news.through;
  const auto listener = each.listener.on_changes;  // It may cancel the watch.
  listener(std::move(news));
}

void client::end_with_gap(watch_id id) {
  const auto listener = std::move(watches_.at(id).listener.on_gap);
  cancel(id);
  listener();
}

void client::check_watches() {
  checking_watches_ = !watches_.empty();
  if (!checking_watches_) return;
  const auto again = [this] { loop_.after(check_interval, [this] { check_watches(); }); };
  const auto is_lost = [](const watching& each) {
    return each.stream == http_loop::transfer_id::none ||
           (!each.confirmed && clock::now() - each.opened_at > 2 * max_unconfirmed);
  };
  bool doubt = clock::now() - last_confirmed_ > max_unconfirmed;
  std::vector<std::pair<watch_id, revision>> seen;
  for (const auto& [id, each] : watches_) {
    doubt = doubt || is_lost(each);
    seen.emplace_back(id, each.through);
  }
  if (!doubt) return again();

  // This also renews the token, which a stream cannot do for itself.
  probe([=, this](const answer& got) {
    again();
    if (!got.given()) return;
    last_confirmed_ = got.asked_at;
    for (const auto& [id, through] : seen) {
      if (!watches_.contains(id)) continue;
      if (got.reply.at < through) {
        end_with_gap(id);  // etcd was restored from a backup.
      } else if (is_lost(watches_.at(id))) {
        open_stream(id);
      }
    }
  });
}

}  // namespace slotwise::etcd
