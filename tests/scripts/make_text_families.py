"""Writes the checkpoints of ModernBERT, MPNet and T5 in tests/data/encoders, as make_encoders.py does.

Samples are longer than a block of keys, and have padding before, between and after their tokens: windows,
rotary positions and the relative bias go by positions that count it.
"""

import json
import shutil

import torch
import transformers as hf
from make_encoders import OUT, randomized, save_cases
from safetensors.torch import save_file
from transformers.models.t5.modeling_t5 import T5Attention

VOCABULARY, TOKENS = 12, 70
NO_SPECIAL_TOKENS = dict.fromkeys(["bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"], 2)


def save(name, model, encoder=None):
    shutil.rmtree(OUT / name, ignore_errors=True)
    model = randomized(model)
    encoder = encoder or model.base_model
    for key, value in model.named_parameters():
        if "relative_attention_bias" in key:
            value.normal_(std=2)
        if key.endswith("SelfAttention.q.weight"):
            value /= model.config.d_kv**0.5  # T5 does not scale its scores
    model.save_pretrained(OUT / name)
    (OUT / name / "generation_config.json").unlink(missing_ok=True)

    ids = torch.randint(2, VOCABULARY, (2, TOKENS))
    ids[1, :3] = ids[1, 20:22] = ids[1, 68:] = model.config.pad_token_id
    mask = ids != model.config.pad_token_id
    expected = encoder(input_ids=ids, attention_mask=mask).last_hidden_state
    save_cases(name, {"plain": {"ids": ids, "attention_mask": mask, "expected": expected}})


def edit_config(name, drop, **settings):
    path = OUT / name / "config.json"
    config = {key: value for key, value in json.loads(path.read_text()).items() if key not in drop}
    path.write_text(json.dumps(config | settings, indent=2) + "\n")


def make_modernbert():
    common = {"vocab_size": VOCABULARY, "max_position_embeddings": 80, "pad_token_id": 1, **NO_SPECIAL_TOKENS}
    # As the released models spell their settings, with their keys that mean nothing.
    released = {"global_rope_theta": 500.0, "local_rope_theta": 20.0, "global_attn_every_n_layers": 2}
    config = hf.ModernBertConfig(
        hidden_size=32,
        num_attention_heads=2,
        intermediate_size=48,
        num_hidden_layers=3,
        local_attention=10,
        **released,
        **common,
    )
    save("modernbert", hf.ModernBertForMaskedLM(config))
    unread = {"position_embedding_type": "relative_key_query", "hidden_act": "relu", "layer_norm_eps": 0.5}
    edit_config("modernbert", {"rope_parameters", "layer_types"}, **released, **unread)

    config = hf.ModernBertConfig(
        hidden_size=24,
        num_attention_heads=4,
        intermediate_size=70,
        num_hidden_layers=2,
        hidden_activation="silu",
        attention_bias=True,
        mlp_bias=True,
        norm_bias=True,
        norm_eps=0.01,
        local_attention=51,
        layer_types=["sliding_attention", "full_attention"],
        rope_parameters={
            "sliding_attention": {"rope_type": "default", "rope_theta": 7.0},
            "full_attention": {"rope_type": "default", "rope_theta": 3000.0},
        },
        **common,
    )
    save("modernbert-biased", hf.ModernBertModel(config))


def make_mpnet():
    config = hf.MPNetConfig(
        vocab_size=VOCABULARY,
        hidden_size=32,
        num_attention_heads=4,
        intermediate_size=48,
        num_hidden_layers=2,
        max_position_embeddings=TOKENS + 2,
        relative_attention_num_buckets=36,  # of which the model uses 32
        hidden_act="silu",
        layer_norm_eps=0.01,
    )
    save("mpnet", hf.MPNetModel(config))


def make_t5():
    common = {"vocab_size": VOCABULARY, "d_model": 24, "d_ff": 40, "num_layers": 2}
    whole = hf.T5ForConditionalGeneration(hf.T5Config(d_kv=6, num_heads=2, num_decoder_layers=1, **common))
    save("t5", whole, whole.encoder)
    edit_config("t5", {"dense_act_fn", "is_gated_act", "relative_attention_max_distance"})
    for name, buckets, distance in [("gated-gelu", 8, 20), ("gated-relu", 14, 48)]:
        config = hf.T5Config(
            d_kv=16,
            num_heads=2,
            feed_forward_proj=name,
            layer_norm_epsilon=0.01,
            relative_attention_num_buckets=buckets,
            relative_attention_max_distance=distance,
            **common,
        )
        model = hf.T5EncoderModel(config)
        save(f"t5-{name}", model, model)
    edit_config("t5-gated-gelu", {"dense_act_fn", "is_gated_act"})


def make_buckets():
    """The bucket of each query's position less the key's, as "<buckets>/<max distance>"."""
    tables = {}
    for buckets, distance in [
        (32, 128),
        (32, 256),
        (64, 128),
        (64, 256),
        (16, 64),
        (12, 81),
        (20, 160),
        (5, 9),
    ]:
        later = torch.arange(distance, -distance - 1, -1)
        tables[f"{buckets}/{distance}"] = T5Attention._relative_position_bucket(
            later, True, buckets, distance
        )
    save_file({key: value.half() for key, value in tables.items()}, OUT / "t5-buckets.safetensors")


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    for make in (make_modernbert, make_mpnet, make_t5, make_buckets):
        make()
