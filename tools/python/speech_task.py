"""Whisper's transcripts, from its own encoder's states and from enc8's, through the same FP32 decoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jiwer
import numpy as np
import torch
import transformers as hf
from scipy.signal import resample_poly

from corpora import Recording
from program import Array, Model

SIZES = ("tiny", "base", "small")
NOISE_DB = 40  # how far below the spectrogram the control's noise is
FAR_OFF_DB = 10


@dataclass(frozen=True)
class Comparison:
    """One recording, with FP32's states and transcript as the truth."""

    fp32_text: str
    enc8_text: str
    words: int
    word_errors: int
    enc8_snr_db: Array  # for each token
    noisy_fp32_snr_db: Array  # the control: FP32's own states, from a spectrogram with slight noise


def compare_transcripts(checkpoint: Path, model: Model, recordings: Sequence[Recording]) -> list[Comparison]:
    processor = hf.AutoProcessor.from_pretrained(checkpoint)
    whisper = hf.WhisperForConditionalGeneration.from_pretrained(checkpoint)
    return [_compare(whisper, processor, model, recording) for recording in recordings]


def summarize(comparisons: Sequence[Comparison]) -> str:
    words = sum(each.words for each in comparisons)
    errors = sum(each.word_errors for each in comparisons)
    snr = np.concatenate([each.enc8_snr_db for each in comparisons])
    control = np.concatenate([each.noisy_fp32_snr_db for each in comparisons])
    return (
        f"word error rate {errors / words:.1%} ({errors} of {words}); median SNR {np.median(snr):.1f} dB; "
        f"{np.sum(snr < FAR_OFF_DB)} of {snr.size} tokens under {FAR_OFF_DB} dB "
        f"(FP32 with noise {NOISE_DB} dB below its input: {np.sum(control < FAR_OFF_DB)})"
    )


def _compare(whisper: Any, processor: Any, model: Model, recording: Recording) -> Comparison:
    def transcribe(states: torch.Tensor) -> str:
        encoded = hf.modeling_outputs.BaseModelOutput(states)
        [ids] = whisper.generate(encoder_outputs=encoded, language="en", task="transcribe")  # greedy
        return str(processor.decode(ids, skip_special_tokens=True)).strip()

    spectrogram = _spectrogram(processor.feature_extractor, recording)
    fp32 = whisper.model.encoder(spectrogram).last_hidden_state
    noisy_fp32 = whisper.model.encoder(_with_noise(spectrogram)).last_hidden_state
    enc8 = torch.from_numpy(model.run({"input": spectrogram.numpy()}))

    fp32_text, enc8_text = transcribe(fp32), transcribe(enc8)
    # Whisper's published rates use this normalizer, which passes over case, punctuation and spelling.
    truth, found = map(processor.tokenizer.normalize, (fp32_text, enc8_text))
    edits = jiwer.process_words(truth, found)
    return Comparison(
        fp32_text,
        enc8_text,
        words=len(truth.split()),
        word_errors=edits.substitutions + edits.deletions + edits.insertions,
        enc8_snr_db=_snr_db(fp32, enc8),
        noisy_fp32_snr_db=_snr_db(fp32, noisy_fp32),
    )


def _spectrogram(extractor: Any, recording: Recording) -> torch.Tensor:
    samples = resample_poly(recording.samples, extractor.sampling_rate, recording.rate)
    if len(samples) > extractor.n_samples:
        raise ValueError(f"Whisper's encoder hears at most {extractor.chunk_length} s of a recording")
    features = extractor(samples, sampling_rate=extractor.sampling_rate, return_tensors="pt")
    spectrogram: torch.Tensor = features.input_features
    return spectrogram


def _with_noise(values: torch.Tensor) -> torch.Tensor:
    noise = torch.randn(values.shape, generator=torch.Generator().manual_seed(0))
    return values + noise * values.square().mean().sqrt() * 10 ** (-NOISE_DB / 20)


def _snr_db(expected: torch.Tensor, found: torch.Tensor) -> Array:
    snr: Array = (20 * torch.log10(expected.norm(dim=-1) / (found - expected).norm(dim=-1))).flatten().numpy()
    return snr
