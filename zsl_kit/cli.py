"""The ``zsl-kit`` command. It imports nothing heavy until a command runs."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from zsl_kit.batch.notebook import NotebookFailed
from zsl_kit.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def main() -> None:
    """Learn, inspect and rerun zero-shot learning."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """Report what the user can mend in one message, with no traceback."""
    try:
        yield
    except (InputError, NotebookFailed, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None


@app.command()
def run(
    dataset: Annotated[str, Option(help="hangul, CUB, AWA1, AWA2, SUN, APY, or a folder.")] = "hangul",
    method: Annotated[str, Option(help="dgdi, ibvae, gaussian, eszsl, ..., or module:Class.")] = "dgdi",
    seed: Annotated[int, Option(help="Drives every random choice.")] = 0,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A setting of the method. Repeatable.")
    ] = None,
    preset: Annotated[str | None, Option(help="Use the paper's settings for this benchmark.")] = None,
    transductive: Annotated[
        str | None, Option(help="self_training, self_learning or clustering, with the test features as pool.")
    ] = None,
    pool: Annotated[str, Option(help="mixed, or unseen for the unseen test samples only.")] = "mixed",
    out: Annotated[
        Path | None, Option(help="A folder with no earlier run. Default: a new one in runs/.")
    ] = None,
) -> None:
    """Train and score one model. Leaves a report, the model, result.json and the executed notebook."""
    from zsl_kit.batch.run import REPORT, run
    from zsl_kit.batch.values import assignments

    out = out or Path("runs", datetime.now().strftime("%Y-%m-%d-%H%M%S"))
    with plain_errors():
        result = run(
            out,
            dataset=dataset,
            method=method,
            seed=seed,
            settings=assignments(settings or []),
            preset=preset,
            transductive=transductive,
            pool=pool,
        )
    typer.echo(f"{method} on {dataset}, mean per-class accuracy in percent ({result['protocol']})")
    rows = {"before": result["inductive_scores"], "score": result["scores"], "chance": result["chance"]}
    typer.echo(_table(rows))
    typer.echo(f"Open {out / REPORT}")


def _table(rows: dict[str, Any]) -> str:
    keys = ("t1", "u", "s", "h")
    lines = [" " * 8 + "".join(f"{key.upper():>7}" for key in keys)]
    for name, scores in rows.items():
        if scores:
            lines.append(
                f"{name:8}" + "".join(f"{math.nan if scores[k] is None else scores[k]:7.1f}" for k in keys)
            )
    return "\n".join(lines)
