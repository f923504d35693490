// The ranges and options of the commands on sorted sets.
#include <slotwise/cmd/sorted_sets.hpp>

#include "api/cmd/draft.hpp"

namespace slotwise {
namespace {

std::string range_end(std::string_view bracket, const word& value) {
  return std::string(bracket).append(value.view());
}

}  // namespace

member_range::member_range(measure by, std::string_view from, std::string_view to)
    : low(from), high(to), measure_(by) {}

void member_range::write(detail::draft& to, bool high_first) const {
  high_first ? to.add(high, low) : to.add(low, high);
}

by_rank::by_rank(std::int64_t first, std::int64_t last)
    : member_range(measure::rank, word(first).view(), word(last).view()) {}

by_score::by_score() : member_range(measure::score, "-inf", "+inf") {}

by_score::by_score(double min, double max)
    : member_range(measure::score, word(min).view(), word(max).view()) {}

by_score& by_score::at_least(double score) {
  low = range_end("", score);
  return *this;
}

by_score& by_score::above(double score) {
  low = range_end("(", score);
  return *this;
}

by_score& by_score::at_most(double score) {
  high = range_end("", score);
  return *this;
}

by_score& by_score::below(double score) {
  high = range_end("(", score);
  return *this;
}

by_lex::by_lex() : member_range(measure::lex, "-", "+") {}

by_lex& by_lex::at_least(const word& member) {
  low = range_end("[", member);
  return *this;
}

by_lex& by_lex::above(const word& member) {
  low = range_end("(", member);
  return *this;
}

by_lex& by_lex::at_most(const word& member) {
  high = range_end("[", member);
  return *this;
}

by_lex& by_lex::below(const word& member) {
  high = range_end("(", member);
  return *this;
}

zrange_options& zrange_options::reversed() noexcept {
  reversed_ = true;
  return *this;
}

zrange_options& zrange_options::limit(std::int64_t offset, std::int64_t count) noexcept {
  offset_ = offset;
  count_ = count;
  return *this;
}

void zrange_options::write(detail::draft& to, const member_range& range) const {
  using enum detail::range_measure;
  const auto by = detail::access::measure_of(range);
  to.add_for(range, reversed_ && by != rank);
  to.add_if(by == score, "BYSCORE").add_if(by == lex, "BYLEX");
  to.add_if(reversed_, "REV").add_if(offset_ != 0 || count_ >= 0, "LIMIT", offset_, count_);
}

zadd_options& zadd_options::if_absent() noexcept {
  presence_ = "NX";
  return *this;
}

zadd_options& zadd_options::if_present() noexcept {
  presence_ = "XX";
  return *this;
}

zadd_options& zadd_options::if_greater() noexcept {
  comparison_ = "GT";
  return *this;
}

zadd_options& zadd_options::if_less() noexcept {
  comparison_ = "LT";
  return *this;
}

zadd_options& zadd_options::count_changed() noexcept {
  count_changed_ = true;
  return *this;
}

void zadd_options::write(detail::draft& to) const {
  to.add_keyword(presence_).add_keyword(comparison_).add_if(count_changed_, "CH");
}

combine_options::combine_options() noexcept = default;

combine_options& combine_options::weights(const list_of<double>& factors) {
  weights_.clear();
  factors.for_each([this](double next) { weights_.emplace_back(word(next).view()); });
  return *this;
}

combine_options& combine_options::take_min() noexcept {
  aggregate_ = "MIN";
  return *this;
}

combine_options& combine_options::take_max() noexcept {
  aggregate_ = "MAX";
  return *this;
}

void combine_options::write(detail::draft& to) const {
  to.add_if(!weights_.empty(), "WEIGHTS", weights_);
  to.add_if(!aggregate_.empty(), "AGGREGATE", aggregate_);
}

}  // namespace slotwise
