"""Downloads the small model that `test_real_model.py` runs: 270 MB, under the Apache 2.0 licence."""

from tests.support.paths import ROOT

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FOLDER = ROOT / ".cache" / "model"
FILES = (
    "config.json",
    "generation_config.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "model.safetensors",
)

if __name__ == "__main__":
    from huggingface_hub import hf_hub_download

    for name in FILES:
        hf_hub_download(MODEL, name, local_dir=FOLDER)
