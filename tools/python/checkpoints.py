"""The public checkpoints that enc8 is measured on."""

from pathlib import Path

from huggingface_hub import snapshot_download

BERT = "google-bert/bert-base-uncased"
BERT_NER = "dslim/bert-base-NER"
DETR = "facebook/detr-resnet-50"
DINOV2 = "facebook/dinov2-small"
DISTILBERT_SQUAD = "distilbert/distilbert-base-cased-distilled-squad"
DISTILBERT_SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
GRANITE = "ibm-granite/granite-embedding-small-english-r2"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MODERNBERT = "answerdotai/ModernBERT-base"
MPNET = "sentence-transformers/all-mpnet-base-v2"
ROBERTA = "FacebookAI/roberta-base"
VIT = "google/vit-base-patch16-224"
WHISPER = "openai/whisper-tiny"

TEXT_MODELS = (
    MINILM,
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "intfloat/e5-small-v2",
    MPNET,
    GRANITE,
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    DISTILBERT_SST2,
    BERT_NER,
    DISTILBERT_SQUAD,
    BERT,
    ROBERTA,
    "FacebookAI/xlm-roberta-base",
    MODERNBERT,
    "google-t5/t5-small",
    "google/flan-t5-small",
)


def download(name: str) -> Path:
    """The checkpoint's folder, without the copies of its weights for other frameworks."""
    return Path(snapshot_download(name, allow_patterns=["*.json", "*.txt", "model.safetensors"]))
