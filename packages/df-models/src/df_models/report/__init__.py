"""One self-contained HTML page about a fitted model."""

from df_models.report.page import write_report

__all__ = ["write_report"]
