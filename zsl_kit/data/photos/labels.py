"""The class of each photo: from the folder that it is in, or from a table of labels."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from zsl_kit.data.photos.files import files_under
from zsl_kit.data.tables.columns import CLASS_COLUMNS
from zsl_kit.data.tables.rows import require_header
from zsl_kit.data.tables.sheet import key
from zsl_kit.data.tables.table import Table
from zsl_kit.errors import InputError, listed


def by_folder(folder: Path) -> dict[Path, str]:
    """Return the class of each file that is in a folder of this one."""
    return {path: path.relative_to(folder).parts[0] for path in files_under(folder) if path.parent != folder}


def by_table(path: Path, folder: Path, classes: Iterable[str]) -> dict[Path, str]:
    """Return the class of each photo that a table lists, by any end of its path, with or without the suffix."""
    files = defaultdict(list)
    for file in files_under(folder):
        parts = (folder.name, *file.relative_to(folder).parts)
        for start in range(len(parts)):
            end = "/".join(parts[start:]).casefold()
            for name in {end, end.removesuffix(file.suffix.casefold())}:
                files[name].append(file)

    def matches(cell: str) -> list[Path]:
        name = cell.replace("\\", "/").removeprefix("./").casefold()
        return files.get(f"{folder.name.casefold()}/{name}") or files.get(name, [])

    table = Table(path, classes)
    require_header(table)
    found = [len({row[i] for row in table.head if matches(row[i])}) for i in range(len(table.header))]
    column = found.index(max(found))
    if not found[column] or len(found) < 2:
        raise InputError(
            f"{path} needs a column that names photos in {folder}, and a column with their classes."
        )

    def merit(i: int) -> tuple[int, bool]:
        return sum(key(row[i]) in table.classes for row in table.head), key(table.header[i]) in CLASS_COLUMNS

    label = max((i for i in range(len(found)) if i != column), key=merit)
    labels: dict[Path, str] = {}
    for number, row in table.rows():
        where, photos = f"Row {number} of {path} names '{row[column]}'", matches(row[column])
        if not photos:
            raise InputError(f"{where}, which is not in {folder}. Correct the row, or delete it.")
        if len(photos) > 1:
            raise InputError(f"{where}, which may be {listed(map(str, photos), 2)}. Give its whole path.")
        if not row[label]:
            raise InputError(f"{where}, but no class. Name it, or delete the row.")
        if key(labels.setdefault(photos[0], row[label])) != key(row[label]):
            raise InputError(f"{where} a second time, with another class. A photo has one class.")
    return dict(sorted(labels.items()))
