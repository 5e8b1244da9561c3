#pragma once

// From tokens' logits to entities. In a window, neighbours of one type are joined unless their labels mark a
// boundary. Where two windows overlap, both are heard, and of two entities that collide the longer stays.
// One that is too long for an overlap is put together from its parts.

#include <array>
#include <cstddef>
#include <optional>

#include "enc8/model.h"
#include "enc8/spans.h"
#include "text/windows.h"

namespace enc8::text {

class EntityFinder final : public WindowReader {
 public:
  EntityFinder(const Model& model, const TagOptions& options, const EntitySink& sink)
      : model_(model), options_(options), sink_(sink) {}

  // A window's overlaps must not meet.
  void read(const Window& window) override;

 private:
  // Neighbouring words or tokens of one type, in a window.
  struct Group {
    std::string_view type;
    size_t first = 0, last = 0;  // pieces
    size_t words = 0;
    float total_score = 0;
    bool closed = false;
  };

  struct Candidate {
    Entity entity;
    bool cut = false;  // by the end of its window
  };

  void propose(const Group& group, const Window& window);
  void release_waiting(size_t until);
  void accept(const Candidate& candidate);

  const Model& model_;
  TagOptions options_;
  const EntitySink& sink_;

  // Those that start in the overlap with the next window wait for it, so that all come in order.
  std::array<Candidate, Window::kMaxOverlap> waiting_;
  size_t waiting_count_ = 0;
  size_t released_ = 0;
  bool waiting_from_before_ = false;
  std::optional<Candidate> latest_;  // until nothing can collide with it
};

}  // namespace enc8::text
