"""A first look at some samples."""

from IPython.display import HTML

from zsl_kit.data import Split
from zsl_kit.explore import markup
from zsl_kit.inspection.sampling import within_classes


def samples(split: Split, n: int = 14) -> HTML:
    """Show up to ``n`` samples (20 at most), of as many classes as can be: as pictures, or else by name."""
    return HTML(markup.page(markup.gallery(split, within_classes(split.y, n), listed=n)))
