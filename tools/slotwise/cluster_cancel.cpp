// `slotwise cluster cancel`: ends the work that earlier commands left with the controller.
#include <fmt/core.h>

#include "cluster/activity.hpp"
#include "cluster/change_plan.hpp"

namespace slotwise::program {

exit_status run(const cluster_cancel_arguments& arguments) {
  cluster_change change(arguments);
  const named_cluster& cluster = change.cluster();
  change_plan plan{.cancelled = open_requests(cluster.state()),
                   .afterwards = "What had already been done remains."};
  for (const std::string& name : plan.cancelled) {
    plan.steps.push_back(fmt::format("Cancel the request to {}.",
                                     describe(cluster, cluster.state().requests().at(name))));
  }
  if (plan.steps.empty()) plan.steps.emplace_back("Nothing is under way.");
  return change.carry_out(plan);
}

}  // namespace slotwise::program
