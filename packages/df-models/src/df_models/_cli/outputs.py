"""Check an output's path before the work that fills it."""

from pathlib import Path

from df_models._support.atomic import check_replaceable


def check_output(output: Path | None, *inputs: Path | None) -> None:
    """Refuse an output that cannot be written, or that would overwrite an input."""
    if output is None:
        return
    check_replaceable(output)
    if output.exists() and any(output.samefile(path) for path in inputs if path):
        raise ValueError(f"{output} is also an input. Name another file to write.")
