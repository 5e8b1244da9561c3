// run and bench

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "engine/engine.h"
#include "engine/input_arrays.h"
#include "io/npy.h"
#include "picture/picture.h"

namespace enc8::tools {
namespace {

using Clock = std::chrono::steady_clock;

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

// A model with its inputs, ready to run.
struct Job {
  explicit Job(const Flags& flags) : engine(flags.engine), arrays(flags.arrays, engine.encoder()) {}

  void run() { require(session.run(inputs, output)); }
  Isa isa() const { return engine.encoder().isa(); }

  Clock::time_point start = Clock::now();
  Engine engine;
  double prepare_ms = milliseconds_since(start);
  InputArrays arrays;
  Session session = engine.start_session(arrays.size(), arrays.tokens());
  Inputs inputs = arrays.read(0, arrays.size());
  Shape shape = require(engine.encoder().output_shape(inputs));
  Buffer pages = Buffer(shape.count() * sizeof(float));  // the layers work in it, and gain from its alignment
  std::span<float> output = {reinterpret_cast<float*>(pages.bytes().data()), shape.count()};
};

// A detector with a decoded photo, ready to run.
struct PhotoJob {
  explicit PhotoJob(const Flags& flags) : photo(flags.images.front()), engine(flags.engine) {}

  void run() { require_of(photo, session.detect(picture.image())); }
  Isa isa() const { return engine.detector().isa(); }

  Path photo;
  Clock::time_point start = Clock::now();
  DetectorEngine engine;
  double prepare_ms = milliseconds_since(start);
  Picture picture = read_picture(photo);
  DetectorSession session = engine.session_for(photo, picture.image());
};

// In runs of its own, so that the stopwatch is not part of the headline time.
nlohmann::ordered_json profile(auto& job, size_t runs) {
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

// The report, which names the job's input as `subject` in text and with `sizes` in JSON.
std::string bench(auto& job, const Flags& flags, const std::string& subject,
                  const nlohmann::ordered_json& sizes) {
  job.run();  // untimed: it touches the scratch memory for the first time
  std::vector<double> times(flags.runs);
  for (double& time : times) {
    const Clock::time_point start = Clock::now();
    job.run();
    time = milliseconds_since(start);
  }
  std::ranges::sort(times);
  const double median = (times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2;
  const char* isa = isa_name(job.isa());

  nlohmann::ordered_json result = {{"min_ms", times.front()},         {"median_ms", median},
                                   {"prepare_ms", job.prepare_ms},    {"isa", isa},
                                   {"threads", job.engine.threads()}, {"runs", flags.runs}};
  result.update(sizes);
  if (flags.profile) result["profile"] = profile(job, flags.runs);
  if (flags.json) return result.dump(2) + '\n';

  std::ostringstream out;
  out << std::fixed << std::setprecision(2) << subject << " on " << isa << ", " << job.engine.threads()
      << " thread(s): " << times.front() << " ms at best, " << median << " ms median of " << flags.runs
      << " runs; open and prepare " << job.prepare_ms << " ms\n";
  if (flags.profile) print_profile(result["profile"], out);
  return out.str();
}

}  // namespace

void run_command(const Flags& flags, const Console& console) {
  Job job(flags);
  OutputFile file(flags.output, files_read(flags), kNpyFile);
  job.run();
  console.require_unchanged_inputs();
  write_npy_header(file, std::span(job.shape.dims).first(job.shape.rank));
  file.write(std::as_bytes(job.output));
  file.commit();
}

void bench_command(const Flags& flags, const Console& console) {
  if (flags.images.empty()) {
    Job job(flags);
    const size_t batch = job.arrays.size(), tokens = job.arrays.tokens();
    return console.print(bench(job, flags, std::to_string(batch) + " x " + std::to_string(tokens) + " tokens",
                               {{"batch", batch}, {"tokens", tokens}}));
  }
  PhotoJob job(flags);
  const auto [height, width] = job.picture.extent;
  console.print(bench(job, flags, std::to_string(width) + " x " + std::to_string(height) + " pixels",
                      {{"image_width", width}, {"image_height", height}}));
}

}  // namespace enc8::tools
