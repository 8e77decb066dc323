"""Finding a sentence-transformers model, in a folder or on the Hugging Face hub, without torch."""

import logging
from functools import cached_property
from pathlib import Path

from semdb.space.model import Encoder, fingerprint_files, unavailable

WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
SETTINGS = ("*.json", "*.txt", "*.model")
OTHER_RUNTIMES = ("onnx/*", "openvino/*")
HUB_TIMEOUT_SECONDS = 5

log = logging.getLogger("semdb")


class SentenceModel:
    def __init__(self, name: str) -> None:
        self.name = name

    def fingerprint(self) -> str:
        if not Path(self.name).is_dir():
            return self._folder.name  # the hub's commit
        patterns = (*WEIGHTS, *SETTINGS)
        return fingerprint_files(file for p in patterns for file in self._folder.rglob(p))

    def load(self) -> Encoder:
        from semdb.space.bert import Bert, is_plain_bert

        if is_plain_bert(self._folder):
            return Bert(self._folder)
        from semdb.space.transformer import AnyModel

        return AnyModel(self._folder)

    @cached_property
    def _folder(self) -> Path:
        path = Path(self.name)
        if path.is_dir():
            return path
        if path.is_absolute() or self.name.startswith(".") or self.name.count("/") > 1:
            raise unavailable(self.name, "there is no such file or folder")
        repository = self.name if "/" in self.name else f"sentence-transformers/{self.name}"
        return _downloaded(repository) or _download(repository)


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
