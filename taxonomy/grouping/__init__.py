"""Ways to suggest groups of notes. Each takes the notes' texts and returns `Group`s."""

from dataclasses import dataclass, field


@dataclass
class Group:
    name: str
    definition: str
    notes: list[int] = field(default_factory=list)  # positions in the list that was grouped
