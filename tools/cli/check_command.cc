// check: the model's results against FP32's, and against the user's own.

#include <algorithm>
#include <iomanip>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/comparisons.h"
#include "cli/samples.h"
#include "engine/engine.h"
#include "engine/padding.h"
#include "io/npy.h"
#include "reference/accuracy.h"
#include "reference/reference.h"

namespace enc8::tools {
namespace {

// A model that takes hidden states, and is nothing but the head of `source`.
FloatModel head_of(const FloatModel& source) {
  FloatModel head = {.config = source.config, .head = source.head};
  head.config.input = InputKind::kFeatures;
  head.config.layers = 0;
  head.config.final_norm = false;
  return head;
}

class Check {
 public:
  Check(const Flags& flags, const Console& console)
      : floor_db_(flags.floor_db),
        engine_(flags.engine),
        config_(engine_.config()),
        samples_(open_samples(engine_, flags)) {
    if (samples_->size() == 0) throw Error("there is no text, so there is nothing to compare");
    if (!flags.expected.empty()) expected_ = NpyArray::read(flags.expected);
    if (!flags.checkpoint.empty()) source_ = import_like(engine_.model(), flags);
    if (source_ && has_head() && !source_has_head()) {
      console.warn(
          "the head is not compared with FP32; for that, pass the --pooling that `convert` was given");
    }
  }

  const std::vector<Comparison>& run() {
    const size_t step = samples_->batch_size(engine_.threads());
    Session session = engine_.start_session(step, samples_->tokens());
    for (size_t first = 0; first < samples_->size(); first += step) {
      compare_batch(session, first, std::min(step, samples_->size() - first));
    }
    return comparisons_;
  }

 private:
  // What one side gives for a batch.
  struct Results {
    std::span<const float> states, head;
  };

  bool has_head() const { return config_.head_outputs() != 0; }
  bool source_has_head() const {
    return has_head() && source_->config.head == config_.head &&
           source_->config.head_outputs() == config_.head_outputs();
  }

  // The rows of the head's results that are not compared.
  std::vector<bool> padded_head_rows(const Inputs& inputs, size_t count) const {
    return has_token_head(config_) ? padded_rows(inputs, count, samples_->tokens()) : std::vector<bool>();
  }

  void compare_batch(Session& session, size_t first, size_t count) {
    const Inputs inputs = samples_->read(first, count);
    std::vector<float> states(require(engine_.encoder().output_shape(inputs)).count()), head;
    require_of_batch(session.run(inputs, states), first);  // the reference relies on its checks of the inputs
    if (has_head()) {
      head.resize(count * (has_token_head(config_) ? samples_->tokens() : 1) * config_.head_outputs());
      require_of_batch(run_head(session, inputs, head), first);
    }

    std::optional<ReferenceStates> reference;
    if (source_) {
      reference = run_reference(*source_, inputs);
      compare_layers(session, inputs, *reference);
      states_meter("output", floor_db_, kOtherWeights).add(states, reference->output, reference->padding);
      if (source_has_head())
        compare_head(inputs, {states, head}, reference->head, padded_head_rows(inputs, count));
    }
    if (expected_) compare_expected(inputs, first, count, {states, head}, reference);
  }

  void compare_layers(Session& session, Inputs inputs, const ReferenceStates& reference) {
    std::vector<float> states(reference.output.size());
    for (size_t layers = config_.input == InputKind::kFeatures ? 1 : 0; layers <= config_.layers; ++layers) {
      inputs.layers = layers;
      require(session.run(inputs, states));
      const std::string name = layers == 0 ? "input stage" : "layer " + std::to_string(layers - 1);
      states_meter(name, floor_db_, kOtherWeights)
          .add(states, reference.after_layer[layers], reference.padding);
    }
  }

  // The layers' noise could hide a wrong head, so both heads are also given the very same hidden states.
  void compare_head(const Inputs& inputs, const Results& ours, std::span<const float> reference,
                    const std::vector<bool>& padding) {
    const Inputs states = {
        .src = {ours.states, require(engine_.encoder().output_shape(inputs))},
        .key_padding_mask = inputs.key_padding_mask,
        .attention_mask = inputs.attention_mask,
        .layout = config_.input == InputKind::kFeatures ? inputs.layout : Layout::kBatchFirst,
        .prompt_tokens = inputs.prompt_tokens};
    meter_of(comparisons_,
             {"head alone", floor_db_ + kFloatMarginDb, kOtherHead, AccuracyMeter(config_.head_outputs())})
        .add(ours.head, run_reference(head_of(*source_), states).head, padding);
    head_meter("head", floor_db_, kOtherWeights).add(ours.head, reference, padding);
  }

  // The shape of the user's array says whether it holds hidden states or the head's results.
  void compare_expected(const Inputs& inputs, size_t first, size_t count, const Results& ours,
                        const std::optional<ReferenceStates>& reference) {
    const size_t samples = samples_->size(), outputs = config_.head_outputs();
    const size_t sample_axis = inputs.layout == Layout::kSequenceFirst ? 1 : 0;
    std::vector<size_t> states_shape = {samples, samples_->tokens(), config_.width};
    std::swap(states_shape[0], states_shape[sample_axis]);
    std::vector<size_t> head_shape = {samples, outputs};
    if (has_token_head(config_)) head_shape.insert(head_shape.begin() + 1, samples_->tokens());
    const std::vector<size_t>& shape = expected_->shape();
    const double float_floor_db = floor_db_ + kFloatMarginDb;

    if (shape == states_shape) {
      const std::vector<float> expected = expected_->floats(Slice{sample_axis, first, count});
      const std::vector<bool> padding = padded_rows(inputs, count, samples_->tokens());
      states_meter("expected", floor_db_, kOtherSettings).add(ours.states, expected, padding);
      if (reference)
        states_meter("FP32 expected", float_floor_db, kOtherSettings)
            .add(reference->output, expected, padding);
    } else if (!ours.head.empty() && (shape == head_shape || (outputs == 1 && head_shape.size() == 2 &&
                                                              shape == std::vector{samples}))) {
      const std::vector<float> expected = expected_->floats(Slice{0, first, count});
      const std::vector<bool> padding = padded_head_rows(inputs, count);
      head_meter("expected", floor_db_, kOtherSettings).add(ours.head, expected, padding);
      if (reference && source_has_head())
        head_meter("FP32 expected", float_floor_db, kOtherSettings).add(reference->head, expected, padding);
    } else {
      throw Error(expected_->name(), " has shape ", shape_text(shape), "; expected the last hidden state, ",
                  shape_text(states_shape),
                  ours.head.empty() ? "" : ", or the embeddings or logits, " + shape_text(head_shape));
    }
  }

  AccuracyMeter& states_meter(const std::string& name, double floor_db, const char* cause) {
    return meter_of(comparisons_, {name, floor_db, cause, AccuracyMeter(config_.width)});
  }
  AccuracyMeter& head_meter(const std::string& name, double floor_db, const char* cause) {
    const double least_signal = config_.head == HeadKind::kPooling ? 0 : kLeastLogit;
    return meter_of(comparisons_,
                    {name, floor_db, cause, AccuracyMeter(config_.head_outputs(), least_signal)});
  }

  static constexpr const char* kOtherHead =
      "The model may have another head, or have been converted with --pooling";
  static constexpr const char* kOtherSettings =
      "The settings (such as --input-scale, for a model of your own), positions, masks or layout may not be "
      "those that gave the expected output, which for a classifier is its logits";

  double floor_db_;
  Engine engine_;
  const Config& config_;
  std::unique_ptr<Samples> samples_;
  std::optional<FloatModel> source_;
  std::optional<NpyArray> expected_;
  std::vector<Comparison> comparisons_;
};

std::string as_json(const std::vector<Comparison>& comparisons) {
  nlohmann::ordered_json rows = nlohmann::ordered_json::array();
  for (const Comparison& comparison : comparisons) {
    const Accuracy accuracy = comparison.meter.result();
    rows.push_back({{"after", comparison.name},
                    {"median_snr_db", accuracy.median_snr},
                    {"p1_snr_db", accuracy.first_percentile_snr},
                    {"max_error", accuracy.largest_error},
                    {"floor_db", comparison.floor_db}});
  }
  return rows.dump(2) + '\n';
}

std::string as_table(const std::vector<Comparison>& comparisons) {
  std::ostringstream out;
  out << "Signal-to-noise ratio, over unpadded tokens, samples or a detector's queries\n"
      << "after               median   1st percentile   largest error\n"
      << std::fixed;
  for (const Comparison& comparison : comparisons) {
    const Accuracy accuracy = comparison.meter.result();
    out << std::left << std::setw(14) << comparison.name << std::right << std::setprecision(1) << std::setw(9)
        << accuracy.median_snr << " dB" << std::setw(14) << accuracy.first_percentile_snr << " dB"
        << std::setprecision(4) << std::setw(16) << accuracy.largest_error << '\n';
  }
  return out.str();
}

}  // namespace

void check_command(const Flags& flags, const Console& console) {
  const bool whole_detector =
      !flags.images.empty() && OpenModel(flags.engine.model).model.config().head == HeadKind::kDetector;
  const std::vector<Comparison> comparisons =
      whole_detector ? compare_detector(flags) : Check(flags, console).run();
  console.print(flags.json ? as_json(comparisons) : as_table(comparisons));
  for (const Comparison& comparison : comparisons) {
    const double median = comparison.meter.result().median_snr;
    if (median >= comparison.floor_db) continue;
    throw Error(std::fixed, std::setprecision(1), "the check failed at \"", comparison.name,
                "\": its median of ", median, " dB is below the floor of ", comparison.floor_db,
                " dB (see --floor). ", comparison.likely_cause);
  }
}

}  // namespace enc8::tools
