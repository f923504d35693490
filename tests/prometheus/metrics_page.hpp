// A page of metrics, as Prometheus would receive and judge it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <prometheus/collectable.h>

namespace slotwise::test {

class metrics_page {
public:
  explicit metrics_page(const prometheus::Collectable& source);

  /// Fetches `/metrics` from a port of 127.0.0.1. Throws if nothing answers there.
  static metrics_page scrape(std::uint16_t port);

  const std::string& text() const noexcept { return text_; }
  bool mentions(std::string_view part) const { return text_.find(part) != std::string::npos; }

  /// Each series as `name{a="x",b="y"}`, without `slotwise_client_` and with its labels in order of
  /// name. Throws if one is there twice, which promtool would let pass.
  std::map<std::string, double> series() const;

  /// The value of one of those.
  std::optional<double> operator[](const std::string& name) const;

  /// What `promtool check metrics` objects to, which is nothing for a sound page. Throws if it is
  /// not installed.
  std::string objections() const;

private:
  explicit metrics_page(std::string text) : text_(std::move(text)) {}

  std::string text_;
};

}  // namespace slotwise::test
