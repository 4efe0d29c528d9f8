"""What a part of the campaign is given, and how it fails. A part is a function from a `Plan` to its figures by name."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Plan:
    seed: int
    is_short: bool  # A few seconds, for `tools/test`.
    case: int | None  # The only one of the part's numbered cases to run.
    scale: float  # By which to multiply the length of the long campaign.
    folder: Path  # The part's own. It is kept only after a failure.


class Failure(Exception):
    """A broken guarantee. With `case`, the command that repeats it runs only that one."""

    def __init__(self, message, case=None):
        super().__init__(message, case)
        self.message, self.case = message, case
