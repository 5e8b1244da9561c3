#include "text/windows.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "base/fail.h"
#include "text/token_stream.h"
#include "text/unicode.h"

namespace enc8::text {
namespace {

using detail::fail;

static_assert(sizeof(Piece) == 24);

// As BERT has it, each of these is a word of its own.
bool stands_alone(std::string_view text, size_t offset) {
  while (offset > 0 && is_continuation(text[offset])) --offset;
  text.remove_prefix(offset);
  const Symbol symbol = Utf8Cursor(text).next();
  return symbol.is_character() && (is_punctuation(symbol.character()) || is_ideograph(symbol.character()));
}

// To some tokenizers, only a space ends a word. A name would then take in the comma after it, or a whole
// sentence of Chinese.
Piece piece_of(const Token& token, std::string_view text, size_t previous_end) {
  const bool follows = token.start > 0 && token.start >= previous_end && token.start < text.size();
  const bool starts_word =
      token.starts_word ||
      (follows && (stands_alone(text, token.start) || stands_alone(text, token.start - 1)));
  return {token.start, token.end, token.id, starts_word};
}

bool reads_tokens(const Config& config) {
  return config.head == HeadKind::kTokenClassifier || config.head == HeadKind::kQuestionAnswering;
}

std::string_view cut_text_of(const Texts& texts, size_t index) {
  return texts.second ? texts.second_of(index) : texts.first_of(index);
}

}  // namespace

std::string_view Window::text_between(size_t first, size_t last) const {
  const auto start = static_cast<size_t>(pieces[first].start);
  std::string_view part = text.substr(0, static_cast<size_t>(pieces[last].end));
  part.remove_prefix(std::min(start, part.size()));
  constexpr std::string_view kSpaces = " \t\n\r";
  part.remove_prefix(std::min(part.find_first_not_of(kSpaces), part.size()));
  return part.substr(0, part.find_last_not_of(kSpaces) + 1);
}

Windows::Windows(detail::MemoryPlan& memory, const Config& config, const Limits& limits)
    : stride_(reads_tokens(config) ? limits.tokens : 0),
      opening_(memory.array<int32_t>(stride_)),
      pieces_(memory.array<Piece>(stride_, limits.batch)),
      rows_(memory.array<Row>(stride_ == 0 ? 0 : limits.batch)),
      logits_(memory.array<float>(config.labels, stride_ * limits.batch)) {
  static_assert(sizeof(Row) == 24);
}

TextStatus Windows::run(const Job& job) {
  job.batch.clear();
  for (size_t index = 0; index < job.texts.size(); ++index) {
    const Result<size_t> opening = write_opening(job, index);
    if (!opening) return {opening.status(), index};
    if (const TextStatus status = cut_text(job, index, *opening); !status) return status;
  }
  return job.batch.size() == 0 ? TextStatus() : run_batch(job);
}

// A question must leave a quarter of the row to its context, or the windows would be too many.
Result<size_t> Windows::write_opening(const Job& job, size_t index) const {
  const Frame& frame = job.table.frame;
  const size_t specials = job.texts.second ? frame.size_for_pair() : frame.size_for_text();
  const size_t reserved = specials + detail::divide_up(job.tokens, 4);
  if (reserved > job.tokens)
    return fail(Code::kOverLimit, "a window of {} tokens has no room for a text", job.tokens);

  int32_t* end = std::ranges::copy(frame.opening, opening_).out;
  if (job.texts.second) {
    const int32_t* const limit = end + (job.tokens - reserved);
    TokenStream question(job.table, job.texts.first_of(index), TokenStream::kWithoutOffsets);
    while (const std::optional<Token> token = question.next()) {
      if (end == limit)
        return fail(Code::kOverLimit, "the question is longer than the limit of {} tokens",
                    job.tokens - reserved);
      *end++ = token->id;
    }
    ENC8_TRY(question.status("the question"));
    end = std::ranges::copy(frame.between, end).out;
  }
  return static_cast<size_t>(end - opening_);
}

TextStatus Windows::cut_text(const Job& job, size_t index, size_t opening) {
  const std::string_view text = cut_text_of(job.texts, index);
  const size_t room = job.tokens - opening - job.table.frame.closing.size();
  Row row = {.index = index,
             .first_piece = static_cast<uint32_t>(opening),
             .overlap = static_cast<uint32_t>(std::min(job.overlap, room * 3 / 4)),
             .is_first = true};
  TokenStream tokens(job.table, text);
  std::optional<Token> token = tokens.next();
  for (size_t previous_end = 0;;) {
    Piece* const pieces = pieces_of(job.batch.size());
    for (; token && row.pieces < room; token = tokens.next()) {
      pieces[row.pieces++] = piece_of(*token, text, previous_end);
      previous_end = token->end;
    }
    row.is_last = !token;
    row.ends_in_word = token && !piece_of(*token, text, previous_end).starts_word;
    if (row.is_last) {
      if (const Status status = tokens.status(job.texts.second ? "the context" : "the text"); !status)
        return {status, index};
    }
    add_row(job, row);
    if (job.batch.full()) {
      if (const TextStatus status = run_batch(job); !status) return status;
    }
    if (row.is_last) return {};
    std::memmove(pieces_of(job.batch.size()), pieces + room - row.overlap, row.overlap * sizeof(Piece));
    row.pieces = row.overlap;
    row.is_first = false;
  }
}

void Windows::add_row(const Job& job, const Row& row) const {
  const auto [ids, types] = job.batch.next_row();
  const std::span<const Piece> pieces(pieces_of(job.batch.size()), row.pieces);
  int32_t* end = std::copy_n(opening_, row.first_piece, ids.data());
  end = std::ranges::transform(pieces, end, &Piece::id).out;
  end = std::ranges::copy(job.table.frame.closing, end).out;

  const auto length = static_cast<size_t>(end - ids.data());
  std::fill_n(types.begin(), row.first_piece, 0);
  std::fill_n(types.begin() + row.first_piece, length - row.first_piece,
              job.texts.second ? job.table.frame.second_type : 0);
  rows_[job.batch.size()] = row;
  job.batch.add_row(length);
}

TextStatus Windows::run_batch(const Job& job) const {
  ENC8_TRY(check_interrupt(job.interrupt));
  const std::span<const Row> rows(rows_, job.batch.size());
  const Inputs inputs = job.batch.pad();
  job.batch.clear();
  const size_t labels = job.session.config().labels, row_length = inputs.ids.shape[1] * labels;
  if (const Status status = job.session.classify_tokens(inputs, {logits_, rows.size() * row_length});
      !status) {
    if (rows.front().index != rows.back().index) return status;
    return {status, static_cast<size_t>(rows.front().index)};
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto index = static_cast<size_t>(rows[i].index);
    job.reader.read({.index = index,
                     .text = cut_text_of(job.texts, index),
                     .pieces = {pieces_of(i), rows[i].pieces},
                     .overlap = rows[i].overlap,
                     .is_first = rows[i].is_first,
                     .is_last = rows[i].is_last,
                     .ends_in_word = rows[i].ends_in_word,
                     .row_logits = logits_ + i * row_length,
                     .first_piece = rows[i].first_piece,
                     .labels = labels});
  }
  return {};
}

}  // namespace enc8::text
