// The role of a node that others copy: one that leads, or only lends.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "server/replication/followers.hpp"
#include "server/replication/slot_export.hpp"
#include "server/replication/slot_import.hpp"

namespace slotwise::replication {

class leader final : public role {
public:
  leader(context& shared, orders first);

  bool obey(const orders& next) override;
  void step() override;
  bool settled() const override { return phase_ == phase::active || phase_ == phase::unable; }
  bool retire() override;
  void describe(report& into) const override;

  void admit(std::unique_ptr<peer_link> link, const follow_request& asked);
  void admit(std::unique_ptr<peer_link> link, const move_request& asked);

private:
  enum class phase : std::uint8_t {
    voiding,
    noting,
    announced,  ///< For one turn, so that WAIT knows of the term before the first write.
    active,
    unable,  ///< The store failed before the term was durable.
  };

  bool leads() const noexcept { return phase_ == phase::active && orders_.what == duty::lead; }
  bool needs_feed() const noexcept;
  void prepare();
  void carry_out();
  void order_moves();
  void set_feed();
  void protect_slots();
  void delete_discarded_keys();
  void warn_of_stray_keys();
  void pause(const slot_mask& slots);
  void set_gate();
  storage::unix_ms limit_expiry();

  context& shared_;
  orders orders_;
  phase phase_ = phase::voiding;
  ticket voiding_;
  std::uint64_t note_ = 0;
  position start_;
  bool feeding_ = false;

  slot_mask paused_;
  slot_mask unevictable_ = ~slot_mask();
  std::optional<storage::unix_ms> expiry_limit_ = storage::never;
  slot_mask being_discarded_;
  ticket discarding_;
  ticket counting_strays_;

  followers followers_;
  std::map<move_id, slot_export> exports_;
  std::map<move_id, slot_import> imports_;
  ticket retiring_;
};

}  // namespace slotwise::replication
