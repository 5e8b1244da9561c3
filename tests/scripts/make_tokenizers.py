"""Writes tests/data/tokenizers: small tokenizer folders, and the ids that Hugging Face gives for them.

Run it with transformers 5.17 and tokenizers 0.23.
"""

import json
import shutil
import tempfile
import zlib
from pathlib import Path

from tokenizers import AddedToken, Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import AutoTokenizer

OUTPUT = Path(__file__).resolve().parent.parent / "data" / "tokenizers"
MAX_POSITIONS = 48

# Combining characters that outlive the stripping of accents, of classes 9, 216 and 226.
VIRAMA, STEM, DOT = "\u1b44", "\U0001d165", "\U0001d16d"
LETTERS = [
    *"abcefinorstuxABCÉéİΣσςᄒ",
    "\u1161",
    "\u11ab",
    "\u0301",
    "\u0307",
    VIRAMA,
    STEM,
    DOT,
    *"한中文😀",
]
PIECES = [
    *["[PAD]", "[unused0]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "<s>", "</s>", "<unk>"],
    *[
        "the",
        "The",
        "cat",
        "cats",
        "cafe",
        "café",
        "Café",
        "un",
        "unfit",
        "##fit",
        "##ness",
        "##est",
        "ΟΣ",
        "οσ",
    ],
    *[*".,!$=#[]<>¿—", "\u8c48", "\uf900", "##"],
    *LETTERS,
    *[f"##{letter}" for letter in LETTERS],
]

TEXTS = [
    "",
    " \t\r\n",
    "The cats, unfit. the unfitness! fittest catz",
    "Café cafe\u0301 CAFÉ İi ΟΣ aΣ",
    "$a=b ¿cat—cat ≠ a≠b ##fit [unused0]",
    "a中文b \uf900 한 a한",
    "😀 a😀😀 😀\u200d😀\ufe0f 🦉",
    "c\x00a\x7ft\u00ad\ufffd\ue000s a\x0bb a\x85b a\u00a0b\u2028c\u3000e \ufeffthe",
    f"a{DOT}{STEM}{VIRAMA}b a{DOT}\u0301\u200d{VIRAMA}{DOT} a{DOT}\u034f{VIRAMA} {DOT}{VIRAMA}[SEP]{STEM}",
    "a[MASK]b [mask] [MASK [SEP][CLS][PAD][UNK] [MA\x00SK] <s>a</s><unk>",
    "New York newyork aNEW YORKb néw\tyork new  york new yorker new new yor",
    "<x> <X> a <x>> <x><y> <Y> <z> <Z> a文中b 文 中",
    *["a" * length for length in (8, 9, 100, 101)],
    "é" * 8 + " " + "e\u0301" * 8,
    "a" + "\u0301" * 300 + " a" + (DOT + VIRAMA) * 60 + " the",
    "the cats " * 40,
]

# Lengths in tokens, on both sides of half the room and of all of it, and limits that leave odd and even room.
PAIR_LENGTHS = [0, 2, 3, 4, 7, 12, 13]
PAIR_LIMITS = [3, 4, 9, 10]


def tokenizer_json(*, prefix="##", word_length=100, template=True, added=(), **normalization):
    vocab = {piece.replace("##", prefix): index for index, piece in enumerate(PIECES)}
    tokenizer = Tokenizer(
        models.WordPiece(
            vocab, unk_token="[UNK]", continuing_subword_prefix=prefix, max_input_chars_per_word=word_length
        )
    )
    tokenizer.normalizer = normalizers.BertNormalizer(**normalization)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    if template:
        tokenizer.post_processor = processors.TemplateProcessing(
            single="[CLS] $A [SEP]",
            pair="[CLS] $A [SEP] $B:1 [SEP]:1",
            special_tokens=[(token, vocab[token]) for token in ("[CLS]", "[SEP]")],
        )
    else:
        tokenizer.post_processor = processors.BertProcessing(("</s>", vocab["</s>"]), ("<s>", vocab["<s>"]))
    tokenizer.add_special_tokens(["[PAD]", "[SEP]"])
    tokenizer.add_tokens(list(added))
    return json.loads(tokenizer.to_str())


def folders():
    """Each folder's files. Those without a tokenizer.json get a vocab.txt."""
    added = [
        AddedToken("New York"),
        AddedToken("new yorker"),
        AddedToken("文中"),
        AddedToken("<x>", normalized=False, lstrip=True, rstrip=True),
        AddedToken("<x>>", normalized=False),
    ]
    size = len(PIECES)
    return {
        "uncased": {},
        "cased": {
            "config.json": {"model_type": "distilbert"},
            "tokenizer_config.json": {"do_lower_case": False, "model_max_length": 10**30},
        },
        "accents-kept": {
            "tokenizer_config.json": {
                "tokenizer_class": "ElectraTokenizer",
                "strip_accents": False,
                "tokenize_chinese_chars": False,
                "max_len": 40,
            }
        },
        # BERT's class overrules the settings in tokenizer.json.
        "cased-stripped": {
            "tokenizer.json": tokenizer_json(lowercase=True, word_length=8, added=added),
            "tokenizer_config.json": {"do_lower_case": False, "strip_accents": True, "model_max_length": 41},
        },
        # The generic class does the opposite.
        "generic": {
            "tokenizer.json": tokenizer_json(prefix="@", word_length=8, template=False, added=added),
            "tokenizer_config.json": {
                "tokenizer_class": "PreTrainedTokenizerFast",
                "do_lower_case": False,
                "pad_token": "<unk>",
                "model_input_names": ["input_ids", "token_type_ids", "attention_mask"],
            },
        },
        "older-files": {
            "tokenizer_config.json": {
                "cls_token": "[MASK]",
                "unk_token": "<unk>",
                "extra_special_tokens": ["<y>"],
            },
            "special_tokens_map.json": {
                "cls_token": "<s>",
                "sep_token": {"content": "</s>", "lstrip": True},
                "mask_token": {"content": "[MASK]", "normalized": True},
                "additional_special_tokens": ["<z>"],
            },
            "added_tokens.json": {"New York": size + 2, "<y>": size, "<z>": size + 9},
        },
        "decoder": {
            "tokenizer.json": tokenizer_json(added=added),
            "tokenizer_config.json": {
                "mask_token": None,
                "added_tokens_decoder": {
                    str(size): {"content": "<y>", "special": True},
                    str(size + 1): {"content": "<z>", "normalized": True},
                },
            },
            "special_tokens_map.json": {"cls_token": "<s>"},
            "added_tokens.json": {"New York": size + 2},
        },
        "sentence": {
            "tokenizer.json": tokenizer_json(lowercase=False, added=added),
            "tokenizer_config.json": {"do_lower_case": False, "model_max_length": 16},
            "sentence_bert_config.json": {"max_seq_length": 32, "do_lower_case": True},
        },
    }


def other_folders():
    """Tokenizers of which enc8 takes only the padding id. Their configs name another."""
    pieces = ["<s>", "</s>", "<unk>", "<pad>", "<mask>", "a"]
    unigram = json.loads(Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 2)).to_str())
    generic = {"tokenizer_class": "PreTrainedTokenizerFast"}
    return {
        "unigram": {
            "tokenizer.json": unigram,
            "tokenizer_config.json": {**generic, "pad_token": "<mask>"},
            "special_tokens_map.json": {"pad_token": {"content": "<pad>"}},
        },
        "bpe": {
            "config.json": {"model_type": "roberta", "pad_token_id": 0},
            "vocab.json": {piece: index for index, piece in enumerate(pieces)},
            "merges.txt": "#version: 0.2\n",
        },
        "added-padding": {
            "tokenizer.json": unigram,
            "tokenizer_config.json": {
                **generic,
                "pad_token": "<fill>",
                "added_tokens_decoder": {str(len(pieces)): {"content": "<fill>", "special": True}},
            },
        },
    }


def token_types():
    """Whether the model is given a pair's token types, for some contents of tokenizer_config.json."""
    classes = ["Bert", "Electra", "DistilBert"]
    names = [f"{name}Tokenizer{fast}" for name in classes for fast in ("", "Fast")]
    choices = [
        {},
        *({"tokenizer_class": name} for name in [*names, "PreTrainedTokenizerFast", "TokenizersBackend"]),
    ]
    choices += [
        {"model_input_names": ["input_ids", "attention_mask"]},
        {"tokenizer_class": "TokenizersBackend", "model_input_names": ["input_ids", "token_type_ids"]},
    ]
    samples = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(OUTPUT / "cased-stripped", Path(scratch) / "copy")
        for settings in choices:
            write_json(folder / "tokenizer_config.json", settings)
            samples.append({"settings": settings, "passed": "token_type_ids" in load(folder)("a", "b")})
    return samples


def load(folder):
    """The tokenizer, with the two changes that sentence-transformers 6 makes to it."""
    tokenizer = AutoTokenizer.from_pretrained(folder)
    if (path := folder / "sentence_bert_config.json").exists():
        settings = json.loads(path.read_text())
        tokenizer.model_max_length = settings["max_seq_length"]
        if settings["do_lower_case"]:
            backend = tokenizer.backend_tokenizer
            backend.normalizer = normalizers.Sequence([normalizers.Lowercase(), backend.normalizer])
    return tokenizer


def encode_pair(tokenizer, first, second, limit):
    # In a batch, because a lone empty second text is taken for no second text.
    encoded = tokenizer([first], [second], truncation=True, max_length=limit, return_token_type_ids=True)
    return [first, second, limit, encoded["input_ids"][0], encoded["token_type_ids"][0]]


def expectations(tokenizer):
    limit = min(tokenizer.model_max_length, MAX_POSITIONS)
    return {
        "max_tokens": limit,
        "padding_id": tokenizer.pad_token_id,
        "ids": tokenizer(TEXTS, truncation=True, max_length=limit)["input_ids"],
        "pair": encode_pair(tokenizer, TEXTS[2], TEXTS[3], limit),
    }


def character_digests(uncased):
    """A CRC-32 of how each code point is normalized and whether it is punctuation, by blocks of 4096."""
    normalize = normalizers.BertNormalizer(lowercase=uncased).normalize_str
    split = pre_tokenizers.BertPreTokenizer().pre_tokenize_str
    digests = []
    for first in [*range(0, 0x32000, 0x1000), 0xE0000, 0x10F000]:
        characters = [chr(code) for code in range(first, first + 0x1000) if not 0xD800 <= code < 0xE000]
        text = "".join(normalize(DOT + c + VIRAMA) + str(int(len(split(f"a{c}a")) == 3)) for c in characters)
        digests.append([first, zlib.crc32(text.encode())])
    return digests


def write_json(path, value):
    """One line for each member or element."""
    if isinstance(value, dict):
        lines, ends = [f"{json.dumps(key)}: {json.dumps(item)}" for key, item in value.items()], "{}"
    else:
        lines, ends = [json.dumps(item) for item in value], "[]"
    path.write_text(ends[0] + "\n" + ",\n".join(lines) + "\n" + ends[1] + "\n")


def write_folder(name, files):
    folder = OUTPUT / name
    folder.mkdir(parents=True)
    for file, content in {"config.json": {"model_type": "bert"}, **files}.items():
        if isinstance(content, str):
            (folder / file).write_text(content, encoding="utf-8")
        else:
            write_json(folder / file, content)
    return folder


def main():
    shutil.rmtree(OUTPUT, ignore_errors=True)
    for name, files in folders().items():
        vocabulary = {} if "tokenizer.json" in files else {"vocab.txt": "\n".join(PIECES) + "\n"}
        folder = write_folder(name, files | vocabulary)
        write_json(folder / "expected.json", expectations(load(folder)))
    for name, files in other_folders().items():
        folder = write_folder(name, files)
        write_json(folder / "expected.json", {"padding_id": load(folder).pad_token_id})
    write_json(OUTPUT / "token_types.json", token_types())

    uncased = load(OUTPUT / "uncased")
    pairs = [
        encode_pair(uncased, "a" * first, "b" * second, limit)
        for limit in PAIR_LIMITS
        for first in PAIR_LENGTHS
        for second in PAIR_LENGTHS
    ]
    write_json(OUTPUT / "texts.json", TEXTS)
    write_json(OUTPUT / "pairs.json", pairs)
    write_json(
        OUTPUT / "characters.json", {"cased": character_digests(False), "uncased": character_digests(True)}
    )


if __name__ == "__main__":
    main()
