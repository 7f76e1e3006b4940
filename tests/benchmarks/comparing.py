"""How often `compare` calls noise a change, and how often it finds a real one.

Run it with `python -m tests.benchmarks.comparing`. Each cell is the share of 20,000 seeded values,
four to a comparison, that are called changed. The noise is generated, and is not a board's.
"""

import random

from sweeper.analysis.comparison.changes import (
    Significance,
    allow_for_jumps,
    compare_metric,
    usual_spreads,
)
from sweeper.analysis.comparison.samples import Mean, Sample

REPEATS = (2, 3, 5, 10)
VALUES = 4


def poisson(rng, expected):
    count, waited = 0, rng.expovariate(expected)
    while waited < 1:
        count, waited = count + 1, waited + rng.expovariate(expected)
    return count


NOISES = {
    "normal, 2%": lambda rng: rng.gauss(100, 2),
    "uniform": lambda rng: rng.uniform(95, 105),
    "log-normal, sigma 1": lambda rng: rng.lognormvariate(0, 1),
    "exponential tail": lambda rng: 100 + rng.expovariate(0.2),
    "a tenth of runs 50% slower": lambda rng: rng.gauss(150 if rng.random() < 0.1 else 100, 1),
    "counts, Poisson 0.5": lambda rng: poisson(rng, 0.5),
    "counts, Poisson 20": lambda rng: poisson(rng, 20),
    "counts, 3 or 4": lambda rng: rng.choice((3, 4)),
    "rounded to two digits": lambda rng: round(rng.gauss(1.505, 0.004), 2),
    "two speeds, 10% apart": lambda rng: rng.gauss(rng.choice((100, 110)), 1),
    "counts, 32 or 64": lambda rng: rng.choice((32, 64)),
}


def share_changed(noise, repeats, trials, factor=1, new_repeats=None, values=VALUES):
    """Each comparison has so many `values` of one metric, as its kernels and settings give."""

    def change():
        old = Sample("", {at: [Mean(noise(rng), 1)] for at in range(repeats)})
        new = Sample(
            "", {at: [Mean(noise(rng) * factor, 1)] for at in range(new_repeats or repeats)}
        )
        return compare_metric("m", old, new, ("perf", "perf"))

    rng, changed = random.Random(repeats), 0
    for _ in range(trials // values):
        changes = [change() for _ in range(values)]
        usual = usual_spreads(changes)["m"]
        changed += sum(
            allow_for_jumps(each, usual).finding is Significance.CHANGED for each in changes
        )
    return changed / trials


def main(trials=20_000):
    def row(name, noise, factor=1, values=VALUES):
        shares = (
            share_changed(noise, repeats, trials, factor, None, values) for repeats in REPEATS
        )
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |")

    print(f"| Repeats a side | {' | '.join(map(str, REPEATS))} |")
    for name, noise in NOISES.items():
        row(f"No change; {name}", noise)
    for values in (2, 1):
        row(f"No change; {values} of two speeds", NOISES["two speeds, 10% apart"], values=values)
    for percent in (2, 5, 10, 20):
        row(f"+{percent}%; normal, 2%", NOISES["normal, 2%"], 1 + percent / 100)
    row("+20%; a tenth of runs 50% slower", NOISES["a tenth of runs 50% slower"], 1.2)


if __name__ == "__main__":
    main()
