// Serves a collector over HTTP.
#include <exception>

#include <prometheus/exposer.h>

#include <slotwise/prometheus.hpp>
#include <slotwise/proto/text.hpp>

namespace slotwise {
namespace {

/// The web server gives meanings of its own to commas, signs and letters after the port.
bool is_host_and_port(std::string_view text) {
  const auto colon = text.rfind(':');
  return colon != std::string_view::npos && colon > 0 &&
         text.find_first_of(",+/ ") == std::string_view::npos &&
         proto::parse_number<std::uint16_t>(text.substr(colon + 1));
}

}  // namespace

result<metrics_server> metrics_server::start(setting_text listen_on, const stats_source& source,
                                             const prometheus::Labels& labels) {
  const std::string failure = "cannot serve metrics on '" + proto::printable(listen_on) + "': ";
  if (!is_host_and_port(listen_on)) {
    return error(errc::invalid_options, failure + "write HOST:PORT, such as 0.0.0.0:9464");
  }
  auto collector = metrics_collector::create(source, labels);
  if (!collector) return collector.error();

  try {
    auto exposer = std::make_unique<prometheus::Exposer>(std::string(listen_on));
    exposer->RegisterCollectable(*collector);
    return metrics_server(std::move(*collector), std::move(exposer));
  } catch (const std::exception&) {
    // The exception says no more than that binding may have failed.
    return error(errc::unavailable, failure +
                                        "the port is in use or privileged, or the address is not "
                                        "this machine's: choose another");
  }
}

metrics_server::metrics_server(std::shared_ptr<metrics_collector> collector,
                               std::unique_ptr<prometheus::Exposer> exposer) noexcept
    : collector_(std::move(collector)), exposer_(std::move(exposer)) {}

metrics_server::metrics_server(metrics_server&&) noexcept = default;
metrics_server& metrics_server::operator=(metrics_server&&) noexcept = default;
metrics_server::~metrics_server() = default;

std::uint16_t metrics_server::port() const {
  return static_cast<std::uint16_t>(exposer_->GetListeningPorts().at(0));
}

}  // namespace slotwise
