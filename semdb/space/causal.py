"""Running any causal language model of transformers. Importing this module takes seconds."""

from pathlib import Path
from typing import Any

from torch import Tensor
from transformers import AttentionInterface, AutoModelForCausalLM, AutoTokenizer

from semdb.space.device import best_device
from semdb.space.memory import Memory
from semdb.space.quiet import SAFELY, quietly


class AnyCausalModel:
    def __init__(self, folder: Path) -> None:
        device, dtype = best_device()
        with quietly():
            tokenizer: Any = AutoTokenizer.from_pretrained(folder, **SAFELY)
            model: Any = AutoModelForCausalLM.from_pretrained(
                folder, dtype=dtype, attn_implementation="shared_prefix", **SAFELY
            )
        self._body = model.to(device).requires_grad_(False).base_model
        self.tokenizer = tokenizer.backend_tokenizer
        self.head = model.get_output_embeddings().weight

    def states(self, tokens: Tensor, places: Tensor, memory: Memory) -> Tensor:
        found = self._body(input_ids=tokens, position_ids=places, use_cache=False, memory=memory)
        return found.last_hidden_state[:, -1]


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: None, **rest: Any
) -> tuple[Tensor, None]:
    return rest["memory"].attend(module.layer_idx, query, key, value, rest.get("scaling")), None


AttentionInterface.register("shared_prefix", _attend)
