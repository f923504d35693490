// What INFO says of replication: Valkey's fields, and finer ones for lag and slot moves.
#include <algorithm>
#include <array>

#include <slotwise/proto/text.hpp>

#include "server/commands/info_page.hpp"

namespace slotwise::commands {
namespace {
namespace info_replication {

using namespace std::chrono_literals;
using replication::details;
using replication::link_state;

double in_seconds(std::chrono::milliseconds time) {
  return std::chrono::duration<double>(time).count();
}

// As long as Valkey's.
std::string id_text(replication::history_id history) {
  return fmt::format("{:040x}", static_cast<std::uint64_t>(history));
}

void write_link(info_page& out, const details& now, const address& source) {
  const replication::link_details& link = now.link;
  const bool up = link.state == link_state::streaming;
  const std::int64_t silent_seconds = link.heard_at ? (out.now - *link.heard_at) / 1s : -1;
  out.field("master_host", source.host);
  out.field("master_port", source.port);
  out.field("master_link_status", up ? "up" : "down");
  out.field("master_last_io_seconds_ago", up ? silent_seconds : -1);
  out.flag("master_sync_in_progress", link.state == link_state::full_sync);
  out.field("slave_read_repl_offset", now.at.offset);
  out.field("slave_repl_offset", now.at.offset);
  if (link.state == link_state::full_sync) {
    const std::uint64_t total = std::max({link.total_bytes, link.copied_bytes, 1UL});
    out.field("master_sync_total_bytes", total);
    out.field("master_sync_read_bytes", link.copied_bytes);
    out.field("master_sync_left_bytes", total - link.copied_bytes);
    out.decimal("master_sync_perc",
                100.0 * static_cast<double>(link.copied_bytes) / static_cast<double>(total));
  }
  if (!up) out.field("master_link_down_since_seconds", silent_seconds);
  out.flag("slave_read_only", true);
  out.flag("slave_in_sync", out.node.replication.gate().serves_replica_reads());
  out.field("slave_lag_bytes", link.lag_bytes);
  out.decimal("slave_lag_seconds", in_seconds(link.lag), 3);
  out.field("master_link_problem", proto::readable(now.problem));
}

void write_followers(info_page& out, const details& now) {
  out.field("connected_slaves",
            std::ranges::count(now.followers, true, &replication::follower_details::connected));
  std::size_t number = 0;
  for (const replication::follower_details& each : now.followers) {
    if (!each.connected) continue;
    out.field(fmt::format("slave{}", number++),
              fmt::format("ip={},port={},state={},offset={},lag={},type=replica,in_sync={:d},"
                          "lag_bytes={},lag_seconds={:.3f}",
                          proto::readable(each.endpoint.host), each.endpoint.port,
                          each.link.state == link_state::streaming ? "online" : "send_bulk",
                          each.offset, each.link.lag / 1s, each.in_sync, each.link.lag_bytes,
                          in_seconds(each.link.lag)));
  }
}

void write_moves(info_page& out, std::string_view name,
                 const std::vector<replication::move_status>& moves) {
  std::size_t number = 0;
  for (const replication::move_status& each : moves) {
    out.field(fmt::format("{}{}", name, number++),
              fmt::format("id={},state={},copied_bytes={},total_bytes={}",
                          static_cast<std::uint64_t>(each.id), server::name_of(each.state),
                          each.copied_bytes, each.total_bytes));
  }
}

void write_stream(info_page& out, const details& now) {
  constexpr std::array<std::string_view, 4> copy_names = {"empty", "filling", "ragged", "exact"};
  const bool had_another = now.previous_history != replication::history_id::none;
  out.field("master_replid", id_text(now.history));
  out.field("master_replid2", id_text(now.previous_history));
  out.field("master_repl_offset", now.at.offset);
  out.field("second_repl_offset", had_another ? static_cast<std::int64_t>(now.previous_end) : -1);
  out.flag("repl_backlog_active", !now.followers.empty());
  out.field("repl_backlog_size", out.node.config.repl_backlog_bytes);
  out.field("repl_backlog_first_byte_offset", now.backlog_first_offset);
  out.field("repl_backlog_histlen", now.backlog_bytes);
  out.flag("repl_backed_up", now.backed_up);
  out.field("repl_term", static_cast<std::uint64_t>(now.at.in_term));
  out.field("repl_copy", copy_names.at(static_cast<std::size_t>(now.copy)));
}

}  // namespace info_replication
}  // namespace

void write_replication(info_page& out) {
  const auto view = out.node.cluster.view();
  const replication::details now = out.node.replication.details();
  const bool replica = view->place() == server::node_place::replica;
  out.field("role", replica ? "slave" : "master");
  if (replica) info_replication::write_link(out, now, view->my_shard().primary().endpoint);
  info_replication::write_followers(out, now);
  info_replication::write_stream(out, now);
  out.flag("repl_takes_writes", server::takes_writes(out.node, out.now));
  out.field("repl_waiting_for", out.node.waiting_for.get());
  info_replication::write_moves(out, "slot_export", now.exports);
  info_replication::write_moves(out, "slot_import", now.imports);
}

void write_sync_counts(info_page& out) {
  const replication::sync_counts counts = out.node.replication.details().counts;
  out.field("total_net_repl_input_bytes", counts.received_bytes);
  out.field("total_net_repl_output_bytes", counts.sent_bytes);
  out.field("sync_full", counts.full_served);
  out.field("sync_partial_ok", counts.partial_served);
  out.field("sync_partial_err", counts.partial_refused);
  out.field("sync_full_taken", counts.full_taken);
  out.field("sync_partial_taken", counts.partial_taken);
}

}  // namespace slotwise::commands
