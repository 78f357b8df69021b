"""The ``zsl-kit`` command. It imports nothing heavy until a command runs."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from zsl_kit.batch.notebook import NotebookFailed
from zsl_kit.errors import InputError, plain_warnings

DATA = "Reading the data"

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def main() -> None:
    """Learn, inspect and rerun zero-shot learning."""
    plain_warnings()
    sys.path.append(".")  # for module:Class, as in a notebook
    # jsonschema would spend over a second building this optional grammar, for formats that no notebook uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


@contextmanager
def plain_errors() -> Iterator[None]:
    """Report what the user can mend in one message, with no traceback."""
    try:
        yield
    except (InputError, NotebookFailed, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None


@contextmanager
def quick_imports() -> Iterator[None]:
    """Keep the garbage collector off the objects that imports make, now and when the command ends.

    torch and scikit-learn make millions that live for ever, and walking them takes a third of a short command.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@app.command()
def run(
    dataset: Annotated[
        str, Option(help="hangul, grocery, CUB, AWA1, AWA2, SUN, APY, or a folder.")
    ] = "hangul",
    method: Annotated[str, Option(help="kriging, dgdi, ibvae, eszsl, ..., or module:Class.")] = "kriging",
    seed: Annotated[int, Option(help="Drives every random choice.")] = 0,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A setting of the method. Repeatable.")
    ] = None,
    preset: Annotated[str | None, Option(help="Use the paper's settings for this benchmark.")] = None,
    names: Annotated[bool, Option(help="Let the classes' names count, if the backbone reads text.")] = True,
    transductive: Annotated[
        str | None,
        Option(
            help="self_training, self_learning or clustering. The pool is unlabeled/, or else the test set."
        ),
    ] = None,
    pool: Annotated[str, Option(help="mixed, or unseen if the pool holds unseen classes only.")] = "mixed",
    split: Annotated[
        int | None, Option(min=0, help="Use this fresh class split, not the data's own.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="A folder with no earlier run. Default: a new one in runs/.")
    ] = None,
    backbone: Annotated[
        str | None,
        Option(
            help="For photos: a hub name, a model's folder, or pixels. Default: SigLIP.", rich_help_panel=DATA
        ),
    ] = None,
    backbone_device: Annotated[
        str | None, Option(help="Where the backbone runs: auto, cpu or cuda.", rich_help_panel=DATA)
    ] = None,
    prompt: Annotated[
        str | None,
        Option(help="A sentence around each name, such as 'a photo of a {}.'", rich_help_panel=DATA),
    ] = None,
    columns: Annotated[
        str | None, Option(help="The only trait columns to use, with commas between.", rich_help_panel=DATA)
    ] = None,
    drop: Annotated[
        str | None, Option(help="Trait or feature columns to leave out, with commas.", rich_help_panel=DATA)
    ] = None,
    missing: Annotated[
        str | None,
        Option(help="Codes that stand for a blank, such as -999, with commas.", rich_help_panel=DATA),
    ] = None,
) -> None:
    """Train and score one model. Leaves a report, the model, result.json and the executed notebook."""
    from zsl_kit.batch.folder import REPORT
    from zsl_kit.batch.run import run
    from zsl_kit.batch.values import assignments
    from zsl_kit.batch.verdict import for_terminal

    out = out or Path("runs", datetime.now().strftime("%Y-%m-%d-%H%M%S"))
    with plain_errors():
        result = run(
            out,
            dataset=dataset,
            method=method,
            seed=seed,
            settings=assignments(settings or []),
            preset=preset,
            names=names,
            transductive=transductive,
            pool=pool,
            split=split,
            backbone=backbone,
            backbone_device=backbone_device,
            prompt=prompt,
            columns=columns,
            drop=drop,
            missing=missing,
        )
    typer.echo(f"{for_terminal(result)}\nOpen {out / REPORT}")


@app.command()
def lab(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where your copy of the lessons goes.")] = Path(
        "course"
    ),
    options: Annotated[
        list[str] | None, Argument(help="After --: options for JupyterLab, such as --port=9000.")
    ] = None,
    solutions: Annotated[bool, Option("--solutions", help="Keep the exercises' solutions.")] = False,
    launch: Annotated[bool, Option(help="Start JupyterLab on the first lesson.")] = True,
) -> None:
    """Write the lessons into a folder and open them. Lessons that are there already are never touched."""
    from zsl_kit.batch.lessons import lessons, open_lab, write_course

    with plain_errors():
        written = write_course(folder := folder.expanduser(), solutions)
    kept = len(lessons()) - len(written)
    typer.echo(f"Wrote {len(written)} lessons to {folder}." + f" Left {kept} as they were." * bool(kept))
    if kept and solutions:
        typer.echo("For the solutions to those, name another folder.")
    if launch:
        open_lab(folder, options or [])


@app.command()
def predict(
    model: Annotated[Path, Argument(help="A model.safetensors, or the folder of the run that left it.")],
    paths: Annotated[list[Path], Argument(help="Photos, folders of photos, or tables of features.")],
    out: Annotated[Path | None, Option(help="A CSV file to write. Default: print the table.")] = None,
    top: Annotated[int, Option(min=1, help="Classes to give for each sample.")] = 3,
    among: Annotated[
        list[str] | None,
        Option(
            help="Choose only among these: names with commas, seen, unseen, or a file of names. Repeatable."
        ),
    ] = None,
    add: Annotated[
        list[str] | None, Option(help="A new class's name, or a trait table with new classes. Repeatable.")
    ] = None,
    backbone: Annotated[
        str | None, Option(help="Where the model's backbone is now, if it has moved.")
    ] = None,
    backbone_device: Annotated[str, Option(help="Where the backbone runs: auto, cpu or cuda.")] = "auto",
    method: Annotated[str | None, Option(help="module:Class, if the model is a method of your own.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file named by --out.")] = False,
) -> None:
    """Name new photos or samples with a trained model."""
    with quick_imports():
        from zsl_kit.batch.folder import MODEL, check_free
        from zsl_kit.files import write_csv
        from zsl_kit.methods.build import method_class
        from zsl_kit.methods.loading import load_model
        from zsl_kit.prediction import predict, tally

    with plain_errors():
        if out is not None:
            out = out.expanduser()
            if out.is_dir() or out.suffix.lower() in (".xlsx", ".safetensors"):
                raise InputError(f"--out takes a CSV file, such as predictions.csv, not {out}.")
            if out.exists() and not overwrite:
                raise InputError(f"{out} exists. Choose another name, or add --overwrite.")
            check_free(out.parent, ())
        fitted = load_model(
            model / MODEL if model.is_dir() else model, method_class(method) if method else None
        )
        for rows in add or []:
            fitted.add_classes(rows, backbone=backbone, device=backbone_device)
        table = predict(fitted, paths, top=top, among=among, backbone=backbone, device=backbone_device)
        if out is None:
            typer.echo(table.to_string(index=False, na_rep="-", float_format="{:.2f}".format))
            typer.echo(tally(table), err=True)
        else:
            write_csv(out, table.round(4))
            typer.echo(f"{tally(table)} See {out}")


@app.command()
def sweep(
    file: Annotated[str, Argument(help="A YAML file with a grid, or ibvae-paper or dgdi-paper.")],
    out: Annotated[Path | None, Option(help="Use it again to resume. Default: runs/NAME.")] = None,
    jobs: Annotated[int, Option(min=1, help="Runs at a time on this machine.")] = 1,
    dataset: Annotated[list[str] | None, Option(help="Replaces the file's data sets. Repeatable.")] = None,
    preset: Annotated[str | None, Option(help="Use the paper's settings for this benchmark.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Replaces an entry of the grid.")
    ] = None,
    only: Annotated[list[str] | None, Option(help="Run just the part of this name. Repeatable.")] = None,
    published: Annotated[
        str | None, Option(help="Say that the folder given holds this benchmark's published features.")
    ] = None,
    scheduler: Annotated[str | None, Option(help="The address of a dask scheduler to run on.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Check the file and list the runs.")] = False,
) -> None:
    """Run a notebook over a grid. Leaves results.csv, summaries and a report, and resumes if stopped."""
    with quick_imports():
        from zsl_kit.batch.sweeps.run import sweep
        from zsl_kit.batch.values import assignments

    with plain_errors():
        given = {"dataset": dataset, "preset": preset}
        grid = assignments(settings or []) | {name: value for name, value in given.items() if value}
        options: dict[str, Any] = {"only": only or (), "published": published, "scheduler": scheduler}
        results = sweep(file, out, jobs=jobs, grid=grid, dry_run=dry_run, **options)
    if not dry_run and (results.status == "failed").any():
        raise typer.Exit(1)
