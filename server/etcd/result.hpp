// What a call to etcd gave, or why it gave nothing.
#pragma once

#include <cstdint>
#include <string>
#include <variant>

namespace slotwise::etcd {

enum class trouble : std::uint8_t {
  unavailable,  ///< No member with a leader answered in time. That may pass.
  tls,          ///< A certificate is not trusted, or cannot be read.
  denied,       ///< The user, the password or the role will not do.
  rejected,     ///< etcd has refused the request itself.
  foreign,      ///< What answered is not etcd's gateway, or is that of another etcd cluster.
  too_large,
};

struct failure {
  trouble cause = trouble::unavailable;
  std::string message;  ///< Fit to show: it names the endpoints, and holds no secret.
};

/// Asking for what it does not hold throws `std::bad_variant_access`.
template <class T = std::monostate>
struct [[nodiscard]] result : std::variant<T, failure> {
  using std::variant<T, failure>::variant;

  explicit operator bool() const noexcept { return this->index() == 0; }
  T& operator*() { return std::get<0>(*this); }
  const T& operator*() const { return std::get<0>(*this); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  const failure& error() const { return std::get<1>(*this); }
};

}  // namespace slotwise::etcd
