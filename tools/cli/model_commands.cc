// convert and inspect

#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "convert/c_header.h"
#include "convert/convert.h"
#include "engine/engine.h"
#include "engine/facts.h"
#include "io/escape.h"
#include "io/output_file.h"

namespace enc8::tools {
namespace {

constexpr FileKind kHeaderFile = {"a header from `enc8 convert`", 0, "/* An enc8 model"};

void print(const Setting& setting, std::ostream& out) {
  out << std::left << std::setw(15) << setting.name << std::setw(27) << printable(setting.value) << ' '
      << printable(setting.origin) << '\n';
}

// `portable(in_place)` gives the sizes for every CPU, and `exact` are those for this one.
nlohmann::ordered_json memory_facts(const Flags& flags, const auto& portable, const ArenaSizes& exact) {
  const ArenaSizes copied = require(portable(false)), in_place = require(portable(true));
  const Isa isa = flags.engine.options.isa;
  return {{"threads", flags.engine.threads},
          {"weights_bytes", copied.weights},
          {"scratch_bytes", copied.scratch},
          {"arena_bytes", uint64_t{copied.weights} + copied.scratch},
          {"in_place_arena_bytes", uint64_t{in_place.weights} + in_place.scratch},
          {"isa", isa_name(isa == Isa::kBest ? best_isa() : isa)},
          {"isa_weights_bytes", exact.weights},
          {"isa_scratch_bytes", exact.scratch}};
}

nlohmann::ordered_json encoder_memory(const Model& model, const Flags& flags) {
  const Options& options = flags.engine.options;
  const size_t tokens = flags.tokens != 0 ? flags.tokens : model.config().max_tokens;
  const Limits limits = {std::max<size_t>(flags.batch, 1), tokens != 0 ? tokens : 512, flags.engine.threads};
  const auto portable = [&](bool in_place) {
    return portable_arena_sizes(model, limits, options.skip_zeros, in_place);
  };
  nlohmann::ordered_json facts = {{"batch", limits.batch}, {"tokens", limits.tokens}};
  facts.update(memory_facts(flags, portable,
                            {require(Encoder::bytes_needed(model, options)),
                             require(Session::bytes_needed(model, limits, options))}));
  return facts;
}

nlohmann::ordered_json detector_memory(const Model& model, const Flags& flags) {
  const Options& options = flags.engine.options;
  const DetectorLimits limits = {flags.image_width, flags.image_height, flags.engine.size,
                                 flags.engine.threads};
  const auto portable = [&](bool in_place) {
    return portable_detector_sizes(model, limits, {.skip_zeros = options.skip_zeros, .in_place = in_place});
  };
  nlohmann::ordered_json facts = {
      {"image_size",
       limits.width != 0 ? std::to_string(limits.width) + "x" + std::to_string(limits.height) : "any"},
      {"size", limits.size != 0 ? limits.size : model.config().shortest_side}};
  facts.update(memory_facts(flags, portable,
                            {require(Detector::bytes_needed(model, options)),
                             require(DetectorSession::bytes_needed(model, limits, options))}));
  return facts;
}

}  // namespace

ConversionReport write_model_files(const FloatModel& source, const Flags& flags) {
  if (!flags.output.empty() && !flags.header.empty() &&
      weakly_canonical(absolute(flags.output)) == weakly_canonical(absolute(flags.header))) {
    throw Error("-o and --header name the same file");
  }
  std::optional<OutputFile> model_file, header_file;
  if (!flags.output.empty()) model_file.emplace(flags.output, source.files, kModelFile);
  if (!flags.header.empty()) header_file.emplace(flags.header, source.files, kHeaderFile);

  const ModelFile model = convert(source, flags.conversion);
  if (model_file) model_file->write(model.bytes());
  if (header_file) write_c_header(model.bytes(), array_name(flags.header), *header_file);
  if (header_file) header_file->commit();
  if (model_file) model_file->commit();

  ConversionReport report = {source.settings, (model_file && model_file->is_standard_output()) ||
                                                  (header_file && header_file->is_standard_output())};
  if (model_file)
    report.settings.push_back(
        {"wrote", flags.output.string(), std::to_string(model.bytes().size()) + " bytes"});
  if (header_file)
    report.settings.push_back({"wrote", flags.header.string(), "the array " + array_name(flags.header)});
  return report;
}

void convert_command(const Flags& flags, const Console& console) {
  if (!exists(flags.checkpoint)) {
    throw Error(flags.checkpoint,
                ": no such file or folder. Download a hub model first, or use the Python package's `enc8`, "
                "which takes its name");
  }
  const ConversionReport report = write_model_files(import_model(flags.checkpoint, flags.source), flags);
  std::ostringstream lines;
  for (const Setting& setting : report.settings) print(setting, lines);
  if (report.took_standard_output) {
    std::cerr << lines.str();
  } else {
    console.print(lines.str());
  }
}

void inspect_command(const Flags& flags, const Console& console) {
  const OpenModel opened(flags.engine.model);
  nlohmann::ordered_json facts = describe(opened.model);
  // A detector's file also holds its encoder, which --batch and --tokens ask about.
  const bool asks_for_detector = flags.image_width != 0 || flags.engine.size != 0;
  const bool asks_for_encoder = flags.batch != 0 || flags.tokens != 0;
  if (asks_for_detector || (opened.model.config().head == HeadKind::kDetector && !asks_for_encoder)) {
    facts.update(detector_memory(require_detector(opened.model), flags));
  } else {
    facts.update(encoder_memory(opened.model, flags));
  }
  if (flags.json) return console.print(facts.dump(2) + '\n');

  std::ostringstream out;
  for (const auto& [key, value] : facts.items()) {
    out << std::left << std::setw(22) << key << (value.is_string() ? value.get<std::string>() : value.dump())
        << '\n';
  }
  console.print(out.str());
}

}  // namespace enc8::tools
