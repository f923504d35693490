// `slotwise top`: surveys a cluster again and again, and shows what it did in between.
#include <chrono>
#include <future>
#include <utility>

#include <nlohmann/json.hpp>

#include "interruption.hpp"
#include "subcommands.hpp"
#include "top/overview.hpp"
#include "top/screen.hpp"
#include "usage/url.hpp"

namespace slotwise::program {
namespace {

class overview_source {
public:
  explicit overview_source(const top_arguments& arguments)
      : arguments_(arguments), nodes_(read_url(arguments.url)) {
    advance();
  }

  std::chrono::steady_clock::time_point due() const noexcept { return due_; }

  /// What has happened since the last one.
  top::overview next() {
    const survey before = advance();
    return top::overview_between(before, latest_, arguments_.keys);
  }

private:
  /// The interval is a pause, so that a cluster which is slow to answer is not asked without rest.
  survey advance() {
    survey before = std::exchange(latest_, nodes_.take(survey_depth::light));
    due_ = std::chrono::steady_clock::now() + arguments_.interval;
    return before;
  }

  const top_arguments& arguments_;
  surveyor nodes_;
  survey latest_;
  std::chrono::steady_clock::time_point due_;
};

void show_live(const top_arguments& arguments) {
  using namespace std::chrono_literals;
  interruption stop;
  overview_source source(arguments);
  // On a thread of its own, so that a silent node holds up neither keys nor the terminal's return.
  std::future<top::overview> coming;
  top::screen window;
  window.show({{"Measuring for " + format_duration(arguments.interval)}});
  while (window.attend(50ms) && !stop.happened()) {
    if (coming.valid()) {
      if (coming.wait_for(0s) == std::future_status::ready) window.show(to_lines(coming.get()));
    } else if (std::chrono::steady_clock::now() >= source.due()) {
      coming = std::async(std::launch::async, &overview_source::next, &source);
    }
  }
}

void print_overviews(const top_arguments& arguments) {
  interruption stop;
  overview_source source(arguments);
  for (std::size_t printed = 0; arguments.count == 0 || printed < arguments.count; ++printed) {
    if (stop.wait_until(source.due())) return;
    const top::overview seen = source.next();
    if (arguments.json) {
      print_json(top::to_json(seen));
      continue;
    }
    if (printed > 0) print_line("");
    for (const styled_line& line : to_lines(seen)) print_line(line.text);
  }
}

}  // namespace

exit_status run(const top_arguments& arguments) {
  if (!arguments.json && !arguments.plain && top::screen::is_available()) {
    show_live(arguments);
  } else {
    print_overviews(arguments);
  }
  return exit_status::done;
}

}  // namespace slotwise::program
