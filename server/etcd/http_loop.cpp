// The only file that knows libcurl.
#include "server/etcd/http_loop.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <new>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include <curl/curl.h>

namespace slotwise::etcd {

class http_loop::transfer {
public:
  transfer(CURLM* multi, http_post given, const credentials& tls)
      : request(std::move(given)), multi_(multi), easy_(curl_easy_init()) {
    if (easy_ == nullptr) throw std::bad_alloc();
    describe_request();
    describe_connection(tls);
    curl_multi_add_handle(multi_, easy_);
  }
  transfer(const transfer&) = delete;
  transfer& operator=(const transfer&) = delete;
  ~transfer() {
    curl_multi_remove_handle(multi_, easy_);
    curl_easy_cleanup(easy_);
    curl_slist_free_all(headers_);
  }

  http_reply reply() {
    http_reply whole{.body = std::move(received)};
    curl_easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &whole.status);
    if (ended == CURLE_OK) return whole;
    whole.how = sent_ ? http_reply::ending::broken : http_reply::ending::not_sent;
    whole.problem = problem_[0] != 0 ? problem_.data() : curl_easy_strerror(*ended);
    if (ended == CURLE_ABORTED_BY_CALLBACK) whole.problem = "the connection closed before a reply";
    if (ended == CURLE_PEER_FAILED_VERIFICATION || ended == CURLE_SSL_CERTPROBLEM ||
        ended == CURLE_SSL_CACERT_BADFILE) {
      whole.how = sent_ ? whole.how : http_reply::ending::tls_refused;
    }
    if (ended == CURLE_WRITE_ERROR) {
      whole.how = http_reply::ending::too_large;
      whole.problem = "its reply is over " + std::to_string(max_reply_bytes >> 20U) + " MiB";
    }
    return whole;
  }

  http_post request;
  std::string received;
  std::size_t searched = 0;  ///< So much of `received` holds no line's end.
  std::optional<CURLcode> ended;

private:
  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(easy_, option, value);
  }

  void describe_request() {
    // With `hasleader`, a member that has lost its leader refuses at once and ends its watches.
    for (const char* line :
         {"Content-Type: application/json", "Expect:", "Grpc-Metadata-hasleader: true"}) {
      headers_ = curl_slist_append(headers_, line);
    }
    if (!request.token.empty()) {
      headers_ = curl_slist_append(headers_, ("Authorization: " + request.token).c_str());
    }
    set(CURLOPT_PRIVATE, this);
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_HTTPHEADER, headers_);
    set(CURLOPT_POSTFIELDS, request.body.c_str());
    set(CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body.size()));
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(request.limit.count()));
    set(CURLOPT_ERRORBUFFER, problem_.data());
    set(CURLOPT_WRITEFUNCTION, &on_bytes);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_PREREQFUNCTION, &before_sending);
    set(CURLOPT_PREREQDATA, this);
  }

  void describe_connection(const credentials& tls) {
    set(CURLOPT_PROXY, "");  // Whatever the environment says. Redirects are off by default.
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_QUICK_EXIT, 1L);  // Or else giving up on a name would wait for the resolver.
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_TCP_KEEPIDLE, 2L);
    set(CURLOPT_TCP_KEEPINTVL, 1L);
    set(CURLOPT_SOCKOPTFUNCTION, &on_socket);
    set(CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
    if (!tls.ca_file.empty()) {
      set(CURLOPT_CAINFO, tls.ca_file.c_str());
      set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
      set(CURLOPT_CA_CACHE_TIMEOUT, 0L);
    }
    if (!tls.cert_file.empty()) {
      set(CURLOPT_SSLCERT, tls.cert_file.c_str());
      set(CURLOPT_SSLKEY, tls.key_file.c_str());
      set(CURLOPT_KEYPASSWD, "");  // Or else OpenSSL would ask for one on the terminal.
    }
  }

  static std::size_t on_bytes(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    std::string& into = static_cast<transfer*>(self)->received;
    if (into.size() + size > max_reply_bytes) return 0;
    into.append(bytes, size);
    return size;
  }

  static int before_sending(void* opaque, char* /*peer*/, char* /*local*/, int /*peer_port*/,
                            int /*local_port*/) {
    auto& self = *static_cast<transfer*>(opaque);
    const bool again = std::exchange(self.sent_, true);
    return again && self.request.at_most_once ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
  }

  static int on_socket(void* /*unused*/, curl_socket_t socket, curlsocktype /*purpose*/) {
    const unsigned unanswered_ms = 4000;
    ::setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &unanswered_ms, sizeof unanswered_ms);
    return CURL_SOCKOPT_OK;
  }

  CURLM* multi_;
  CURL* easy_;
  curl_slist* headers_ = nullptr;
  std::array<char, CURL_ERROR_SIZE> problem_{};
  bool sent_ = false;
};

http_loop::http_loop(credentials tls) : tls_(std::move(tls)) {
  static const CURLcode ready = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (ready == CURLE_OK) multi_ = curl_multi_init();
  if (multi_ == nullptr) throw std::runtime_error("cannot start libcurl");
  curl_multi_setopt(multi_, CURLMOPT_MAXCONNECTS, 8L);  // Those that are kept while idle.
}

http_loop::~http_loop() {
  transfers_.clear();
  curl_multi_cleanup(multi_);
}

http_loop::transfer_id http_loop::post(http_post request) {
  const transfer_id id{++started_};
  transfers_.emplace(id, std::make_shared<transfer>(multi_, std::move(request), tls_));
  return id;
}

void http_loop::after(clock::duration delay, std::function<void()> action) {
  timers_.emplace(clock::now() + delay, std::move(action));
}

void http_loop::wake() noexcept { curl_multi_wakeup(multi_); }

void http_loop::turn(clock::time_point until) {
  using std::chrono::milliseconds;
  const clock::time_point now = clock::now();
  if (!timers_.empty()) until = std::min(until, timers_.begin()->first);
  until = std::clamp(until, now, now + std::chrono::minutes(1));
  const auto wait = std::chrono::ceil<milliseconds>(until - now);
  curl_multi_poll(multi_, nullptr, 0, static_cast<int>(wait.count()), nullptr);

  deliver();
  for (const auto due = clock::now(); !timers_.empty() && timers_.begin()->first <= due;) {
    timers_.extract(timers_.begin()).mapped()();
  }
}

void http_loop::deliver() {
  int count = 0;
  curl_multi_perform(multi_, &count);
  while (const CURLMsg* message = curl_multi_info_read(multi_, &count)) {
    void* finished = nullptr;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &finished);
    static_cast<transfer*>(finished)->ended = message->data.result;
  }
  // A copy, since callbacks start and cancel transfers.
  for (const auto& [id, each] : std::vector(std::begin(transfers_), std::end(transfers_))) {
    if (each->request.on_line) deliver_lines(id, *each);
    if (each->ended && transfers_.erase(id) != 0) each->request.on_end(each->reply());
  }
}

void http_loop::deliver_lines(transfer_id id, transfer& stream) {
  std::size_t from = 0;
  for (std::size_t end = stream.received.find('\n', stream.searched);
       end != std::string::npos && transfers_.contains(id);
       end = stream.received.find('\n', from)) {
    stream.request.on_line(std::string_view(stream.received).substr(from, end - from));
    from = end + 1;
  }
  stream.received.erase(0, from);
  stream.searched = stream.received.size();
}

}  // namespace slotwise::etcd
