// A doubly linked list whose links lie inside the elements. Not for users.
#pragma once

#include <cstddef>

namespace slotwise::detail {

/// The base of a `T` that can be in one intrusive_list<T> at a time.
template <class T>
class list_hook {
public:
  list_hook() noexcept = default;
  list_hook(const list_hook&) = delete;
  list_hook& operator=(const list_hook&) = delete;
  ~list_hook() = default;

  bool linked() const noexcept { return next_ != nullptr; }

  /// Leaves whichever list it is in, if any.
  void unlink() noexcept {
    if (!linked()) return;
    previous_->next_ = next_;
    next_->previous_ = previous_;
    previous_ = next_ = nullptr;
  }

private:
  template <class>
  friend class intrusive_list;

  list_hook* previous_ = nullptr;
  list_hook* next_ = nullptr;
};

/// Owns nothing, and so never allocates. An element must be unlinked before it is destroyed.
template <class T>
class intrusive_list {
  using hook = list_hook<T>;

public:
  class iterator {
  public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    explicit iterator(hook* at) noexcept : at_(at) {}
    T& operator*() const noexcept { return static_cast<T&>(*at_); }
    iterator& operator++() noexcept {
      at_ = at_->next_;
      return *this;
    }
    bool operator==(const iterator&) const = default;

  private:
    hook* at_;
  };

  intrusive_list() noexcept { ends_.previous_ = ends_.next_ = &ends_; }
  intrusive_list(const intrusive_list&) = delete;
  intrusive_list& operator=(const intrusive_list&) = delete;
  ~intrusive_list() = default;

  bool empty() const noexcept { return ends_.next_ == &ends_; }
  T& front() const noexcept { return static_cast<T&>(*ends_.next_); }
  T& back() const noexcept { return static_cast<T&>(*ends_.previous_); }
  iterator begin() noexcept { return iterator(ends_.next_); }
  iterator end() noexcept { return iterator(&ends_); }

  void push_back(T& element) noexcept { link(element, ends_); }
  void push_front(T& element) noexcept { link(element, *ends_.next_); }

  /// Puts `element` behind the last one that `precedes` it, searching from the back.
  template <class Predicate>
  void insert_sorted(T& element, Predicate precedes) {
    hook* before = &ends_;
    while (before->previous_ != &ends_ && !precedes(static_cast<T&>(*before->previous_), element)) {
      before = before->previous_;
    }
    link(element, *before);
  }

  /// Null if the list is empty.
  T* pop_front() noexcept {
    if (empty()) return nullptr;
    T& first = front();
    static_cast<hook&>(first).unlink();
    return &first;
  }

  /// Moves all of `other` to the back of this list.
  void splice(intrusive_list& other) noexcept {
    if (other.empty()) return;
    other.ends_.next_->previous_ = ends_.previous_;
    ends_.previous_->next_ = other.ends_.next_;
    other.ends_.previous_->next_ = &ends_;
    ends_.previous_ = other.ends_.previous_;
    other.ends_.previous_ = other.ends_.next_ = &other.ends_;
  }

private:
  static void link(hook& element, hook& before) noexcept {
    element.previous_ = before.previous_;
    element.next_ = &before;
    before.previous_->next_ = &element;
    before.previous_ = &element;
  }

  hook ends_;
};

}  // namespace slotwise::detail
