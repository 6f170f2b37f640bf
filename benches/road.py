"""Made-up highway traffic on four noisy gauges, with the vehicles that are in it.

ch08 and ch09 lie along one wheel path, ch10 lies beside ch08 and reads downwards, and no vehicle
reaches ch11.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from archives import GAIN, SECOND, START, T7_STEP, WINDOW_SECS, Volts, write_windows

# The share of the traffic, the metres between axles, and each axle's height in converter steps.
KINDS = [
    (0.45, [2.7], [75, 65]),
    (0.15, [3.6], [105, 90]),
    (0.08, [5.5], [230, 380]),
    (0.05, [5.2, 1.35], [330, 470, 460]),
    (0.24, [5.2, 1.32, 10.0, 1.25], [300, 440, 430, 410, 420]),
    (0.03, [4.9, 1.37, 11.0, 1.4, 1.4], [320, 520, 510, 480, 500, 490]),
]
GAINS = {8: 1.0, 9: 0.85, 10: -0.7, 11: 0.0}
METRES_APART = 2.0
UNITS_PER_STEP = GAIN * float(T7_STEP)


@dataclass(frozen=True)
class Vehicle:
    speed: float
    spacings: Volts
    # At ch08, in seconds from the start and in converter steps.
    times: Volts
    heights: Volts


def vehicles(rng: np.random.Generator, seconds: float, usual_speed: float) -> list[Vehicle]:
    found, time = [], 35.0
    while time < seconds - 10:
        _, metres, steps = KINDS[rng.choice(len(KINDS), p=[kind[0] for kind in KINDS])]
        spacings = np.array(metres) * rng.uniform(0.95, 1.05, len(metres))
        heights = np.array(steps) * rng.uniform(0.8, 1.3) * rng.uniform(0.93, 1.07, len(steps))
        speed = usual_speed * rng.uniform(0.82, 1.18)
        times = time + np.concatenate([[0], np.cumsum(spacings)]) / speed
        found.append(Vehicle(speed, spacings, times, heights))
        time = times[-1] + 1.2 + rng.exponential(3.0)
    return found


def noise(rng: np.random.Generator, seconds: Volts) -> Volts:
    high = (seconds * 10 + rng.random()) % 1 < 0.5
    level: Volts = 60 * np.sin(seconds * 2 * np.pi / 7200) + np.where(high, 9, -9)
    level += np.where((seconds * 11.906 + rng.random()) % 1 < 0.5, 3, -3)
    level += rng.normal(0, 1, len(seconds)) * np.where(high, 8, 4)
    return level + (rng.random(len(seconds)) < 0.08) * rng.uniform(25, 50, len(seconds))


def axle(metres: Volts) -> Volts:
    """A peak with a shallow valley on each side."""
    peak: Volts = np.exp(-0.5 * (metres / 0.13) ** 2)
    valleys: Volts = np.exp(-0.5 * ((np.abs(metres) - 0.48) / 0.14) ** 2)
    return peak - 0.15 * valleys


def write_road(root: Path, seed: int, rate: int, speed: float, minutes: int) -> list[Vehicle]:
    rng, count = np.random.default_rng(seed), minutes * 60 * rate
    seconds, traffic = np.arange(count) / rate, vehicles(rng, minutes * 60, speed)
    times, skipped = START + np.arange(count) * SECOND // rate, rng.integers(0, count, minutes)
    for channel, gain in GAINS.items():
        level = 1500 + 400 * channel + noise(rng, seconds)
        for vehicle in traffic:
            delay = METRES_APART / vehicle.speed if channel == 9 else 0.0
            for time, height in zip(vehicle.times + delay, vehicle.heights, strict=True):
                near = slice(*np.searchsorted(seconds, time + np.array([-1, 1]) / vehicle.speed))
                level[near] += gain * height * axle((seconds[near] - time) * vehicle.speed)
        volts = (np.rint(level).astype(np.float32) * T7_STEP).astype(np.float64)
        volts[skipped] = np.nan
        folder = root / f"asset1001/2026-09-23/ch{channel:02}"
        write_windows(folder, iter([(times, volts)]), WINDOW_SECS, legacy=False)
    return traffic
