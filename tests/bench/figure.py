"""One measured figure."""

import time
from dataclasses import dataclass


@dataclass
class Figure:
    name: str
    value: float
    unit: str
    baseline: float | None = None
    """In the same unit, from the same run. With one, the target is for the ratio to it."""
    at_most: float | None = None
    at_least: float | None = None

    @property
    def judged(self):
        return self.value / self.baseline if self.baseline else self.value

    @property
    def met(self):
        return (self.at_most is None or self.judged <= self.at_most) and self.judged >= (self.at_least or 0)

    def __str__(self):
        unit = "×" if self.baseline else f" {self.unit}"
        against = f"{self.judged:.2f}× of {self.baseline:.4g}" if self.baseline else ""
        bounds = [f"{sign} {bound:g}{unit}" for sign, bound in (("≤", self.at_most), ("≥", self.at_least)) if bound]
        verdict = "" if self.met else "MISSED"
        return f"  {self.name:<66}{f'{self.value:.4g} {self.unit}':>14}  {against:<18}{' '.join(bounds):<14}{verdict}"


def milliseconds(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return (time.perf_counter() - began) * 1000


def percentile(samples, share):
    return sorted(samples)[min(len(samples) - 1, int(len(samples) * share))]
