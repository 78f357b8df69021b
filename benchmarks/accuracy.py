"""Score methods at their defaults, and print one JSON line for each fit.

python -m benchmarks.accuracy hangul path/to/FLO --methods dgdi gaussian --seeds 0 1 2
"""

import argparse
import json
import time

import zsl_kit as zk
from zsl_kit.methods import WRAPPERS
from zsl_kit.methods.build import build_model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--methods", nargs="+", default=list(zk.METHODS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--transductive", choices=WRAPPERS)
    parser.add_argument("--preset")
    parser.add_argument("--pool", default="mixed")
    options = parser.parse_args()
    for data in map(zk.load_dataset, options.datasets):
        for method in options.methods:
            for seed in options.seeds:
                choices = {
                    "seed": seed,
                    "transductive": options.transductive,
                    "pool": options.pool,
                    "preset": options.preset,
                }
                model, start = build_model(method, **choices), time.perf_counter()
                zk.fit_on(model, data)
                row = {"data": data.name, "method": method, **choices, "seconds": time.perf_counter() - start}
                if options.transductive:
                    row["before"] = zk.evaluate(model.inductive_, data).to_dict()
                print(json.dumps(row | zk.evaluate(model, data).to_dict()), flush=True)


if __name__ == "__main__":
    main()
