"""What can be chosen about a model, and the paper's choices."""

from dataclasses import dataclass
from typing import Any

from floorwalker.data.errors import InputError

ENCODERS = ("nam", "qem", "hem", "aem", "zam", "tem", "dam")
PAPER: dict[str, Any] = {
    "width": 98,
    "heads": 4,
    "towers": (512, 256, 128),
    "learning_rate": 0.001,
    "batch_size": 32,  # the paper's 1,024 impressions, at 32 to a search
}


@dataclass(frozen=True)
class Options:
    encoder: str = "nam"
    masks: bool = True
    gate: bool = True
    width: int = 32  # of an item's vector
    heads: int = 2
    towers: tuple[int, ...] = (64, 32)
    learning_rate: float = 0.005
    batch_size: int = 64  # searches
    epochs: int = 6  # at most
    seed: int = 0

    def __post_init__(self) -> None:
        if self.encoder not in ENCODERS:
            raise InputError(f"The encoder {self.encoder!r} is not one of {', '.join(ENCODERS)}.")
        for name in ("heads", "learning_rate", "batch_size", "epochs"):
            if not getattr(self, name) > 0:
                raise InputError(f"`{name}` must be more than 0.")
        if self.width < max(4, self.heads):
            raise InputError("`width` must be at least 4, and at least the number of heads.")
        if not self.towers or min(self.towers) < 1:
            raise InputError("`towers` must list the sizes of one or more layers, such as (64, 32).")
