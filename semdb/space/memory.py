"""What a language model has read: one prefix for all rows, and what each has read since.

The usual cache would copy the prefix for each row.
"""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

Layers = dict[int, tuple[Tensor, Tensor]]
"""Keys and values by layer, each of the shape (rows, heads, tokens, width)."""


@dataclass
class Memory:
    prefix: Layers
    own: Layers
    lengths: Tensor
    """The tokens that each row has read, the prefix included."""
    padding: Tensor
    """The empty places with which each row's own keys and values begin."""

    @classmethod
    def after(cls, prefix: Layers, rows: int) -> Memory:
        length = next((keys.shape[2] for keys, _ in prefix.values()), 0)
        return cls(prefix, {}, torch.full((rows,), length), torch.zeros(rows, dtype=torch.long))

    @classmethod
    def joined(cls, parts: list[Memory], size: int) -> Memory:
        """The rows of all parts, each padded to `size` tokens."""

        def rows(layer: int, side: int) -> Tensor:
            owns = [part.own[layer][side] for part in parts]
            return torch.cat([pad(own, (0, 0, size - own.shape[2], 0)) for own in owns])

        own = {layer: (rows(layer, 0), rows(layer, 1)) for layer in parts[0].own}
        lengths = torch.cat([part.lengths for part in parts])
        start = cls.after(parts[0].prefix, len(lengths))
        return cls(start.prefix, own, lengths, size - (lengths - start.lengths))

    def take(self, rows: Tensor) -> Memory:
        own = {layer: (keys[rows], values[rows]) for layer, (keys, values) in self.own.items()}
        return Memory(self.prefix, own, self.lengths[rows], self.padding[rows])

    def attend(
        self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float | None = None
    ) -> Tensor:
        """Takes in new tokens, and gives what they find: (rows, tokens, heads, width)."""
        if (earlier := self.own.get(layer)) is not None:
            key, value = torch.cat([earlier[0], key], dim=2), torch.cat([earlier[1], value], dim=2)
        self.own[layer] = key, value
        (rows, heads, tokens, width), (groups, seen) = query.shape, key.shape[1:3]
        scaled = query.float() * (scale or width**-0.5)
        # Shape (groups, rows, queries, width), so that all rows meet the prefix in one product.
        asked = scaled.reshape(rows, groups, -1, width).transpose(0, 1).contiguous()
        key, value = key.float().transpose(0, 1), value.float().transpose(0, 1)
        future = torch.full((tokens, seen), -torch.inf, device=key.device).triu(seen - tokens + 1)
        scores = asked @ key.mT + future.repeat(heads // groups, 1)
        empty = (torch.arange(seen) < self.padding[:, None, None]).to(key.device)
        scores.masked_fill_(empty, -torch.inf)
        if shared := self.prefix.get(layer):
            before = (asked.flatten(1, 2) @ shared[0][0].mT).unflatten(1, (rows, -1))
            weights = torch.cat([scores, before], dim=3).softmax(dim=3)
            found = weights[..., :seen] @ value
            found += (weights[..., seen:].flatten(1, 2) @ shared[1][0]).view_as(found)
        else:
            found = scores.softmax(dim=3) @ value
        return found.transpose(0, 1).reshape(query.shape).transpose(1, 2).to(query.dtype)
