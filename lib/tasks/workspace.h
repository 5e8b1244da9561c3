#pragma once

// A session's memory. What grows with the length is one layer's keys and values, a few bytes of bookkeeping
// for each token, and the hidden states of a model with a head. Everything else is one tile for each thread.

#include <cstddef>

#include "enc8/encoder.h"
#include "nn/key_store.h"
#include "nn/team.h"
#include "platform/session_gate.h"
#include "tasks/network.h"

namespace enc8::detail {

struct Workspace {
  const Network* network;
  Limits limits;
  Team team;
  KeyStore keys;
  Token* rows;           // the tokens to compute
  Token* picked;         // the few of each sample, for a head that reads no others
  Step* overflows;       // batch x tokens
  float* hidden_states;  // batch x tokens x width, for a head
  Profile* profile = nullptr;
  SessionGate gate = {};
};

// Fills in the limit on tokens, and checks all three.
Result<Limits> complete_limits(const Config& config, Limits limits);

// `limits` are complete. Returns null if `memory` only counts.
Workspace* plan_workspace(MemoryPlan& memory, const Network& network, const Limits& limits,
                          Executor executor);

}  // namespace enc8::detail
