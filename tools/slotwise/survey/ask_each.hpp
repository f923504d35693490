// Putting one question to many nodes at once, so that silent ones cost a single timeout.
#pragma once

#include <vector>

#include <slotwise/client.hpp>

namespace slotwise::program {

template <class T>
std::vector<result<T>> ask_each(client& db, const std::vector<address>& nodes,
                                const command<T>& question) {
  if (nodes.empty()) return {};
  batch<T> questions;
  for (const address& node : nodes) questions.add(command(question).on(node));
  return db.exec(questions);
}

/// The same with a client of its own. If that cannot connect, each answer is its error.
template <class T>
std::vector<result<T>> ask_each(options settings, const std::vector<address>& nodes,
                                const command<T>& question) {
  if (nodes.empty()) return {};
  if (settings.seeds.empty()) settings.seeds = nodes;
  auto db = client::connect(settings);
  if (!db) return {nodes.size(), result<T>(db.error())};
  return ask_each(*db, nodes, question);
}

}  // namespace slotwise::program
