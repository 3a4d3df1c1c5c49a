"""The rule report."""

from pathlib import Path

from jostle.report.page import write_report


def main(run: Path) -> None:
    write_report(run)
