// A drill's charts, as SVG: a row for each shard, a column for each contender, and time across.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include <slotwise/options.hpp>

#include "drill/output.hpp"
#include "drill/wording.hpp"

namespace slotwise::program::drill {
namespace {

namespace ink {
constexpr std::string_view text = "#1f2933";
constexpr std::string_view faint = "#66727f";
constexpr std::string_view rule = "#d5dae0";
constexpr std::string_view answered = "#9fd3cb";
constexpr std::string_view missed = "#d1394c";
constexpr std::string_view line = "#0f766e";
constexpr std::string_view median = "#5b8def";
constexpr std::string_view fault = "#fdeec8";
}  // namespace ink

constexpr double chart_width = 940;
constexpr double names_width = 188;
constexpr double total_width = 88;  // To the right of each panel.
constexpr double rows_top = 104;
constexpr double row_gap = 18;
constexpr std::size_t most_rows = 12;

/// Where one shard's figures for one contender go.
struct panel {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;

  double x(double share) const { return left + (width * share); }
  double y(double share) const { return top + (height * (1 - share)); }
};

/// A sample's height in its panel, from 0 to 1, if it has one.
using reading = std::function<std::optional<double>(const figures&)>;

std::string svg_text(double x, double y, std::string_view words, std::string_view colour,
                     std::string_view style = "") {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" fill="{}" {}>{}</text>)"
                     "\n",
                     x, y, colour, style, markup_text(words));
}

std::string svg_box(const panel& box, std::string_view colour) {
  return fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"/>)"
                     "\n",
                     box.left, box.top, box.width, box.height, colour);
}

std::string shortened(std::string name) {
  constexpr std::size_t most_bytes = 22;
  if (name.size() <= most_bytes) return name;
  std::size_t from = name.size() - most_bytes + 1;
  while (from < name.size() && (static_cast<unsigned char>(name[from]) & 0xC0U) == 0x80U) ++from;
  return "…" + name.substr(from);
}

class chart {
public:
  chart(const report& found, double row_height) : found_(found), row_height_(row_height) {
    choose_rows();
  }

  void add_key(std::string_view colour, std::string_view meaning, double thickness = 12) {
    keys_ += svg_box({key_left_, 46 - (thickness / 2), 14, thickness}, colour) +
             svg_text(key_left_ + 20, 50, meaning, ink::faint);
    key_left_ += 36 + (6.6 * static_cast<double>(meaning.size()));
  }

  /// The outline of a shard's samples, broken where one has no `height`. With a `base`, it is
  /// closed along that height, to be filled.
  std::string path(const panel& box, const contender_report& contender, std::size_t shard,
                   const reading& height, std::optional<double> base = {}) const {
    const auto count = static_cast<double>(found_.length_seconds * found_.samples_per_second);
    std::string moves;
    std::optional<double> last;
    for (std::size_t index = 0; index <= contender.samples.size(); ++index) {
      const auto now =
          index < contender.samples.size() ? height(contender.samples[index][shard]) : std::nullopt;
      if (now == last) continue;
      const double x = box.x(static_cast<double>(index) / count);
      moves += last ? fmt::format("H{:.1f}", x)
                    : fmt::format("M{:.1f} {:.1f}", x, box.y(base.value_or(*now)));
      if (now) moves += fmt::format("V{:.1f}", box.y(*now));
      if (!now && base) moves += fmt::format("V{:.1f}Z", box.y(*base));
      last = now;
    }
    return moves;
  }

  using painter = std::function<std::string(const panel&, const contender_report&, std::size_t)>;

  /// `marks` are the words for some heights, and `total` heads the figure beside each panel.
  std::string draw(const std::string& title,
                   const std::vector<std::pair<double, std::string>>& marks, std::string_view total,
                   const painter& paint) {
    add_key(ink::fault, "fault");
    const std::size_t hidden = found_.drill.map.shards().size() - rows_.size();
    const double height = bottom() + (hidden == 0 ? 42 : 62);
    std::string svg = fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" height="{1}" )"
        R"(role="img" font-family="system-ui, Helvetica, Arial, sans-serif" font-size="12">)"
        "\n<title>{2}</title>\n",
        chart_width, height, markup_text(title));
    svg += svg_box({0, 0, chart_width, height}, "#fff") +
           svg_text(16, 26, title, ink::text, R"(font-size="16" font-weight="600")") + keys_;
    for (std::size_t column = 0; column < found_.contenders.size(); ++column) {
      svg += column_frame(column, total);
      for (std::size_t row = 0; row < rows_.size(); ++row) {
        const panel box = panel_at(column, row);
        for (const auto& [share, words] : marks) {
          svg += svg_box({box.left, box.y(share) - 0.5, box.width, 1},
                         share == 0 ? ink::faint : ink::rule);
          if (column != 0 || words.empty()) continue;
          svg += svg_text(box.left - 5, box.y(share) + 3, words, ink::faint,
                          R"(text-anchor="end" font-size="9")");
        }
        svg += paint(box, found_.contenders[column], rows_[row]);
      }
    }
    for (std::size_t row = 0; row < rows_.size(); ++row) svg += row_name(row);
    if (hidden != 0) {
      svg += svg_text(
          16, height - 12,
          fmt::format("These did worst, of the targets and of the others. {} more are left out.",
                      hidden),
          ink::faint);
    }
    return svg + "</svg>\n";
  }

private:
  // Some targets, and of the others those that did worst.
  void choose_rows() {
    const by_shard& totals = found_.contenders.front().during_fault;
    std::vector<std::size_t> order(totals.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {},
                      [&](std::size_t shard) { return std::pair(totals[shard].percent(), shard); });
    std::vector<std::size_t> spared;
    for (const std::size_t shard : order) {
      (found_.drill.is_target[shard] ? rows_ : spared).push_back(shard);
    }
    rows_.resize(std::min(rows_.size(), most_rows - std::min(spared.size(), most_rows / 2)));
    spared.resize(std::min(spared.size(), most_rows - rows_.size()));
    rows_.insert(rows_.end(), spared.begin(), spared.end());
    std::ranges::sort(rows_);
  }

  panel panel_at(std::size_t column, std::size_t row) const {
    const double pitch =
        (chart_width - names_width) / static_cast<double>(found_.contenders.size());
    return {names_width + (pitch * static_cast<double>(column)),
            rows_top + ((row_height_ + row_gap) * static_cast<double>(row)), pitch - total_width,
            row_height_};
  }

  double bottom() const { return panel_at(0, rows_.size() - 1).y(0); }

  std::string column_frame(std::size_t column, std::string_view total) const {
    const panel first = panel_at(column, 0);
    const auto seconds = static_cast<double>(found_.length_seconds);
    const auto x_of = [&](duration time) {
      return first.x(in_milliseconds(time) / 1000 / seconds);
    };
    std::string svg =
        svg_text(first.left, rows_top - 22, found_.contenders[column].name, ink::text,
                 R"(font-size="14" font-weight="600")") +
        svg_text(first.x(1) + 8, rows_top - 18, total, ink::faint, R"(font-size="10")") +
        svg_text(first.x(1) + 8, rows_top - 6, "in the fault", ink::faint, R"(font-size="10")");
    for (const planned_step& each : found_.drill.steps) {
      const double left = x_of(each.when.begin);
      svg += svg_box({left, rows_top - 12, x_of(each.when.end) - left, bottom() - rows_top + 20},
                     ink::fault);
    }
    std::size_t pace = 1;
    for (const std::size_t next : {2, 5, 10, 20, 30, 60, 120, 300, 600, 1200}) {
      if (found_.length_seconds > 8 * pace) pace = next;
    }
    for (std::size_t second = 0; second <= found_.length_seconds; second += pace) {
      const double x = x_of(std::chrono::seconds(second));
      svg += svg_box({x - 0.5, bottom() + 8, 1, 4}, ink::faint) +
             svg_text(x, bottom() + 25, fmt::format("{} s", second), ink::faint,
                      R"(text-anchor="middle" font-size="11")");
    }
    return svg;
  }

  std::string row_name(std::size_t row) const {
    const std::size_t number = rows_[row];
    const bool struck = found_.drill.is_target[number];
    const double middle = panel_at(0, row).y(0.5);
    return svg_text(16, middle - 2, fmt::format("shard {}{}", number, struck ? " (target)" : ""),
                    ink::text, R"(font-size="13" font-weight="600")") +
           svg_text(16, middle + 12,
                    shortened(found_.drill.map.shards()[number].primary.endpoint.to_string()),
                    ink::faint, R"(font-size="10")");
  }

  const report& found_;
  double row_height_;
  std::vector<std::size_t> rows_;
  std::string keys_;
  double key_left_ = 16;
};

std::string svg_area(const std::string& moves, std::string_view colour) {
  if (moves.empty()) return "";
  return fmt::format("<path d=\"{}\" fill=\"{}\"/>\n", moves, colour);
}

std::string svg_line(const std::string& moves, std::string_view colour) {
  if (moves.empty()) return "";
  return fmt::format("<path d=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"1.5\"/>\n", moves,
                     colour);
}

std::string svg_total(const panel& box, std::string_view words, bool bad) {
  return svg_text(box.x(1) + 8, box.y(0.5) + 5, words, bad ? ink::missed : ink::line,
                  R"(font-size="13" font-weight="600")");
}

}  // namespace

std::string availability_chart(const report& found) {
  chart sheet(found, 44);
  sheet.add_key(ink::answered, "answered");
  sheet.add_key(ink::missed, "late or failed");
  const reading share = [](const figures& calls) -> std::optional<double> {
    return calls.calls == 0 ? std::nullopt : std::optional(*calls.percent() / 100);
  };
  const auto paint = [&](const panel& box, const contender_report& contender, std::size_t shard) {
    const figures& total = contender.during_fault[shard];
    return svg_area(sheet.path(box, contender, shard, share, 0), ink::answered) +
           svg_area(sheet.path(box, contender, shard, share, 1), ink::missed) +
           svg_total(box, percent_text(total.percent(), 1), total.calls != 0 && !total.p99);
  };
  return sheet.draw(
      fmt::format("Calls answered within {}", format_duration(found.drill.asked.load.within)),
      {{0, "0"}, {1, "100%"}}, "answered", paint);
}

std::string latency_chart(const report& found) {
  const duration within = found.drill.asked.load.within;
  const double ceiling = std::log10(in_milliseconds(within));
  const double floor = std::min(-1.5, ceiling - 1);
  const auto height_of = [=](duration time) {
    return std::clamp((std::log10(in_milliseconds(time)) - floor) / (ceiling - floor), 0.0, 1.0);
  };
  const auto of = [=](std::optional<duration> figures::* percentile) {
    return [=](const figures& calls) {
      return calls.*percentile ? std::optional(height_of(*(calls.*percentile))) : std::nullopt;
    };
  };
  const reading beyond = [](const figures& calls) {
    return calls.calls != 0 && !calls.p99 ? std::optional(0.92) : std::nullopt;
  };
  std::vector<std::pair<double, std::string>> marks{{0, ""}, {1, format_duration(within)}};
  for (duration time = std::chrono::microseconds(100); height_of(time) < 0.86; time *= 10) {
    marks.emplace_back(height_of(time), fmt::format("{} ms", in_milliseconds(time)));
  }

  chart sheet(found, 72);
  sheet.add_key(ink::line, "p99", 2);
  sheet.add_key(ink::median, "median", 2);
  sheet.add_key(ink::missed, "over 1% late or failed", 6);
  const auto paint = [&](const panel& box, const contender_report& contender, std::size_t shard) {
    const figures& total = contender.during_fault[shard];
    const bool missed = total.calls != 0 && !total.p99;
    return svg_area(sheet.path(box, contender, shard, beyond, 1), ink::missed) +
           svg_line(sheet.path(box, contender, shard, of(&figures::p50)), ink::median) +
           svg_line(sheet.path(box, contender, shard, of(&figures::p99)), ink::line) +
           svg_total(box, missed ? '>' + latency_text(within) : latency_text(total.p99), missed);
  };
  return sheet.draw("Latency, from when each call was due", marks, "p99", paint);
}

}  // namespace slotwise::program::drill
