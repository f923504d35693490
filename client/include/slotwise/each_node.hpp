// One command on many nodes, with a result for each. For one node, see command::on.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include <slotwise/address.hpp>
#include <slotwise/detail/procedure.hpp>
#include <slotwise/topology.hpp>

namespace slotwise {

template <class T>
struct node_result {
  address node;
  node_role role = node_role::primary;
  result<T> outcome;
};

/// Running it gives a `result<std::vector<node_result<T>>>`, which is itself an error only if no
/// node was asked. A node that fails costs only its own entry. Nothing is retried or redirected.
template <class T>
class [[nodiscard]] on_each_node {
  friend struct detail::access;
  friend class detail::result_slots<on_each_node>;

  on_each_node(command<T> work, bool replicas_too)
      : work_(std::move(work)), replicas_too_(replicas_too) {}

  command<T> work_;
  bool replicas_too_;
};

namespace cmd {

/// On every primary that owns a slot.
template <class T>
on_each_node<T> on_primaries(command<T> work) {
  return detail::access::make<on_each_node<T>>(std::move(work), false);
}

/// On those and their replicas.
template <class T>
on_each_node<T> on_all_nodes(command<T> work) {
  return detail::access::make<on_each_node<T>>(std::move(work), true);
}

}  // namespace cmd

namespace detail {

struct chosen_node {
  core::node* node = nullptr;
  address endpoint;
  node_role role = node_role::primary;
};
std::vector<chosen_node> choose_nodes(core::dispatcher& path, bool replicas_too);

template <class T>
class result_slots<on_each_node<T>> final : public procedure {
public:
  using result_type = result<std::vector<node_result<T>>>;

  result_slots(const on_each_node<T>& work, job& owner)
      : procedure(owner, access::request_of(work.work_).row(),
                  access::request_of(work.work_).overrides),
        work_(work) {}
  ~result_slots() = default;

  void fail_all(const error& failure) override { value = failure; }

  result_type value;

private:
  verdict advance() override {
    if (!calls_.empty()) return finished;
    auto nodes = choose_nodes(path(), work_.replicas_too_);
    calls_ = std::vector<storing_call<T>>(nodes.size());
    value->resize(nodes.size());
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      node_result<T>& entry = (*value)[i];
      entry.node = std::move(nodes[i].endpoint);
      entry.role = nodes[i].role;
      calls_[i].prepare(access::request_of(work_.work_));
      calls_[i].join(round(), entry.outcome);
      bind(calls_[i], *nodes[i].node);
    }
    return calls_.empty() ? finished : at_once;
  }

  const on_each_node<T>& work_;
  std::vector<storing_call<T>> calls_;
};

}  // namespace detail
}  // namespace slotwise
