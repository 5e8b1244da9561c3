#include "text/entities.h"

#include <algorithm>
#include <cmath>

namespace enc8::text {
namespace {

// A label such as B-PER, in the schemes IOB, BIOES and BILOU. One without a prefix goes on like I-.
struct Label {
  explicit Label(std::string_view name) : type(name) {
    if (name.size() < 3 || name[1] != '-' || std::string_view("BIESLU").find(name[0]) == name.npos) return;
    type.remove_prefix(2);
    const bool single = name[0] == 'S' || name[0] == 'U';
    opens = single || name[0] == 'B';
    closes = single || name[0] == 'E' || name[0] == 'L';
  }

  std::string_view type;
  bool opens = false, closes = false;
};

float softmax_of_best(std::span<const float> logits, float best) {
  float total = 0;
  for (const float logit : logits) total += std::exp(logit - best);
  return 1 / total;
}

}  // namespace

void EntityFinder::read(const Window& window) {
  waiting_from_before_ = true;
  Group group;
  for (size_t i = 0; i < window.pieces.size(); ++i) {
    // The window before has seen the start of a word that this one begins in.
    const bool labelled = options_.aggregation == Aggregation::kSimple || window.pieces[i].starts_word ||
                          (i == 0 && window.is_first);
    if (labelled) {
      const std::span logits(window.logits_of(i), window.labels);
      const auto best = std::ranges::max_element(logits);
      const Label label(model_.label(static_cast<size_t>(best - logits.begin())));
      if (group.words == 0 || group.closed || label.opens || label.type != group.type) {
        propose(group, window);
        group = {.type = label.type, .first = i};
      }
      ++group.words;
      group.total_score += softmax_of_best(logits, *best);
      group.closed = label.closes;
    }
    group.last = i;
  }
  propose(group, window);
  release_waiting(SIZE_MAX);
  if (window.is_last && latest_) {
    sink_(latest_->entity);
    latest_.reset();
  }
}

void EntityFinder::propose(const Group& group, const Window& window) {
  if (group.words == 0 || group.type == "O") return;
  const size_t next_window = window.is_last ? SIZE_MAX : window.pieces.size() - window.overlap;
  const bool cut = !window.is_last && group.last + 1 == window.pieces.size();
  // The start of a word says little, and the next window sees all of it.
  const bool by_words = options_.aggregation == Aggregation::kFirst;
  if (by_words && cut && window.ends_in_word && group.first > next_window) return;

  const std::string_view part = window.text_between(group.first, group.last);
  if (part.empty()) return;
  const auto start = static_cast<size_t>(part.data() - window.text.data());
  const Candidate candidate = {{window.index, group.type, group.total_score / static_cast<float>(group.words),
                                start, start + part.size()},
                               cut};
  if (group.first < next_window) {
    release_waiting(start);
    accept(candidate);
  } else {
    release_waiting(SIZE_MAX);
    waiting_[waiting_count_++] = candidate;
  }
}

// Accepts those from the window before that start at `until` or earlier.
void EntityFinder::release_waiting(size_t until) {
  if (!waiting_from_before_) return;
  while (released_ < waiting_count_ && waiting_[released_].entity.start <= until)
    accept(waiting_[released_++]);
  if (until != SIZE_MAX) return;
  waiting_count_ = released_ = 0;
  waiting_from_before_ = false;
}

void EntityFinder::accept(const Candidate& candidate) {
  const Entity& next = candidate.entity;
  if (latest_ && next.start < latest_->entity.end) {
    Entity& held = latest_->entity;
    if (latest_->cut && next.label == held.label && next.start > held.start && next.end > held.end) {
      held.end = next.end;
      latest_->cut = candidate.cut;
    } else if (std::pair(next.end - next.start, next.score) > std::pair(held.end - held.start, held.score)) {
      latest_ = candidate;
    }
    return;
  }
  if (latest_) sink_(latest_->entity);
  latest_ = candidate;
}

}  // namespace enc8::text
