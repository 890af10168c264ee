"""The default models and settings, most of them from the paper that docs/authorship-graphs.md describes.

This module imports nothing from the `authorship` extra, so that `--help` can show the values without it.
"""

ENCODER = "sentence-transformers/all-mpnet-base-v2"
CROSS_ENCODER = "raruidol/ArgumentMining-EN-ARI-AIF-RoBERTa_L"
TRANSFORMER_BASELINE = "allenai/longformer-base-4096"
PARAPHRASER = "kalpeshk2011/dipper-paraphraser-xxl"
PARAPHRASER_TOKENIZER = "google/t5-v1_1-xxl"  # DIPPER is published without one.
TRANSLATOR = "Helsinki-NLP/opus-mt-{source}-{target}"
PARSER = "en_core_web_sm"

ARCHITECTURES = {"gcn": "GCN", "gat": "GAT", "transformer": "Graph Transformer", "gps": "GPS"}
MAX_LAYERS = 7
EDGE_ENCODINGS = ("argmax", "probs")
# The least probability of inference, conflict or rephrase that keeps an edge.
THRESHOLDS = {"none": (0.0, 0.0, 0.0), "T1": (0.5, 0.5, 0.5), "T2": (0.7, 0.7, 0.7), "T3": (0.9, 0.7, 0.7)}
LABELS = ("family", "model")
GRAPH_MODEL_FILE = "graph-classifier.json"

PARAPHRASE = "paraphrase"
PIVOTS = {"bt-fr": ("fr", "French"), "bt-tr": ("tr", "Turkish")}
# The least cosine between a rewritten text and its original. A higher value drops more faithful rewrites, and a lower
# one keeps more that changed the meaning.
MIN_SIMILARITY = 0.7
