#pragma once

// A family is an architecture under one set of tensor names. Each has a file in families/, which says how to
// find its layers and builds its FloatModel, and a row in the table of family.cc. Names may list
// alternatives, as in io/names.h.

#include <span>
#include <string>
#include <string_view>

namespace enc8::tools {

class JsonValue;
class Tensors;
struct Reading;

// A layer's modules. One name for query, key and value means PyTorch's fused projection. Likewise for the
// gate and `up`, in that order.
struct LayerNames {
  std::string_view query, key, value, out, attention_norm;
  std::string_view up, down, feed_forward_norm;
  std::string_view gate = {};  // counts only for a StackKind that is gated
  // LayerScale: tensors, not modules, that a model may have. They multiply each sublayer's result.
  std::string_view attention_scale = {}, feed_forward_scale = {};
};

struct Family {
  std::string_view name;
  std::string_view model_types;  // in config.json
  std::string_view classes;      // how the names of its classes in transformers start, if it is there
  std::string_view own_key;      // marks a config as that of transformers, if it names no model_type or class
  std::string_view stack;        // the list of layers, in the encoder's module
  LayerNames layer;
  void (*read)(Reading& reading);
  // For families that share their layers' names: whether a checkpoint that names no architecture is plainly
  // of this one.
  bool (*is_evident)(const Tensors& tensors, const std::string& module, const JsonValue& config) = nullptr;
  std::string_view implemented_keys = {};  // of those that refuse_unimplemented refuses for other families
};

std::span<const Family* const> families();

}  // namespace enc8::tools
