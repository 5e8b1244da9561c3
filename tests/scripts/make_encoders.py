"""Writes tests/data/encoders: tiny checkpoints, with inputs and the outputs that PyTorch gives for them.

Each folder has a checkpoint and cases.safetensors, whose tensors are named "<case>/<input or output>".
"""

import argparse
import json
import shutil
from functools import partial
from pathlib import Path

import torch
import torch.nn.functional as F
import transformers as hf
from safetensors.torch import save_file
from torch import nn
from transformers.models.detr.modeling_detr import DetrSinePositionEmbedding

OUT = Path(__file__).resolve().parent.parent / "data" / "encoders"
WIDTH, HEADS, HIDDEN, LAYERS = 32, 4, 48, 2
BERT_SIZES = {
    "hidden_size": WIDTH,
    "num_attention_heads": HEADS,
    "intermediate_size": HIDDEN,
    "num_hidden_layers": LAYERS,
}
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"a the cat dog sat ran on mat ##s . good bad".split()]
TEXTS = ["The cats sat on a mat.", "", "bad dog", "a zebra ran"]


def randomized(model):
    """Initial weights are too tame: biases of zero, norms of one and flat attention would hide mistakes."""
    for name, value in model.named_parameters():
        if value.ndim > 1:
            value.copy_(torch.randn_like(value) / value[0].numel() ** 0.5)
        else:
            value.copy_(torch.randn_like(value) / 4 + name.endswith("weight"))
    return model.eval()


def save_cases(name, cases):
    (OUT / name).mkdir(parents=True, exist_ok=True)
    flat = {f"{case}/{key}": value for case, tensors in cases.items() for key, value in tensors.items()}
    tensors = {key: torch.as_tensor(value).float().contiguous().clone() for key, value in flat.items()}
    save_file(tensors, OUT / name / "cases.safetensors")


def torch_stack(name, width=WIDTH, heads=HEADS, final_norm=False, **settings):
    layer = nn.TransformerEncoderLayer(width, heads, HIDDEN + width % 4, dropout=0, **settings)
    norm = nn.LayerNorm(width, layer.norm1.eps) if final_norm else None
    stack = randomized(nn.TransformerEncoder(layer, LAYERS, norm, enable_nested_tensor=False))
    (OUT / name).mkdir(parents=True)
    save_file(stack.state_dict(), OUT / name / "model.safetensors")
    return stack


def mask_cases(stack):
    """Every spelling of every mask. PyTorch gets each as a float mask of shape (B * H, T, T)."""
    batch, tokens = 2, 9
    src = torch.randn(tokens, batch, WIDTH)
    later = torch.ones(tokens, tokens).triu(1).bool()

    def flags(*shape):
        return torch.rand(shape) < 0.5

    def hiding(hidden):
        return torch.zeros(hidden.shape).masked_fill(hidden, -torch.inf)

    def case(added, **inputs):
        full = added.expand(batch, HEADS, tokens, tokens).flatten(0, 1)
        return {"src": src, **inputs, "expected": stack(src, mask=full)}

    padding, square = flags(batch, tokens), flags(tokens, tokens)
    per_sample, per_head = flags(batch, tokens, tokens), flags(batch * HEADS, tokens, tokens)
    by_head = flags(1, HEADS, 1, tokens)
    floats, key_floats = 2 * torch.randn(batch * HEADS, tokens, tokens), 2 * torch.randn(batch, tokens)
    blind = per_head.clone()
    blind[1], blind[:, 4] = True, True  # a whole head, and one query in every head
    all_padding = torch.tensor([[False], [True]]).expand(batch, tokens)

    def heads(mask):
        return mask.unflatten(0, (batch, HEADS))

    def keys(mask):
        return mask[:, None, None]

    return {
        "padding": case(keys(hiding(padding)), key_padding_flags=padding),
        "padding_floats": case(keys(key_floats), key_padding_addends=key_floats),
        "all_padding": case(keys(hiding(all_padding)), key_padding_flags=all_padding),
        "square": case(hiding(square), src_flags=square),
        "zero_one_floats": case(square.float(), src_addends=square),
        "per_sample": case(hiding(per_sample)[:, None], src_flags=per_sample),
        "per_head": case(heads(hiding(per_head)), src_flags=per_head),
        "per_head_floats": case(heads(floats), src_addends=floats),
        "broadcast": case(hiding(by_head), src_flags=by_head),
        "blind": case(heads(hiding(blind)), src_flags=blind),
        "keep_2d": case(keys(hiding(padding)), attention_mask=~padding),
        "keep_3d_keys": case(keys(hiding(padding)), attention_mask=~padding[:, None]),
        "keep_3d": case(hiding(per_sample)[:, None], attention_mask=~per_sample),
        "keep_4d": case(heads(hiding(per_head)), attention_mask=~heads(per_head)),
        "keep_by_head": case(hiding(by_head), attention_mask=~by_head),
        "causal": case(hiding(later), causal=[1]),
        "combined": case(
            keys(hiding(padding)) + heads(floats) + hiding(later) + hiding(per_sample)[:, None],
            key_padding_flags=padding,
            src_addends=floats,
            attention_mask=~per_sample,
            causal=[1],
        ),
    }


def plain_cases(stack, width=WIDTH, scale=1.0):
    src = scale * torch.randn(70, 2, width)  # past one block of keys
    short = src[:7].transpose(0, 1)
    return {
        "plain": {"src": src, "expected": stack(src)},
        "batch_first": {"src": short, "batch_first": [1], "expected": stack(src[:7]).transpose(0, 1)},
    }


def make_torch_stacks():
    stack = torch_stack("post-relu")
    save_cases("post-relu", plain_cases(stack) | mask_cases(stack))
    stack = torch_stack("pre-gelu", final_norm=True, norm_first=True, activation="gelu", layer_norm_eps=1e-12)
    save_cases("pre-gelu", plain_cases(stack, scale=1e-4))
    tanh = partial(F.gelu, approximate="tanh")
    stack = torch_stack("odd-gelu-tanh", width=21, heads=3, activation=tanh, bias=False)
    save_cases("odd-gelu-tanh", plain_cases(stack, width=21))


def original_detr_names(encoder):
    renamed = {
        "o_proj": "out_proj",
        "mlp.fc": "linear",
        "self_attn_layer_norm": "norm1",
        "final_layer_norm": "norm2",
    }
    state, tensors = encoder.state_dict(), {}
    for name, value in state.items():
        if "q_proj" in name:
            value = torch.cat([state[name.replace("q_proj", f"{part}_proj")] for part in "qkv"])
        for old, new in (renamed | {"q_proj.": "in_proj_"}).items():
            name = name.replace(old, new)
        if "k_proj" not in name and "v_proj" not in name:
            tensors[f"transformer.encoder.{name}"] = value
    return tensors


def make_detr():
    config = hf.DetrConfig(
        d_model=WIDTH, encoder_attention_heads=HEADS, encoder_ffn_dim=HIDDEN, encoder_layers=LAYERS
    )
    encoder = randomized(hf.models.detr.modeling_detr.DetrEncoder(config))
    kept = torch.ones(2, 4, 5, dtype=torch.bool)
    kept[0, :, 3:] = kept[1, 3:] = False
    embedding = DetrSinePositionEmbedding(WIDTH // 2, normalize=True)
    pos = embedding(shape=(2, WIDTH, 4, 5), device="cpu", dtype=torch.float32, mask=kept)
    pos = pos.flatten(2).transpose(1, 2) if pos.ndim == 4 else pos
    src = torch.randn(2, 20, WIDTH)
    expected = encoder(inputs_embeds=src, attention_mask=kept.flatten(1), spatial_position_embeddings=pos)[0]
    inputs = {"src": src, "pos": pos, "key_padding_flags": ~kept.flatten(1), "batch_first": [1]}
    save_cases("detr", {"grid": {**inputs, "expected": expected}})

    others = {"model.backbone.conv.weight": torch.ones(2, 2), "class_labels_classifier.bias": torch.ones(2)}
    tensors = {f"model.encoder.{name}": value for name, value in encoder.state_dict().items()}
    save_file(tensors | others, OUT / "detr" / "model.safetensors")
    keys = [
        "model_type",
        "d_model",
        "encoder_attention_heads",
        "encoder_ffn_dim",
        "encoder_layers",
        "activation_function",
    ]
    (OUT / "detr" / "config.json").write_text(
        json.dumps({key: getattr(config, key) for key in keys}, indent=2)
    )

    (OUT / "detr-original").mkdir()
    training = {
        "model": original_detr_names(encoder),
        "args": argparse.Namespace(nheads=HEADS, pre_norm=False),
    }
    torch.save(training, OUT / "detr-original" / "zip.pth")
    torch.save(training, OUT / "detr-original" / "legacy.pth", _use_new_zipfile_serialization=False)


def save_model(name, model, inputs, head=None):
    """Saves a Hugging Face model with its hidden states, and with its head's output."""
    model.save_pretrained(OUT / name)
    names = {
        "input_ids": "ids",
        "token_type_ids": "token_types",
        "pixel_values": "src",
        "input_features": "src",
    }
    encoder = model.encoder if name == "whisper" else model.base_model
    case = {names.get(key, key): value for key, value in inputs.items()}
    case["expected"] = encoder(**inputs).last_hidden_state
    if name != "whisper":
        case["head"] = head(case["expected"]) if head else model(**inputs).logits
    save_cases(name, {"plain": case})


def save_tokenizer(name):
    (OUT / name).mkdir()
    (OUT / name / "vocab.txt").write_text("\n".join(WORDS) + "\n")
    (OUT / name / "tokenizer_config.json").write_text('{"tokenizer_class": "BertTokenizer"}\n')
    return hf.AutoTokenizer.from_pretrained(OUT / name)


def make_sentence_model():
    inputs = dict(save_tokenizer("sentence")(TEXTS, padding=True, return_tensors="pt"))
    kept = inputs["attention_mask"][..., None]
    model = randomized(
        hf.BertModel(hf.BertConfig(vocab_size=len(WORDS), max_position_embeddings=24, **BERT_SIZES))
    )
    save_model("sentence", model, inputs, lambda states: F.normalize((states * kept).sum(1) / kept.sum(1)))

    kinds = {"Transformer": "", "Pooling": "1_Pooling", "Normalize": "2_Normalize"}
    modules = [{"path": path, "type": f"sentence_transformers.models.{kind}"} for kind, path in kinds.items()]
    (OUT / "sentence" / "modules.json").write_text(json.dumps(modules, indent=2))
    (OUT / "sentence" / "1_Pooling").mkdir()
    (OUT / "sentence" / "1_Pooling" / "config.json").write_text('{"pooling_mode_mean_tokens": true}\n')


def make_text_classifiers():
    labels = {0: "plain", 1: 'with "quotes"\x1b[2J', 2: "été"}
    common = {"vocab_size": len(WORDS), "max_position_embeddings": 24, "id2label": labels}
    pairs = save_tokenizer("bert")(TEXTS, ["good"] * len(TEXTS), padding=True, return_tensors="pt")
    save_model(
        "bert",
        randomized(hf.BertForSequenceClassification(hf.BertConfig(**common, **BERT_SIZES))),
        dict(pairs),
    )

    texts = save_tokenizer("distilbert")(
        TEXTS, padding=True, return_token_type_ids=False, return_tensors="pt"
    )
    config = hf.DistilBertConfig(dim=WIDTH, n_heads=HEADS, hidden_dim=HIDDEN, n_layers=LAYERS, **common)
    save_model("distilbert", randomized(hf.DistilBertForSequenceClassification(config)), dict(texts))

    ids = torch.randint(2, len(WORDS), (2, 22))
    ids[0, 3:6] = ids[1, 15:] = 1  # RoBERTa's padding, which its positions skip
    model = randomized(hf.RobertaForSequenceClassification(hf.RobertaConfig(**common, **BERT_SIZES)))
    save_model("roberta", model, {"input_ids": ids, "attention_mask": ids != 1})


def make_vit():
    config = hf.ViTConfig(image_size=[8, 12], patch_size=4, num_labels=5, **BERT_SIZES)
    model = randomized(hf.ViTForImageClassification(config))
    model.vit.embeddings.position_embeddings.normal_()
    picture = torch.randint(256, (8, 12, 3), dtype=torch.uint8)
    pixels = torch.stack([picture.permute(2, 0, 1) / 127.5 - 1, torch.randn(3, 8, 12)])
    save_model("vit", model, {"pixel_values": pixels})
    hf.image_transforms.to_pil_image(picture.numpy()).save(OUT / "vit" / "first.png")
    (OUT / "vit" / "preprocessor_config.json").write_text('{"size": {"height": 8, "width": 12}}\n')


def make_whisper():
    tokens = dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id"], 0)
    config = hf.WhisperConfig(
        d_model=WIDTH,
        encoder_attention_heads=HEADS,
        encoder_ffn_dim=HIDDEN,
        encoder_layers=LAYERS,
        num_mel_bins=10,
        max_source_positions=70,
        decoder_layers=1,
        decoder_attention_heads=1,
        decoder_ffn_dim=2,
        max_target_positions=2,
        vocab_size=2,
        begin_suppress_tokens=None,
        **tokens,
    )
    save_model("whisper", randomized(hf.WhisperModel(config)), {"input_features": torch.randn(2, 10, 140)})


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    torch.backends.mha.set_fastpath_enabled(False)
    shutil.rmtree(OUT, ignore_errors=True)  # so run the scripts that add to it after this one
    for make in (
        make_torch_stacks,
        make_detr,
        make_sentence_model,
        make_text_classifiers,
        make_vit,
        make_whisper,
    ):
        make()
