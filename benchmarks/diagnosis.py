"""Measure how well the trait check finds swapped rows, and how well an unseen class's rivals are guessed.

python -m benchmarks.diagnosis path/to/CUB2010
"""

import argparse
from dataclasses import replace

import numpy as np

import zsl_kit as zk
from zsl_kit.diagnosis import Predictions, check_traits, likely_rivals


def swapped_rows_found(data: zk.Dataset, pairs: int) -> float:
    """Return the percentage of swapped rows that are among the first five suspects."""
    rng, found = np.random.default_rng(1), []
    for _ in range(pairs):
        first, second = rng.choice(data.seen_classes, 2, replace=False)
        swapped = replace(data, attributes=data.attributes.rename({first: second, second: first}))
        found += np.isin([first, second], check_traits(swapped).suspects.index[:5]).tolist()
    return 100 * float(np.mean(found))


def mistakes_foreseen(data: zk.Dataset) -> tuple[float, float]:
    """Return the percentage of unseen samples' mistakes that go to the guessed rivals, and to the best three."""
    model = zk.fit_on(zk.Kriging(), data)
    guesses, mixups = likely_rivals(model, data), Predictions.of([(model, data)], data).mixups()
    mixups = mixups[mixups["class"].isin(data.unseen_classes)]
    guessed = (guesses.loc[mixups["class"]].to_numpy() == mixups[["predicted"]].to_numpy()).any(axis=1)
    shares = 100 * mixups.samples / mixups.samples.sum()
    return shares[guessed].sum(), shares.groupby(mixups["class"]).head(3).sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--pairs", type=int, default=50, help="how many pairs of rows to swap, one at a time")
    options = parser.parse_args()
    data = zk.load_dataset(options.dataset)
    print(
        "Mistakes that go to the three guessed rivals: {:.0f}% (at best {:.0f}%)".format(
            *mistakes_foreseen(data)
        )
    )
    print(f"Swapped rows among the first five suspects: {swapped_rows_found(data, options.pairs):.0f}%")


if __name__ == "__main__":
    main()
