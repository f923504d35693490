// Errors come in the order of the words, as in Valkey.
#include "server/commands/geo_query.hpp"

#include <string>
#include <utility>
#include <vector>

#include <slotwise/slot.hpp>

#include "server/commands/arguments.hpp"
#include "server/commands/command_keys.hpp"
#include "server/commands/geo_words.hpp"
#include "server/commands/numbers.hpp"
#include "server/commands/scores.hpp"

namespace slotwise::commands::geo {
namespace {

// Each step takes its words, and gives false if it has written an error.
class query_parser {
public:
  query_parser(data_call& call, search_form form, bool may_store,
               const values::sorted_set_value& set)
      : call_(call), set_(set), form_(form), may_store_(may_store), rest_(call.words.subspan(2)) {}

  std::optional<query> parse() && {
    bool valid = take_start();
    while (valid && !rest_.empty()) valid = take_option();
    if (!valid || !check_whole()) return std::nullopt;
    if (extent_ == extent::polygon) {
      query_.within = shape::polygon(std::move(corners_));
    } else if (extent_ == extent::box) {
      query_.within = shape::box(centre_, width_ * query_.unit_m, height_ * query_.unit_m);
    } else {
      query_.within = shape::circle(centre_, width_ * query_.unit_m);
    }
    if (query_.count > 0 && !query_.takes_any && query_.order == search_order::any) {
      query_.order = search_order::nearest_first;
    }
    return std::move(query_);
  }

private:
  enum class origin : std::uint8_t { none, place, member };
  enum class extent : std::uint8_t { none, radius, box, polygon };

  std::string_view take() noexcept { return std::exchange(rest_, rest_.subspan(1)).front(); }

  // Takes the next word if it is `keyword`, and at least so many follow.
  bool accept(std::string_view keyword, std::size_t arguments = 0) noexcept {
    if (rest_.size() <= arguments || !is_keyword(rest_.front(), keyword)) return false;
    take();
    return true;
  }

  bool fail(std::string_view error) {
    call_.reply.error(error);
    return false;
  }

  bool take_start() {
    if (form_ == search_form::around_place) return take_place(centre_) && take_radius();
    if (form_ == search_form::by_options) {
      if (may_store_) {
        query_.destination = call_.words[1];
        take();
      }
      return true;
    }
    if (set_.size() > 0) return take_member() && take_radius();
    rest_ = rest_.subspan(3);  // Valkey does not look at them if there is nothing to search.
    return true;
  }

  bool take_place(point& place) {
    const std::string_view longitude = take();
    const auto parsed = place_argument(call_.reply, longitude, take());
    if (parsed) place = *parsed;
    return parsed.has_value();
  }

  bool take_member() {
    const std::string_view member = take();
    const auto score = set_.score_of(member);
    if (score) centre_ = place_of(*score);
    return score || set_.size() == 0 ||
           fail("ERR member " + std::string(quotable(member)) + " does not exist");
  }

  bool take_length(double& length, std::string_view error) {
    const auto parsed = score_argument(call_.reply, take(), error);
    if (parsed) length = *parsed;
    return parsed.has_value();
  }

  bool take_unit() {
    const auto unit_m = unit_argument(call_.reply, take());
    if (unit_m) query_.unit_m = *unit_m;
    return unit_m.has_value();
  }

  bool take_radius() {
    extent_ = extent::radius;
    return take_length(width_, "ERR need numeric radius") &&
           (width_ >= 0 || fail("ERR radius cannot be negative")) && take_unit();
  }

  bool take_box() {
    extent_ = extent::box;
    return take_length(width_, "ERR need numeric width") &&
           take_length(height_, "ERR need numeric height") &&
           ((width_ >= 0 && height_ >= 0) || fail("ERR height or width cannot be negative")) &&
           take_unit();
  }

  bool take_polygon() {
    extent_ = extent::polygon;
    const auto count = parse_integer(take());
    if (!count || !std::in_range<std::int32_t>(*count)) {
      return fail("ERR invalid number of vertices");
    }
    if (*count < 3 || *count > std::ssize(rest_) / 2) {
      return fail("ERR GEOSEARCH BYPOLYGON must have at least 3 vertices");
    }
    corners_.resize(*count);
    for (point& corner : corners_) {
      if (!take_place(corner)) return false;
    }
    return true;
  }

  bool take_count() {
    const auto count = integer_argument(call_.reply, take());
    if (!count) return false;
    query_.count = static_cast<std::uint64_t>(*count);
    return *count > 0 || fail(errors::count_below_one);
  }

  bool take_option() {
    if (accept("withdist")) {
      query_.with_distance = true;
    } else if (accept("withhash")) {
      query_.with_hash = true;
    } else if (accept("withcoord")) {
      query_.with_place = true;
    } else if (accept("any")) {
      query_.takes_any = true;
    } else if (accept("asc")) {
      query_.order = search_order::nearest_first;
    } else if (accept("desc")) {
      query_.order = search_order::farthest_first;
    } else if (accept("count", 1)) {
      return take_count();
    } else {
      return form_ == search_form::by_options ? take_search_option() : take_destination();
    }
    return true;
  }

  bool take_destination() {
    query_.stores_distance = accept("storedist", 1);
    if (!may_store_ || !(query_.stores_distance || accept("store", 1))) return fail(errors::syntax);
    query_.destination = take();
    // The slot was checked only for the first key after each of these words.
    return slot_of(*query_.destination) == slot_of(call_.words[1]) || fail(cross_slot_error);
  }

  // An option may be given again, but not together with another of its kind.
  bool take_search_option() {
    if (may_store_ && accept("storedist")) {
      query_.stores_distance = true;
      return true;
    }
    const auto may_be_from = [this](origin kind) {
      return (origin_ == origin::none || origin_ == kind) && extent_ != extent::polygon;
    };
    if (may_be_from(origin::member) && accept("frommember", 1)) {
      origin_ = origin::member;
      return take_member();
    }
    if (may_be_from(origin::place) && accept("fromlonlat", 2)) {
      origin_ = origin::place;
      return take_place(centre_);
    }
    const auto may_be = [this](extent kind) { return extent_ == extent::none || extent_ == kind; };
    if (may_be(extent::radius) && accept("byradius", 2)) return take_radius();
    if (may_be(extent::box) && accept("bybox", 3)) return take_box();
    if (may_be(extent::polygon) && origin_ == origin::none && accept("bypolygon", 2)) {
      return take_polygon();
    }
    return fail(errors::syntax);
  }

  bool check_whole() {
    const bool by_options = form_ == search_form::by_options;
    if (query_.destination && (query_.with_distance || query_.with_hash || query_.with_place)) {
      return fail(std::string(by_options ? "ERR GEOSEARCHSTORE" : "ERR STORE option in GEORADIUS") +
                  " is not compatible with WITHDIST, WITHHASH and WITHCOORD options");
    }
    const auto lacks = [this](const std::string& choices) {
      return fail("ERR exactly one of " + choices + " can be specified for " +
                  std::string(call_.words[0]));
    };
    if (by_options && origin_ == origin::none && extent_ != extent::polygon) {
      return lacks("FROMMEMBER or FROMLONLAT");
    }
    if (by_options && extent_ == extent::none) return lacks("BYRADIUS, BYBOX and BYPOLYGON");
    return !query_.takes_any || query_.count > 0 ||
           fail("ERR the ANY argument requires COUNT argument");
  }

  data_call& call_;
  const values::sorted_set_value& set_;
  search_form form_;
  bool may_store_;
  std::span<const std::string_view> rest_;

  query query_;
  origin origin_ = origin::none;
  extent extent_ = extent::none;
  point centre_;
  double width_ = 0;  // Or the radius.
  double height_ = 0;
  std::vector<point> corners_;
};

}  // namespace

std::optional<query> parse_query(data_call& call, search_form form, bool may_store,
                                 const values::sorted_set_value& set) {
  return query_parser(call, form, may_store, set).parse();
}

}  // namespace slotwise::commands::geo
