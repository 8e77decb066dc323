"""Plain Llama models, the default among them, run straight from their files.

This spares seconds of importing transformers and building its model.
"""

from pathlib import Path

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import linear, rms_norm, silu

from semdb.space.device import best_device
from semdb.space.hub import is_one_piece, settings
from semdb.space.memory import Memory

EXTRAS = ("attention_bias", "mlp_bias", "rope_scaling", "rope_parameters", "quantization_config")


def is_plain_llama(folder: Path) -> bool:
    config = settings(folder / "config.json")
    return (
        (config.get("model_type"), config.get("hidden_act")) == ("llama", "silu")
        and "rope_theta" in config
        and not any(map(config.get, EXTRAS))
        and is_one_piece(folder, "model.norm.weight")
    )


class Llama:
    """The forward pass of Touvron et al. (2023). States have the shape (rows, tokens, width)."""

    def __init__(self, folder: Path) -> None:
        self._config = config = settings(folder / "config.json")
        device, dtype = best_device()
        self._weights = {
            name.removeprefix("model.").removesuffix(".weight"): tensor.to(device, dtype)
            for name, tensor in load_file(folder / "model.safetensors").items()
        }
        self.head = self._weights.get("lm_head", self._weights["embed_tokens"])
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        width = len(self._weights["layers.0.self_attn.q_proj"]) // config["num_attention_heads"]
        self._speeds = config["rope_theta"] ** -(torch.arange(0, width, 2, device=device) / width)

    def states(self, tokens: Tensor, places: Tensor, memory: Memory) -> Tensor:
        states = self._weights["embed_tokens"][tokens]
        angles = (places[:, None, :, None] * self._speeds).tile(2)
        turn = angles.cos(), angles.sin()
        for number in range(self._config["num_hidden_layers"]):
            layer = f"layers.{number}"
            normal = self._normalize(f"{layer}.input_layernorm", states)
            query, key, value = (self._heads(f"{layer}.self_attn.{p}", normal) for p in "qkv")
            found = memory.attend(number, _turned(query, *turn), _turned(key, *turn), value)
            states = states + self._linear(f"{layer}.self_attn.o", found.flatten(2))
            normal = self._normalize(f"{layer}.post_attention_layernorm", states)
            gate, up = (self._linear(f"{layer}.mlp.{part}", normal) for part in ("gate", "up"))
            states = states + self._linear(f"{layer}.mlp.down", silu(gate) * up)
        return self._normalize("norm", states[:, -1])

    def _heads(self, name: str, states: Tensor) -> Tensor:
        return self._linear(name, states).unflatten(2, (-1, 2 * len(self._speeds))).transpose(1, 2)

    def _linear(self, name: str, states: Tensor) -> Tensor:
        return linear(states, self._weights[f"{name}_proj"])

    def _normalize(self, name: str, states: Tensor) -> Tensor:
        weight = self._weights[name]
        return rms_norm(states, [len(weight)], weight, self._config["rms_norm_eps"])


def _turned(heads: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Rotary positions: the two halves of a vector turn together, further with each token."""
    first, second = heads.chunk(2, dim=3)
    return (heads * cos + torch.cat([-second, first], dim=3) * sin).to(heads.dtype)
