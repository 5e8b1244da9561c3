// Times a checkpoint's tokenizer on the lines of a file, and prints their ids. The checkpoint needs no
// weights. tools/python/tokenizer_speed.py compares both with Hugging Face's.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

#include "convert/stored_tokenizer.h"
#include "io/error.h"
#include "io/text_file.h"
#include "text/encode.h"
#include "vocabulary/vocabulary.h"

namespace enc8::tools {
namespace {

constexpr size_t kRoom = size_t{1} << 22;  // for the vocabulary, and for a line's tokens

template <class Work>
double best_seconds(Work work) {
  std::chrono::duration<double> best = std::chrono::hours(1);
  for (int round = 0; round < 3; ++round) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

void check(const Status& status) {
  if (!status) throw Error(status.message());
}

void time_tokenizer(const char* checkpoint, const char* texts) {
  Folder folder(checkpoint);
  Vocabulary vocabulary = read_vocabulary(folder, {kRoom, kRoom});
  if (!vocabulary.table) throw Error(vocabulary.description);
  vocabulary.table->max_tokens = kRoom;
  const schema::TokenizerT unpacked = stored_tokenizer(*vocabulary.table);
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(schema::CreateTokenizer(builder, &unpacked));
  const auto& stored = *flatbuffers::GetRoot<schema::Tokenizer>(builder.GetBufferPointer());

  const TextFile file(texts);
  std::vector<int32_t> ids(kRoom);
  std::vector<Token> tokens(kRoom);
  const auto encode = [&](std::string_view line) {
    return text::encode(text::Table::view(stored), line, ids);
  };
  const double opening = best_seconds([&] { check(text::Table::verify(stored, kRoom, kRoom)); });
  const double encoding = best_seconds([&] {
    for (const std::string_view line : file.lines()) check(encode(line).status());
  });
  const double locating = best_seconds([&] {
    for (const std::string_view line : file.lines())
      check(text::tokenize(text::Table::view(stored), line, std::span(tokens)).status());
  });

  std::printf("%u %g %g %g\n", builder.GetSize(), opening, encoding, locating);
  for (const std::string_view line : file.lines()) {
    for (const int32_t id : std::span(ids).first(*encode(line))) std::printf("%d ", static_cast<int>(id));
    std::puts("");
  }
}

}  // namespace
}  // namespace enc8::tools

int main(int argc, char** argv) try {
  if (argc != 3) throw enc8::tools::Error("usage: enc8_tokenizing CHECKPOINT TEXTS");
  enc8::tools::time_tokenizer(argv[1], argv[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
