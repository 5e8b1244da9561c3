// run, bench and check

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/engine.h"
#include "cli/input_files.h"
#include "io/npy.h"
#include "reference/accuracy.h"
#include "reference/reference.h"

namespace enc8::tools {
namespace {

using Clock = std::chrono::steady_clock;

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

// A model with its inputs, ready to run.
struct Job {
  explicit Job(const Flags& flags) : engine(flags.engine), files(flags.inputs, engine.encoder()) {}

  void run(std::optional<size_t> layers = std::nullopt) {
    Inputs inputs = files.inputs();
    inputs.layers = layers;
    require(session.run(inputs, output));
  }

  Clock::time_point start = Clock::now();
  Engine engine;
  double prepare_ms = milliseconds_since(start);
  InputFiles files;
  Session& session = engine.start_session(files.batch(), files.tokens());
  std::vector<float> output = std::vector<float>(files.output_shape().count());
};

// In runs of its own, so that the stopwatch is not part of the headline time.
nlohmann::ordered_json profile(Job& job, size_t runs) {
  Profile total;
  job.session.set_profile(&total);
  for (size_t i = 0; i < runs; ++i) job.run();
  job.session.set_profile(nullptr);

  nlohmann::ordered_json stages = nlohmann::ordered_json::array();
  for (size_t i = 0; i < kStageCount; ++i) {
    const auto nanoseconds = static_cast<double>(total.stages[i].nanoseconds);
    stages.push_back(
        {{"stage", stage_name(static_cast<Stage>(i))},
         {"ms", nanoseconds / 1e6 / static_cast<double>(runs)},
         {"gop_per_s", static_cast<double>(total.stages[i].operations) / std::max(nanoseconds, 1.0)}});
  }
  return stages;
}

void print_profile(const nlohmann::ordered_json& stages, std::ostream& out) {
  out << "\nstage        ms, all threads   Gop/s a thread\n";
  for (const nlohmann::ordered_json& stage : stages) {
    out << std::left << std::setw(13) << stage["stage"].get<std::string>() << std::right
        << std::setprecision(3) << std::setw(15) << stage["ms"].get<double>();
    if (stage["gop_per_s"] > 0)
      out << std::setprecision(0) << std::setw(17) << stage["gop_per_s"].get<double>();
    out << '\n';
  }
}

// Where a checkpoint is silent, the model file already knows.
ImportFlags with_settings_of(const Model& model, ImportFlags flags) {
  const Config& config = model.config();
  flags.fallback_family = model.family();
  flags.fallback = {config.heads, config.pre_norm ? "pre" : "post", activation_name(config.activation),
                    config.epsilon};
  flags.pooling = "none";
  return flags;
}

void require_same_shape(const Config& a, const Config& b) {
  const auto shape = [](const Config& c) {
    return std::tuple(c.width, c.heads, c.hidden, c.layers, c.input, c.max_tokens, c.vocabulary, c.channels,
                      c.image_height, c.image_width, c.mel_bins);
  };
  if (shape(a) != shape(b))
    throw Error("the model was not converted from this checkpoint: their sizes differ");
}

}  // namespace

void run_command(const Flags& flags, std::ostream&) {
  Job job(flags);
  std::vector<Path> inputs = job.files.paths();
  inputs.push_back(flags.engine.model);
  OutputFile file(flags.output, inputs);
  job.run();
  write_npy_header(file, std::span(job.files.output_shape().dims).first(3));
  file.write(std::as_bytes(std::span(job.output)));
  file.commit();
}

void bench_command(const Flags& flags, std::ostream& out) {
  Job job(flags);
  job.run();  // untimed: it touches the scratch memory for the first time
  std::vector<double> times(flags.runs);
  for (double& time : times) {
    const Clock::time_point start = Clock::now();
    job.run();
    time = milliseconds_since(start);
  }
  std::ranges::sort(times);
  const double median = (times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2;
  const char* isa = isa_name(job.engine.encoder().isa());

  nlohmann::ordered_json result = {{"min_ms", times.front()},         {"median_ms", median},
                                   {"prepare_ms", job.prepare_ms},    {"isa", isa},
                                   {"threads", flags.engine.threads}, {"runs", flags.runs},
                                   {"batch", job.files.batch()},      {"tokens", job.files.tokens()}};
  if (flags.profile) result["profile"] = profile(job, flags.runs);
  if (flags.json) {
    out << result.dump(2) << '\n';
    return;
  }
  out << std::fixed << std::setprecision(2) << job.files.batch() << " x " << job.files.tokens()
      << " tokens on " << isa << ", " << flags.engine.threads << " thread(s): " << times.front()
      << " ms at best, " << median << " ms median of " << flags.runs << " runs; open and prepare "
      << job.prepare_ms << " ms\n";
  if (flags.profile) print_profile(result["profile"], out);
}

void check_command(const Flags& flags, std::ostream& out) {
  Job job(flags);
  const Config& config = job.engine.config();
  const FloatModel source =
      import_model(flags.checkpoint, with_settings_of(job.engine.model(), flags.source));
  require_same_shape(config, source.config);
  job.run();  // the reference relies on the library's checks of the inputs
  const ReferenceStates expected = run_reference(source, job.files.inputs());

  nlohmann::ordered_json rows = nlohmann::ordered_json::array();
  const auto compare = [&](const std::string& name, std::optional<size_t> layers,
                           const std::vector<float>& reference) {
    job.run(layers);
    const Accuracy accuracy = measure_accuracy(job.output, reference, config.width, expected.padding);
    rows.push_back({{"after", name},
                    {"median_snr_db", accuracy.median_snr},
                    {"p1_snr_db", accuracy.first_percentile_snr},
                    {"max_error", accuracy.largest_error}});
  };
  if (config.input != InputKind::kFeatures) compare("input stage", 0, expected.after_layer[0]);
  for (size_t i = 0; i < config.layers; ++i)
    compare("layer " + std::to_string(i), i + 1, expected.after_layer[i + 1]);
  compare("output", std::nullopt, expected.output);

  if (flags.json) {
    out << rows.dump(2) << '\n';
    return;
  }
  out << "Error against FP32, over unpadded tokens\nafter         median SNR   1st percentile   largest "
         "error\n"
      << std::fixed;
  for (const nlohmann::ordered_json& row : rows) {
    out << std::left << std::setw(12) << row["after"].get<std::string>() << std::right << std::setprecision(1)
        << std::setw(9) << row["median_snr_db"].get<double>() << " dB" << std::setw(14)
        << row["p1_snr_db"].get<double>() << " dB" << std::setprecision(4) << std::setw(16)
        << row["max_error"].get<double>() << '\n';
  }
}

}  // namespace enc8::tools
