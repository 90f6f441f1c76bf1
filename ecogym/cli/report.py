"""`ecogym report`"""

from pathlib import Path
from typing import Annotated

import typer


def report(
    runs: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Folders from `ecogym run --out`.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default report.html in the first DIR.")
    ] = None,
) -> None:
    """Write one self-contained HTML page on a recorded run, or compare several."""
    from ecogym.analysis.report import write_report

    print(write_report(*runs, out=out, progress=True))
