// Copies a collector's series into a registry's counters, gauges and histograms.
#include <condition_variable>
#include <stdexcept>
#include <thread>
#include <type_traits>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <slotwise/prometheus.hpp>

namespace slotwise {
namespace {

using prometheus::ClientMetric;
using prometheus::Counter;
using prometheus::Gauge;
using prometheus::Histogram;
using prometheus::Labels;
using prometheus::MetricFamily;
using prometheus::MetricType;

// These three bring a metric up to `now`, and fail if it would have to go down: a node that left
// and came back between two updates counts from zero again.

bool catch_up(Gauge& gauge, const ClientMetric& now) {
  gauge.Set(now.gauge.value);
  return true;
}

bool catch_up(Counter& counter, const ClientMetric& now) {
  const double growth = now.counter.value - counter.Value();
  if (growth < 0) return false;
  counter.Increment(growth);
  return true;
}

bool catch_up(Histogram& histogram, const ClientMetric& now) {
  const auto before = histogram.Collect().histogram;
  std::vector<double> growth;
  double growth_below = 0;
  for (std::size_t i = 0; i < before.bucket.size(); ++i) {
    const double cumulative = static_cast<double>(now.histogram.bucket.at(i).cumulative_count) -
                              static_cast<double>(before.bucket[i].cumulative_count);
    if (cumulative < growth_below) return false;
    growth.push_back(cumulative - std::exchange(growth_below, cumulative));
  }
  histogram.ObserveMultiple(growth, now.histogram.sample_sum - before.sample_sum);
  return true;
}

/// The series that a mirror has put in one family of the registry.
class family_copy {
public:
  virtual ~family_copy() = default;

  /// Returns false if it left out a series because someone else has put it there.
  virtual bool update(const std::vector<ClientMetric>& wanted) = 0;
};

template <class Metric>
class typed_family_copy final : public family_copy {
public:
  explicit typed_family_copy(prometheus::Family<Metric>& family) : family_(family) {}

  bool update(const std::vector<ClientMetric>& wanted) override {
    bool complete = true;
    std::map<Labels, Metric*> stale = std::exchange(series_, {});
    for (const ClientMetric& now : wanted) {
      Labels labels;
      for (const auto& label : now.label) labels.emplace(label.name, label.value);

      if (auto known = stale.extract(labels)) {
        if (catch_up(*known.mapped(), now)) {
          series_.insert(std::move(known));
          continue;
        }
        family_.Remove(known.mapped());
      }
      if (family_.Has(labels)) {
        complete = false;
        continue;
      }
      Metric& fresh = add(labels, now);
      catch_up(fresh, now);
      series_.emplace(std::move(labels), &fresh);
    }
    for (const auto& departed : stale) family_.Remove(departed.second);
    return complete;
  }

private:
  Metric& add(const Labels& labels, const ClientMetric& model) {
    if constexpr (std::is_same_v<Metric, Histogram>) {
      Histogram::BucketBoundaries bounds;
      for (const auto& bucket : model.histogram.bucket) bounds.push_back(bucket.upper_bound);
      bounds.pop_back();  // Infinity is implied.
      return family_.Add(labels, bounds);
    } else {
      return family_.Add(labels);
    }
  }

  prometheus::Family<Metric>& family_;
  std::map<Labels, Metric*> series_;
};

/// Null if the registry has the name for something else, or refuses to share it.
std::unique_ptr<family_copy> register_family(prometheus::Registry& registry,
                                             const MetricFamily& family) {
  const auto with = [&]<class Metric>(prometheus::detail::Builder<Metric> builder) {
    return std::make_unique<typed_family_copy<Metric>>(
        builder.Name(family.name).Help(family.help).Register(registry));
  };
  try {
    if (family.type == MetricType::Counter) return with(prometheus::BuildCounter());
    if (family.type == MetricType::Gauge) return with(prometheus::BuildGauge());
    return with(prometheus::BuildHistogram());
  } catch (const std::invalid_argument&) {
    return nullptr;
  }
}

}  // namespace

class metrics_mirror::implementation {
public:
  implementation(std::shared_ptr<prometheus::Registry> registry,
                 std::shared_ptr<const metrics_collector> collector)
      : registry_(std::move(registry)), collector_(std::move(collector)) {}

  // The families stay, empty and so unseen, since another mirror may be sharing them.
  ~implementation() {
    thread_ = {};
    for (const auto& family : families_) family.second->update({});
  }

  /// Returns false if the registry would not take everything.
  bool update() {
    const std::scoped_lock lock(mutex_);
    std::map<std::string, std::vector<ClientMetric>> wanted;
    bool complete = true;
    for (MetricFamily& family : collector_->Collect()) {
      if (!families_.contains(family.name)) {
        auto copy = register_family(*registry_, family);
        complete = complete && copy;
        if (copy) families_.emplace(family.name, std::move(copy));
      }
      wanted.emplace(family.name, std::move(family.metric));
    }
    for (const auto& [name, copy] : families_) complete = copy->update(wanted[name]) && complete;
    return complete;
  }

  void update_every(std::chrono::nanoseconds interval) {
    thread_ = std::jthread([this, interval](const std::stop_token& stop) {
      std::mutex idle;
      std::unique_lock lock(idle);
      std::condition_variable_any alarm;
      while (!alarm.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) update();
    });
  }

private:
  std::shared_ptr<prometheus::Registry> registry_;
  std::shared_ptr<const metrics_collector> collector_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<family_copy>> families_;
  std::jthread thread_;
};

result<metrics_mirror> metrics_mirror::start(std::shared_ptr<prometheus::Registry> registry,
                                             std::shared_ptr<const metrics_collector> collector,
                                             option_duration interval) {
  if (!registry || !collector) {
    return error(errc::invalid_options, "a mirror needs a registry and a collector, not null");
  }
  if (interval < std::chrono::milliseconds(1) || interval > std::chrono::hours(24)) {
    return error(errc::invalid_options, "a mirror's interval must be from 1 ms to 24 h");
  }
  auto state = std::make_unique<implementation>(std::move(registry), std::move(collector));
  if (!state->update()) {
    return error(errc::invalid_options,
                 "the registry has these metrics already: add the clients to one collector, each "
                 "with labels of its own, and mirror that");
  }
  state->update_every(interval);
  return metrics_mirror(std::move(state));
}

metrics_mirror::metrics_mirror(std::unique_ptr<implementation> state) noexcept
    : state_(std::move(state)) {}

metrics_mirror::metrics_mirror(metrics_mirror&&) noexcept = default;
metrics_mirror& metrics_mirror::operator=(metrics_mirror&&) noexcept = default;
metrics_mirror::~metrics_mirror() = default;

void metrics_mirror::update() { state_->update(); }

}  // namespace slotwise
