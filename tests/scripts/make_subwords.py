"""Writes tests/data/subwords: small tokenizers of each kind, and what Hugging Face makes of some texts.

Each case is a base folder with some settings changed. Run it with transformers 5.17, tokenizers 0.23 and
sentencepiece.
"""

import itertools
import json
import random
import shutil
import tempfile
import zlib
from pathlib import Path
from typing import Any

import sentencepiece
from make_tokenizers import OUTPUT as WORD_PIECES
from make_tokenizers import load, write_json
from sentencepiece import sentencepiece_model_pb2
from tokenizers import AddedToken, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

OUTPUT = WORD_PIECES.parent / "subwords"
PAIR_LIMIT = 13
FILE, CONFIG = "tokenizer.json", "tokenizer_config.json"
SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]

Change = tuple[str, str, Any]  # a file, a JSON pointer and a value
Runs = list[tuple[str, int]]  # a text, as strings and how often each is repeated

RULES = {
    **dict.fromkeys("\t\n\r\u00a0\u2581", " "),
    "\x01": "",
    "ª": "a",
    "ﬁ": "fi",
    "…": "...",
    "™": "TM",
    "¨": " \u0308",
    "e\u0301": "é",
    "\u1100\u1161": "가",  # too long for Hugging Face to look up
}
PARTS = [
    *"aabeft.-1'  \n\t\u00a0\u2581ªﬁ…™¨éİ한中😀\u0301\u0323\u0327\u0600\u200d\u1100\u1161\u11a7\u11a8",
    *[
        "the",
        " cat",
        "The",
        "'s",
        "'ll",
        "'re",
        "\r\n",
        "  ",
        "<s>",
        "<mask>",
        "<r>",
        "<n>",
        "<N>",
        "<unk>NOTUSED",
    ],
]
SHORT_TEXTS = [
    "",
    " \t\r\n",
    "The cats, the cat's 'll ''re 'd ' t 12a  3 ... .... a....",
    "  a  b   <mask> c<mask>\n<r>  a <n> b\t<N>  ",
    "a\x01b e\u0301 ª\u0301 ª\u0301\u0301 \u0600ª \u0600ª\u0301 ™\u0301 😀\u200d™\u0301 \u1100\u1161",
    "c\u0301\u0327 e\u0323\u0301\u0301 é\u0323 \u0301a 가\u11a8 가\u11a7 \ufdfa \u212b <s>\u0338",
    "[MASK] <extra_id_0> <extra_id_2> unfitness? Café, new york!",
]
# They are longer than a window. How the first two begin depends on their length.
LONG_TEXTS: list[Runs] = [
    [("a", 1021)],
    [("t", 1), (".", 28001)],
    [("-", 1500), ("ab", 700), (" ", 1100), ("\n", 1030), ("e", 1)],
    [("中", 800), ("thecat", 400), ("😀", 600), ("é", 1)],
    [("e", 1), ("\u0301\u0323", 400), (" ", 1200), ("<mask>", 1)],
]


def charsmap() -> bytes:
    def codes(text: str) -> str:
        return " ".join(f"{ord(c):X}" for c in text)

    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "rules.tsv"
        path.write_text("".join(f"{codes(old)}\t{codes(new)}\n" for old, new in RULES.items()))
        proto = sentencepiece.SentencePieceNormalizer(rule_tsv=str(path)).serialized_model_proto()
    return bytes(sentencepiece_model_pb2.ModelProto.FromString(proto).normalizer_spec.precompiled_charsmap)


def finish(tokenizer: Tokenizer, added: list[str]) -> Any:
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", pair="<s> $A </s> $B:1 </s>:1", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    tokenizer.add_special_tokens([*SPECIALS, AddedToken("<mask>", lstrip=True, normalized=False)])
    tokenizer.add_tokens(
        [AddedToken("<r>", rstrip=True, normalized=False), AddedToken("<n>", lstrip=True), *added]
    )
    return json.loads(tokenizer.to_str())


def byte_pairs() -> Any:
    # "cat" is a piece that its own bytes never merge into. Ċ is a line feed and Ġ a space.
    lines = "b a|a b|a t|c a|ca t|Ġ c|Ġc at|t h|th e|Ġ Ġ|ĠĠ ĠĠ|Ċ Ċ|Ġ Ċ|"
    lines += "' s|l l|' ll|Ã ©|ä ¸|Ń ä¸|ð Ł|a a|aa a|ba ba|. ."
    merges = [tuple(line.split()) for line in lines.split("|")] + [("-" * 2**i, "-" * 2**i) for i in range(6)]
    pieces = [*SPECIALS, *sorted(pre_tokenizers.ByteLevel.alphabet()), *("".join(merge) for merge in merges)]
    tokenizer = Tokenizer(models.BPE({piece: index for index, piece in enumerate(pieces)}, merges))
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    return finish(tokenizer, ["  ", "    "])


def unigram() -> Any:
    chance = random.Random(0)
    words = (
        "▁ a aa aaa . .. ... - -- ab ba b c e f i t T M é 中 中中 ▁the the ▁cat cat ec ▁a s ' 1 \u0301 a▁b 가"
    )
    pieces = [(piece, 0.0) for piece in SPECIALS] + [(word, -3 - chance.random()) for word in words.split()]
    tokenizer = Tokenizer(models.Unigram(pieces, 3))
    tokenizer.normalizer = normalizers.Sequence([normalizers.Precompiled(charsmap())])
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.decoder = decoders.Metaspace()
    return finish(tokenizer, [])


def cases() -> dict[str, tuple[str, list[Change]]]:
    def model_type(name: str) -> list[Change]:
        return [("config.json", "/model_type", name), (CONFIG, "/tokenizer_class", None)]

    def strip(left: bool) -> dict[str, Any]:
        return {"type": "Strip", "strip_left": left, "strip_right": True}

    def join(content: str) -> dict[str, Any]:
        return {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": content}

    lowered = {"type": "Sequence", "normalizers": [{"type": "Lowercase"}, {"type": "NFKC"}, strip(True)]}
    trimming = {"type": "RobertaProcessing", "sep": ["</s>", 2], "cls": ["<s>", 0], "trim_offsets": True}
    metaspace = {"type": "Metaspace", "replacement": "▁", "add_prefix_space": True}
    split = {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, metaspace]}
    bpe, sp = "subwords/bpe", "subwords/unigram"
    return {
        "modernbert": (
            bpe,
            [("config.json", "/model_type", "modernbert"), (CONFIG, "/tokenizer_class", "BertTokenizer")],
        ),
        "types": (bpe, [(CONFIG, "/model_input_names", ["input_ids", "token_type_ids"])]),
        "lowered": (
            bpe,
            [
                (FILE, "/normalizer", lowered),
                (FILE, "/added_tokens/7/content", "a b"),
                (FILE, "/added_tokens/8/content", "ﬁ."),
                (FILE, "/model/ignore_merges", True),
                (FILE, "/pre_tokenizer/add_prefix_space", True),
                (FILE, "/post_processor", {**trimming, "add_prefix_space": True}),
            ],
        ),
        "roberta": (bpe, model_type("roberta")),
        "roberta-prefix": (bpe, [*model_type("roberta"), (CONFIG, "/add_prefix_space", True)]),
        "roberta-untrimmed": (
            bpe,
            [(CONFIG, "/tokenizer_class", "RobertaTokenizerFast"), (CONFIG, "/trim_offsets", False)],
        ),
        "metaspace": (sp, []),
        "split": (
            sp,
            [
                (FILE, "/pre_tokenizer", split),
                ("sentence_bert_config.json", "", {"max_seq_length": 40, "do_lower_case": True}),
            ],
        ),
        "joined": (sp, [(FILE, "/normalizer/normalizers/1", join(" "))]),
        "stripped": (
            sp,
            [
                (FILE, "/normalizer/normalizers/1", strip(False)),
                (FILE, "/normalizer/normalizers/2", join("▁")),
            ],
        ),
        "xlm-roberta": (sp, model_type("xlm-roberta")),
        "xlm-roberta-bare": (
            sp,
            [(CONFIG, "/tokenizer_class", "XLMRobertaTokenizer"), (CONFIG, "/add_prefix_space", False)],
        ),
        "camembert": (sp, [*model_type("camembert"), (FILE, "/model/vocab/4", ["<unk>", 0.0])]),
        "t5": (sp, [*model_type("t5"), (CONFIG, "/extra_ids", 2)]),
        "bert": ("tokenizers/uncased", []),
        "bert-cased": ("tokenizers/cased-stripped", []),
        "mpnet": (
            "tokenizers/uncased",
            [*model_type("mpnet"), (CONFIG, "/pad_token", "[PAD]"), (CONFIG, "/mask_token", "[MASK]")],
        ),
    }


def changed(content: Any, steps: list[str], value: Any) -> Any:
    if not steps:
        return value
    if isinstance(content, list):
        index = int(steps[0])
        return [
            *content[:index],
            changed(content[index] if steps[1:] else None, steps[1:], value),
            *content[index + 1 :],
        ]
    return {**content, steps[0]: changed(content.get(steps[0]), steps[1:], value)}


def load_case(base: str, changes: list[Change]) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(OUTPUT.parent / base, Path(scratch) / "copy")
        for file, pointer, value in changes:
            content = json.loads((folder / file).read_text()) if (folder / file).exists() else {}
            (folder / file).write_text(json.dumps(changed(content, pointer.split("/")[1:], value)))
        return load(folder)


def digest(tokenizer: Any, text: str) -> int:
    """A CRC-32 of each token's id, start of a word and offsets in bytes, then of both decodings."""
    backend = tokenizer.backend_tokenizer
    encoded = backend.encode(text, add_special_tokens=False)
    at = [0, *itertools.accumulate(len(c.encode()) for c in text)]
    words = encoded.word_ids
    tokens = zip(encoded.ids, words, [None, *words], encoded.offsets, strict=False)
    listed = "".join(
        f"{token} {int(word != last)} {at[start]} {at[end]}, " for token, word, last, (start, end) in tokens
    )
    return zlib.crc32(
        f"{listed}{backend.decode(encoded.ids, True)}|{backend.decode(encoded.ids, False)}".encode()
    )


def expectations(tokenizer: Any, texts: list[Runs]) -> dict[str, Any]:
    digests = [digest(tokenizer, "".join(part * count for part, count in runs)) for runs in texts]
    pair = tokenizer("the cat", SHORT_TEXTS[2], truncation=True, max_length=PAIR_LIMIT)
    return {
        "digests": digests,
        "padding_id": tokenizer.pad_token_id,
        "single": tokenizer("the cat")["input_ids"],
        "pair": pair["input_ids"],
        "types": pair.get("token_type_ids", [0] * PAIR_LIMIT),
    }


def character_digests() -> list[list[int]]:
    """By blocks of 4096 code points, a CRC-32 of how each is normalized and put into words."""
    nfc, nfkc = normalizers.NFC().normalize_str, normalizers.NFKC().normalize_str
    rewrite = normalizers.Precompiled(charsmap()).normalize_str
    split = pre_tokenizers.ByteLevel(add_prefix_space=False).pre_tokenize_str

    def treatment(c: str) -> str:
        words = len(split(f"a{c}a1{c}.{c}."))
        return nfc(f"a\u0345{c}\u0323") + nfkc(c) + rewrite(f"ª\u0301{c}\n{c}ª\u0301") + str(words)

    blocks = [*range(0, 0x20000, 0x1000), 0x2E000, 0x2F000, 0xE0000]
    codes = (
        [code for code in range(first, first + 0x1000) if not 0xD800 <= code < 0xE000] for first in blocks
    )
    return [
        [block[0], zlib.crc32("".join(treatment(chr(code)) for code in block).encode())] for block in codes
    ]


def main() -> None:
    shutil.rmtree(OUTPUT, ignore_errors=True)
    for name, file in {"bpe": byte_pairs(), "unigram": unigram()}.items():
        (OUTPUT / name).mkdir(parents=True)
        write_json(OUTPUT / name / FILE, file)
        write_json(
            OUTPUT / name / CONFIG, {"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "<pad>"}
        )
        write_json(OUTPUT / name / "config.json", {"model_type": "bert"})

    chance = random.Random(0)
    mixed = ["".join(chance.choices(PARTS, k=24)) for _ in range(30)]
    texts = [[(text, 1)] for text in SHORT_TEXTS + mixed] + LONG_TEXTS
    write_json(OUTPUT / "texts.json", texts)
    write_json(
        OUTPUT / "cases.json",
        {
            name: {"base": base, "changes": changes, **expectations(load_case(base, changes), texts)}
            for name, (base, changes) in cases().items()
        },
    )
    write_json(OUTPUT / "characters.json", character_digests())


if __name__ == "__main__":
    main()
