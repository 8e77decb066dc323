"""From the expected size of a miss to confidence and ranges, by the misses on held-out rows."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

MOST_BANDS = 12
FEWEST_IN_BAND = 100
QUANTILES = 401
TIES = 0.01
# How much larger or smaller the misses of one period or group may be than those of another.
LUCK = np.exp(np.linspace(-0.55, 0.55, 7))


@dataclass
class Doubt:
    """Held-out rows in bands of like spread, and the quantiles of miss over spread in each."""

    centres: np.ndarray
    misses: np.ndarray
    count: int
    """The rows in a band."""

    @classmethod
    def learn(cls, spreads: np.ndarray, misses: np.ndarray) -> Doubt:
        count = int(np.clip(len(misses) // FEWEST_IN_BAND, 1, MOST_BANDS))
        bands = np.array_split(np.argsort(spreads, kind="stable"), count)
        steps = np.linspace(0, 1, QUANTILES)
        # These plotting positions are the chances that a new row falls below each known one.
        quantiles = [np.quantile(misses[b] / spreads[b], steps, method="weibull") for b in bands]
        centres = [np.median(np.log(spreads[band])) for band in bands]
        return cls(np.array(centres), np.array(quantiles), len(bands[-1]))

    def widened(self) -> Doubt:
        """For misses that come from a few groups, whose size and lean are partly their luck."""
        misses = np.kron(self.misses, [*LUCK, *-LUCK])
        return replace(self, misses=np.quantile(misses, np.linspace(0, 1, QUANTILES), axis=1).T)

    def confidence(self, spreads: np.ndarray, tolerance: float) -> np.ndarray:
        """The chance that the truth is within `tolerance` of the estimate."""
        reach = tolerance / spreads * (1 + 1e-9)
        within = [np.searchsorted(np.sort(np.abs(m)), reach, side="right") for m in self.misses]
        share = np.einsum("ij,ij->j", self._mixture(spreads), within) / QUANTILES
        return ((share * self.count + 0.5) / (self.count + 1)).clip(max=0.999)

    def offsets(self, spreads: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        """What to add to the estimate for a range that holds the truth with chance `level`."""
        # Where many misses are exactly 0, a range holds more than it asks for, so it asks less.
        # But not much less, as the doubtful rows pay for it.
        asked = level * np.linspace(0.9, 1, 11)
        ends = np.quantile(self.misses, [(1 - asked) / 2, (1 + asked) / 2], axis=1)[..., None]
        held = np.mean((ends[0] <= self.misses) & (self.misses <= ends[1]), axis=(1, 2))
        enough = np.argmax(held >= level) if held[-1] > level + TIES else -1
        low, high = ends[:, enough, :, 0] @ self._mixture(spreads) * spreads
        return np.minimum(low, 0), np.maximum(high, 0)

    def _mixture(self, spreads: np.ndarray) -> np.ndarray:
        """Bands by rows: each row shares itself between the two nearest bands."""
        bands = np.arange(len(self.centres))
        place = np.interp(np.log(spreads), self.centres, bands)
        return (1 - np.abs(place - bands[:, None])).clip(min=0)
