"""Names of the benchmarks that a paper gives settings for."""

from collections.abc import Collection

from zsl_kit.errors import unknown


def preset_name(dataset: str, known: Collection[str]) -> str:
    """Return the benchmark's name in capitals, or raise InputError if the paper does not use it."""
    if str(dataset).upper() not in known:
        raise unknown("preset", dataset, known)
    return dataset.upper()
