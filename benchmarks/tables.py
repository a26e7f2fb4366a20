"""Markdown tables, printed a row at a time so that a long study shows its results as it goes."""

import numpy as np


def start_table(title: str, *header: str) -> None:
    """Print a heading and a table's header."""
    print(f"\n### {title}\n")
    print_row(*header)
    print("|---|" + "--:|" * (len(header) - 1), flush=True)


def print_row(*cells: object) -> None:
    """Print one row of the current table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def percent(share: float, decimals: int = 1) -> str:
    """Format a share as a percentage, or as a dash if there is none."""
    return "-" if np.isnan(share) else f"{100 * share:.{decimals}f}"


def figure(value: float) -> str:
    """Format a measurement to three significant digits, or as a dash if there is none."""
    if np.isnan(value):
        return "-"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
