// A page of metrics, as Prometheus would receive and judge it.
#include "prometheus/metrics_page.hpp"

#include <curl/curl.h>

#include <memory>
#include <set>
#include <sstream>
#include <stdexcept>

#include <prometheus/text_serializer.h>

#include <slotwise/local/files.hpp>
#include <slotwise/local/process.hpp>

namespace slotwise::test {
namespace {

std::size_t append_to(char* bytes, std::size_t size, std::size_t count, void* text) {
  static_cast<std::string*>(text)->append(bytes, size * count);
  return size * count;
}

std::string with_sorted_labels(std::string_view series) {
  const auto open = series.find('{');
  if (open == std::string_view::npos) return std::string(series);
  std::set<std::string_view> labels;
  std::size_t start = open + 1;
  bool quoted = false;
  for (std::size_t at = start; at < series.size(); ++at) {
    if (series[at] == '\\') {
      ++at;
    } else if (series[at] == '"') {
      quoted = !quoted;
    } else if (!quoted && (series[at] == ',' || series[at] == '}')) {
      labels.insert(series.substr(start, at - start));
      start = at + 1;
    }
  }
  std::string sorted(series.substr(0, open + 1));
  for (const auto label : labels) sorted.append(label) += ',';
  sorted.back() = '}';
  return sorted;
}

}  // namespace

metrics_page::metrics_page(const prometheus::Collectable& source)
    : text_(prometheus::TextSerializer().Serialize(source.Collect())) {}

metrics_page metrics_page::scrape(std::uint16_t port) {
  const std::string url = "http://127.0.0.1:" + std::to_string(port) + "/metrics";
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> http(curl_easy_init(),
                                                                 curl_easy_cleanup);
  std::string text;
  curl_easy_setopt(http.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(http.get(), CURLOPT_PROXY, "");
  curl_easy_setopt(http.get(), CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(http.get(), CURLOPT_TIMEOUT, 60L);
  curl_easy_setopt(http.get(), CURLOPT_WRITEFUNCTION, append_to);
  curl_easy_setopt(http.get(), CURLOPT_WRITEDATA, &text);
  if (const CURLcode code = curl_easy_perform(http.get()); code != CURLE_OK) {
    throw std::runtime_error(url + ": " + curl_easy_strerror(code));
  }
  return metrics_page(std::move(text));
}

std::map<std::string, double> metrics_page::series() const {
  constexpr std::string_view prefix = "slotwise_client_";
  std::map<std::string, double> all;
  std::istringstream lines(text_);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(prefix)) continue;
    const auto space = line.rfind(' ');
    const auto name = with_sorted_labels(line.substr(prefix.size(), space - prefix.size()));
    if (!all.emplace(name, std::stod(line.substr(space))).second) {
      throw std::runtime_error("the page has this twice: " + name);
    }
  }
  return all;
}

std::optional<double> metrics_page::operator[](const std::string& name) const {
  const auto found = series().extract(name);
  return found ? std::optional(found.mapped()) : std::nullopt;
}

std::string metrics_page::objections() const {
  const local::temporary_directory scratch;
  const auto file = scratch.path() / "metrics";
  local::write_file(file, text_);
  const auto checked = local::run({.arguments = {"promtool", "check", "metrics"}, .input = file});
  return checked.status == 0 ? "" : "promtool failed: " + checked.output + checked.errors;
}

}  // namespace slotwise::test
