// The URL argument that most subcommands take.
#include "usage/url.hpp"

#include <cstdlib>

#include "usage/usage_error.hpp"

namespace slotwise::program {

options read_url(std::string_view url) {
  if (url == "-") {
    const char* const from_environment = std::getenv("SLOTWISE_URL");
    if (from_environment == nullptr) {
      throw usage_error("the URL - stands for $SLOTWISE_URL, which is not set");
    }
    url = from_environment;
  }
  options settings = options::parse(url).value();
  // A service's own URL should work here, but only a service has reason to start without a map.
  settings.lazy_connect = false;
  return settings;
}

}  // namespace slotwise::program
