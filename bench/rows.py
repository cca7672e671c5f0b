"""What a benchmark measured, and whether that meets its target."""

from dataclasses import dataclass, replace

# Nothing can beat reading the input, so a time this close to it meets any target.
NEAR_READ_ONLY = 1.15


@dataclass(frozen=True)
class Timing:
    seconds: float
    scaled_up: bool


@dataclass(frozen=True)
class Race:
    """hitmiss's time beside its peers'. It should be ``target`` times as fast as ``rival``."""

    workload: str
    seconds: float
    peers: dict[str, Timing]
    rival: str
    target: float | None
    read_only: float | None

    @property
    def ratio(self) -> float:
        return self.peers[self.rival].seconds / self.seconds

    def against_fastest(self) -> "Race":
        return replace(self, rival=min(self.peers, key=lambda name: self.peers[name].seconds))

    @property
    def lost(self) -> bool:
        return self.against_fastest().ratio < 1

    @property
    def verdict(self) -> str:
        if self.target is None:
            return ""
        if self.ratio >= self.target:
            return "yes"
        if self.read_only and self.seconds <= NEAR_READ_ONLY * self.read_only:
            return f"yes, within {NEAR_READ_ONLY}× of read only"
        return "no"


@dataclass(frozen=True)
class Figure:
    """A measurement that is not a time, and the bounds that it should keep."""

    workload: str
    value: float
    unit: str
    under: float | None
    at_least: float | None
    peers: dict[str, float]

    @property
    def verdict(self) -> str:
        if self.under is None and self.at_least is None:
            return ""
        too_high = self.under is not None and not self.value < self.under
        too_low = self.at_least is not None and not self.value >= self.at_least
        return "no" if too_high or too_low else "yes"
