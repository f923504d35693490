// Names, credentials and certificates for the links.
#include "net/network.hpp"

#include <algorithm>

#include "core/context.hpp"
#include "net/name_lookup.hpp"
#include "net/tls_context.hpp"

namespace slotwise::net {

network::network(asio::any_io_executor loop, const options& chosen,
                 const std::shared_ptr<inbox>& mail)
    : executor(std::move(loop)),
      settings(chosen),
      resolver_(std::make_shared<resolver>(chosen.resolver ? chosen.resolver : resolver(look_up))),
      provider_(std::make_shared<provider>(chosen.credentials_provider)),
      lookups_(mail, errc::unavailable, "the resolver"),
      logins_(mail, errc::auth_failed, "the credentials provider"),
      tls_(chosen.tls.enabled ? std::make_unique<tls_context>(chosen.tls) : nullptr),
      buffers_(std::make_unique_for_overwrite<char[]>(2 * buffer_bytes)) {}

network::~network() = default;

off_loop<network::address_list>::subscription network::resolve(
    const std::string& host, off_loop<address_list>::answer_handler handler) {
  return lookups_.ask(host, [host, find = resolver_] { return (*find)(host); }, std::move(handler));
}

off_loop<credentials>::subscription network::ask_credentials(
    off_loop<credentials>::answer_handler handler) {
  return logins_.ask({}, [provide = provider_] { return (*provide)(); }, std::move(handler));
}

tls_context* network::tls() {
  if (!tls_) return nullptr;
  if (const auto reloaded = tls_->reload_if_changed(); !reloaded) {
    core::call_hook(settings.on_log,
                    log_event{log_level::warning,
                              {},
                              "keeping the earlier certificates: " + reloaded.error().message()});
  }
  return tls_.get();
}

std::vector<std::string> network::certificate_names(const core::dial_request& target) const {
  if (!settings.tls.server_name.empty()) return {settings.tls.server_name};
  if (!target.hostname.empty()) return {target.hostname, target.endpoint.host};
  std::vector<std::string> names{target.endpoint.host};
  if (!is_ip_address(target.endpoint.host)) return names;
  // A node known only by its address may share the certificate of the name that led us to it.
  for (const address& seed : settings.seeds) {
    if (!is_ip_address(seed.host) && std::ranges::count(names, seed.host) == 0)
      names.push_back(seed.host);
  }
  return names;
}

}  // namespace slotwise::net
