// Reads a connection string. When one is malformed, any piece of it may be a piece of a password,
// so errors describe what is wrong and quote nothing but the name of an option.
#include <algorithm>
#include <tuple>

#include <slotwise/options.hpp>
#include <slotwise/proto/text.hpp>

#include "api/host_syntax.hpp"
#include "api/ketama_servers.hpp"
#include "api/text_pieces.hpp"
#include "api/url_query.hpp"
#include "api/url_syntax.hpp"

namespace slotwise {
namespace {

using namespace detail;

constexpr std::size_t max_url_bytes = std::size_t{64} << 10U;
constexpr std::string_view scheme_mark = "://";
constexpr auto npos = std::string_view::npos;

constexpr std::string_view encode_the_password =
    "percent-encode the password and the options' values: write '@' as %40, '/' as %2F, '?' as "
    "%3F, '#' as %23 and ',' as %2C";
constexpr std::string_view use_this_form =
    "options go after a '?', and a password before the host: write "
    "valkey://USER:PASSWORD@HOST:PORT,HOST:PORT?NAME=VALUE&NAME=VALUE";

bool contains(std::string_view text, std::string_view part) { return text.find(part) != npos; }

/// What `text` has before `://`, if that could be a scheme.
std::optional<std::string_view> scheme_of(std::string_view text) {
  const auto scheme = text.substr(0, text.find_first_of(":/@,"));
  if (!text.substr(scheme.size()).starts_with(scheme_mark)) return std::nullopt;
  return scheme;
}

/// Splits `redis://a,b,redis://c` where a scheme follows a comma. Other commas may be a password's.
std::vector<std::string_view> split_urls(std::string_view text) {
  std::vector<std::string_view> urls;
  std::size_t start = 0;
  for (auto comma = text.find(','); comma != npos; comma = text.find(',', comma + 1)) {
    if (!scheme_of(text.substr(comma + 1))) continue;
    urls.push_back(trim(text.substr(start, comma - start)));
    start = comma + 1;
  }
  urls.push_back(trim(text.substr(start)));
  return urls;
}

/// Removes the scheme from `url`, if it has one, and says whether it asks for TLS.
result<bool> take_scheme(std::string_view& url) {
  const auto given = scheme_of(url);
  const std::string scheme = proto::to_lower(given.value_or("valkey"));
  if (url.starts_with('/') || url.starts_with("unix:/") || contains(scheme, "unix") ||
      contains(scheme, "socket")) {
    return invalid("Unix sockets are not supported: give a TCP address, as in valkey://HOST:PORT");
  }
  if (contains(scheme, "sentinel")) {
    return invalid("Sentinel is not supported: give a node of a cluster, or a standalone server");
  }
  const bool tls = scheme == "valkeys" || scheme == "rediss";
  if (!tls && scheme != "valkey" && scheme != "redis") {
    return invalid("unknown scheme: use valkey:// or redis://, or for TLS valkeys:// or rediss://");
  }
  // Or `rediss:secret@host` would be a user called rediss, whose password is sent in clear.
  const std::string start = proto::to_lower(url.substr(0, url.find(':')));
  if (!given && contains(url, "@") && (start == "valkeys" || start == "rediss")) {
    return invalid("the scheme lacks its slashes: write valkeys://USER:PASSWORD@HOST:PORT");
  }
  if (given) url.remove_prefix(given->size() + scheme_mark.size());
  return tls;
}

/// Removes `user:password@` from `url`, if it has that. Without a colon it is all password, which
/// is how valkey-cli reads it.
result<credentials> take_credentials(std::string_view& url) {
  const auto at = url.rfind('@');
  if (at == npos) return credentials();
  const auto text = url.substr(0, at);
  url.remove_prefix(at + 1);

  if (text.find_first_of("/#") != npos) return invalid(encode_the_password);
  if (contains(cut(text, '@').second, ",")) {
    return invalid("give credentials once, before the first host, and " +
                   std::string(encode_the_password));
  }
  auto [user, password] = cut(text, ':');
  if (user.size() == text.size()) std::swap(user, password);
  auto plain_user = percent_decode(user);
  auto plain_password = percent_decode(password);
  if (!plain_user) return invalid("the user name: " + plain_user.error().message());
  if (!plain_password) return invalid("the password: " + plain_password.error().message());
  return credentials(std::move(*plain_user), std::move(*plain_password));
}

/// Gathers what lies before the `?`, and checks that its URLs agree with each other.
class server_list {
public:
  explicit server_list(sharding_scheme scheme) : scheme_(scheme) {}

  result<void> add_url(std::string_view url) {
    const auto tls = take_scheme(url);
    if (!tls) return tls.error();
    const auto login = take_credentials(url);
    if (!login) return login.error();

    if (!agree(tls_, *tls)) {
      return invalid("the schemes are mixed: use TLS for every address or for none");
    }
    if (!agree(user_, login->user) || !agree(password_, login->password)) {
      return invalid("the addresses have different credentials: a cluster takes one set");
    }
    for (const auto server : split(url, ',')) {
      if (auto added = add_server(server); !added) return added;
    }
    return {};
  }

  /// The options that the URLs amount to, with those of `query` added.
  result<options> with_query(std::string_view query) const {
    options all;
    all.seeds = seeds_;
    all.ketama.servers = ketama_servers_;
    all.tls.enabled = tls_ == true;
    all.database = database_.value_or(0);
    const credentials login(user_.value_or(""), password_.value_or(""));
    if (!login.user.empty() || !login.password.empty()) all.auth = login;

    const auto given = apply_query(query, all);
    if (!given) return given.error();
    if (scheme_ == sharding_scheme::ketama && given->contains("seeds")) {
      return invalid("sharding=ketama takes no further seeds: list every server before the '?'");
    }
    if (database_ && database_ != all.database) return two_databases();
    if (tls_ == true && !all.tls.enabled) {
      return invalid("the scheme asks for TLS and an option turns it off: remove one");
    }
    for (const std::string& name : *given) {
      if (!all.tls.enabled && name.starts_with("tls_") && name != "tls_enabled") {
        return invalid(name + " needs TLS: use valkeys:// or rediss://");
      }
    }
    return all;
  }

private:
  /// Keeps the first value that it is given, and says whether later ones equal it.
  template <class T>
  static bool agree(std::optional<T>& kept, const T& value) {
    if (!kept) kept = value;
    return kept == value;
  }

  static error two_databases() { return invalid("two different databases are given: keep one"); }

  result<void> add_server(std::string_view server) {
    if (server.find_first_of("=&;") != npos) return invalid(use_this_form);
    const auto [place, path] = cut(server, '/');
    if (const auto added = add_place(place); !added) {
      return invalid("address " + std::to_string(seeds_.size() + 1) + ": " +
                     added.error().message());
    }

    if (path.empty()) return {};
    const auto database = proto::parse_number<std::uint32_t>(path);
    if (!database) return invalid("the database is not a number: write HOST:PORT/0, or no '/'");
    if (!agree(database_, *database)) return two_databases();
    return {};
  }

  result<void> add_place(std::string_view place) {
    // An IPv6 scope is `%25eth0` in a strict URL, and `%eth0` everywhere else.
    const std::string decoded = percent_decode(place).value_or(place);
    if (scheme_ == sharding_scheme::ketama) {
      const auto server = parse_ketama_server(decoded);
      if (!server) return server.error();
      seeds_.push_back(ketama_servers_.emplace_back(*server).endpoint);
      return {};
    }
    auto seed = parse_host_and_port(contains(place, "%25") ? decoded : place, default_port);
    if (!seed) return seed.error();
    seeds_.push_back(std::move(*seed));
    return {};
  }

  sharding_scheme scheme_;
  std::vector<address> seeds_;
  std::vector<ketama_server> ketama_servers_;
  std::optional<bool> tls_;
  std::optional<std::string> user_;
  std::optional<std::string> password_;
  std::optional<std::uint32_t> database_;
};

/// Refuses strings whose parts cannot be told apart, before a password is taken for anything else.
result<void> check_shape(std::string_view servers, std::string_view query) {
  // In `host:port,password=a@b`, or in a pasted command line, `b` would pass for the host.
  const std::string login = proto::to_lower(servers.substr(0, servers.rfind('@')));
  const bool is_bare = !scheme_of(servers);
  if (contains(login, is_bare ? "password=" : ",password=") ||
      (is_bare && contains(servers, "@") && contains(login, " "))) {
    return invalid(use_this_form);
  }
  if (query.find_first_of("@#") != npos || contains(servers, "#")) {
    return invalid(encode_the_password);
  }
  if (split_urls(query).size() > 1) return invalid("give the options once, after the last address");
  return {};
}

/// Looks ahead for the option that decides how servers are written.
sharding_scheme sharding_in(std::string_view query) {
  options seen;
  for (const auto setting : split(query, '&')) std::ignore = apply_query(setting, seen);
  return seen.sharding;
}

void remove_repeats(std::vector<address>& seeds) {
  std::set<address> seen;
  std::erase_if(seeds, [&seen](const address& seed) { return !seen.insert(seed).second; });
}

}  // namespace

result<options> options::parse(setting_text url) {
  const std::string_view text = url;
  if (text.size() > max_url_bytes) return invalid("the connection string is longer than 64 KiB");
  const auto [servers, query] = cut(trim(text), '?');
  if (const auto shape = check_shape(servers, query); !shape) return shape.error();

  server_list list(sharding_in(query));
  for (const auto one : split_urls(servers)) {
    if (const auto added = list.add_url(one); !added) return added.error();
  }
  auto all = list.with_query(query);
  if (!all) return all;
  if (all->seeds.empty()) {
    return invalid("the connection string has no address: write valkey://HOST:PORT");
  }
  remove_repeats(all->seeds);
  if (const auto valid = all->validate(); !valid) return valid.error();
  return all;
}

}  // namespace slotwise
