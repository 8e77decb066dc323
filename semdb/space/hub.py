"""Finding a model's files, in a folder or on the Hugging Face hub, without torch."""

import json
import logging
from pathlib import Path
from typing import Any

from safetensors import safe_open

from semdb.space.model import fingerprint_files

WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
SETTINGS = ("*.json", "*.txt", "*.model")
OTHER_RUNTIMES = ("onnx/*", "openvino/*")
HUB_TIMEOUT_SECONDS = 5

log = logging.getLogger("semdb")


def folder_of(name: str, owner: str = "") -> Path:
    """Where the model's files are, once downloaded. `owner` goes before a name that has none."""
    path = Path(name)
    if path.is_dir():
        return path
    if path.is_absolute() or name.startswith(".") or name.count("/") > 1:
        raise FileNotFoundError("there is no such file or folder")
    repository = name if "/" in name else owner + name
    return _downloaded(repository) or _download(repository)


def fingerprint(name: str, folder: Path) -> str:
    if not Path(name).is_dir():
        return folder.name  # the hub's commit
    return fingerprint_files(file for p in (*WEIGHTS, *SETTINGS) for file in folder.rglob(p))


def settings(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}


def is_one_piece(folder: Path, weight: str) -> bool:
    """Whether the tokenizer and the weights are a file each, with a weight of this name."""
    weights = folder / "model.safetensors"
    has_both = weights.exists() and (folder / "tokenizer.json").exists()
    return has_both and weight in safe_open(weights, "np").keys()  # noqa: SIM118


def _downloaded(repository: str) -> Path | None:
    """Reads the hub's documented cache layout, as its own lookup takes 0.1 s to import."""
    from huggingface_hub.constants import HF_HUB_CACHE

    cache = Path(HF_HUB_CACHE, "--".join(["models", *repository.split("/")]))
    reference = cache / "refs" / "main"
    if not reference.exists():
        return None
    folder = cache / "snapshots" / reference.read_text().strip()
    # The weights arrive last, so a download that was cut short lacks them.
    return folder if any(any(folder.rglob(pattern)) for pattern in WEIGHTS) else None


def _download(repository: str) -> Path:
    from huggingface_hub import model_info, snapshot_download

    files = model_info(repository, timeout=HUB_TIMEOUT_SECONDS).siblings or []
    has_safetensors = any(Path(file.rfilename).match(WEIGHTS[0]) for file in files)
    weights = WEIGHTS[0] if has_safetensors else WEIGHTS[1]
    log.info("Downloading the model %s, once.", repository)
    for wanted in (list(SETTINGS), [f"*{weights}"]):
        folder = snapshot_download(
            repository, allow_patterns=wanted, ignore_patterns=list(OTHER_RUNTIMES)
        )
    return Path(folder)
