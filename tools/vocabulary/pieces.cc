#include "vocabulary/pieces.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string_view>

#include "text/unicode.h"

namespace enc8::tools::tokenizing {
namespace {

TokenIds read_json_pieces(const JsonValue& vocab) {
  if (!vocab) throw Error(vocab.name(), " is missing");
  TokenIds pieces;
  for (const auto& [piece, id] : vocab.members()) pieces.emplace_hint(pieces.end(), piece, id.count());
  return pieces;
}

std::string_view without_trailing_space(std::string_view line) {
  size_t end = 0;
  text::Utf8Cursor cursor(line);
  for (text::Symbol symbol = cursor.next(); symbol.is_character(); symbol = cursor.next()) {
    if (!text::is_space(symbol)) end = symbol.end;
  }
  return line.substr(0, end);
}

void add_merge(Pipeline& pipeline, const std::string& left, const std::string& right,
               const std::string& place) {
  const TokenIds& pieces = pipeline.pieces.value;
  for (const std::string& piece : {left, right, left + right}) {
    if (!pieces.contains(piece)) throw Error(place, " needs \"", piece, "\", which is not in the vocabulary");
  }
  pipeline.merges.emplace_back(pieces.at(left), pieces.at(right));
}

void add_merge_line(Pipeline& pipeline, std::string line, const std::string& place) {
  if (line.starts_with("#version")) return;
  if (line.ends_with('\r')) line.pop_back();
  if (std::ranges::count(line, ' ') != 1) throw Error(place, " must be two pieces with a space between");
  const size_t space = line.find(' ');
  add_merge(pipeline, line.substr(0, space), line.substr(space + 1), place);
}

void read_json_merges(const JsonValue& merges, Pipeline& pipeline) {
  for (const JsonValue& merge : merges.elements()) {
    if (!merge.is_list()) {
      add_merge_line(pipeline, merge.text(), merge.name());
      continue;
    }
    const std::vector<JsonValue> parts = merge.elements();
    if (parts.size() != 2) throw Error(merge.name(), " must be two pieces");
    add_merge(pipeline, parts[0].text(), parts[1].text(), merge.name());
  }
}

// What a number becomes when the tokenizers library writes it and reads it back. Its parser rounds twice: the
// digits as a whole number, then their quotient by a power of ten. The last bit of a score decides between
// such spellings as ". .." and ".. .".
double as_rust_reads(double number) {
  if (!(std::abs(number) >= 1e-5 && std::abs(number) < 1e15)) return number;
  std::array<char, 32> buffer{};
  const auto written =
      std::to_chars(buffer.data(), buffer.data() + buffer.size(), std::abs(number), std::chars_format::fixed);
  uint64_t digits = 0;
  double divisor = 1;
  bool fraction = false;
  for (const char digit : std::string_view(buffer.data(), written.ptr - buffer.data())) {
    if (fraction) divisor *= 10;
    if (digit == '.') {
      fraction = true;
    } else {
      digits = 10 * digits + (digit - '0');
    }
  }
  return std::copysign(static_cast<double>(digits) / divisor, number);
}

void read_scored_pieces(const JsonValue& vocab, Pipeline& pipeline) {
  for (const JsonValue& entry : vocab.elements()) {
    const std::vector<JsonValue> parts = entry.elements();
    if (parts.size() != 2 || !std::isfinite(parts[1].number()))
      throw Error(entry.name(), " must be a piece and its score");
    // The generic class has the library read the file, then copies the result by way of JSON. Python reads it
    // for the others.
    const double score = pipeline.is(TokenizerClass::kGeneric)
                             ? as_rust_reads(as_rust_reads(parts[1].number()))
                             : parts[1].number();
    pipeline.pieces.value[parts[0].text()] = static_cast<uint32_t>(pipeline.scored_pieces.size());
    pipeline.scored_pieces.emplace_back(parts[0].text(), score);
  }
}

void read_older_files(Folder& folder, Pipeline& pipeline) {
  if (pipeline.settings.kind == text::Kind::kWordPiece && folder.has("vocab.txt")) {
    pipeline.pieces = {read_text_pieces(folder.lines("vocab.txt")), "vocab.txt"};
  } else if (pipeline.settings.kind == text::Kind::kBytePairs && folder.has("vocab.json") &&
             folder.has("merges.txt")) {
    pipeline.pieces = {read_json_pieces(folder.json("vocab.json")), "vocab.json"};
    size_t number = 0;
    for (const std::string& line : folder.lines("merges.txt")) {
      add_merge_line(pipeline, line, "merges.txt: line " + std::to_string(++number));
    }
  } else {
    throw Unsupported("the checkpoint has no tokenizer.json, which transformers' save_pretrained writes");
  }
}

}  // namespace

TokenIds read_text_pieces(const std::vector<std::string>& lines) {
  TokenIds pieces;
  uint32_t id = 0;
  for (const std::string& line : lines) pieces[std::string(without_trailing_space(line))] = id++;
  return pieces;
}

void read_pieces(Folder& folder, Pipeline& pipeline) {
  const JsonValue model = folder.json("tokenizer.json")["model"];
  pipeline.pieces.source = "tokenizer.json";
  if (!folder.has("tokenizer.json")) {
    read_older_files(folder, pipeline);
  } else if (pipeline.settings.kind == text::Kind::kUnigram) {
    read_scored_pieces(model["vocab"], pipeline);
  } else {
    pipeline.pieces.value = read_json_pieces(model["vocab"]);
    if (pipeline.settings.kind == text::Kind::kBytePairs) read_json_merges(model["merges"], pipeline);
  }
  pipeline.piece_count = std::max(pipeline.pieces.value.size(), pipeline.scored_pieces.size());
  if (pipeline.piece_count == 0) throw Error("the vocabulary in ", pipeline.pieces.source, " is empty");
}

}  // namespace enc8::tools::tokenizing
