"""Finding a model's files, in a folder or on the Hugging Face hub, without torch."""

import logging
from pathlib import Path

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
