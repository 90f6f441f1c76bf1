"""One HTML page on one or more runs. It holds all that it shows, and no script."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import resources
from pathlib import Path

from ecogym.analysis import overview
from ecogym.analysis.folders import open_run
from ecogym.analysis.kinds import kind_section
from ecogym.analysis.markup import Markup, note, tag
from ecogym.analysis.runs import Comparison
from ecogym.errors import EcogymError
from ecogym.recording.reader import Recording
from ecogym.runtime.files import PathLike, write_text

_TITLE_END = " · ecogym report"
_NO_REQUESTS = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write_report(
    *runs: Recording | PathLike, out: PathLike | None = None, progress: bool = False
) -> Path:
    """Write one HTML page on some recorded runs. It needs the `analysis` extra.

    Args:
        *runs: Each a `Recording` or its folder. Several are compared.
        out: The file. By default `report.html` in the first run's folder. Only an earlier report
            is ever replaced.
        progress: Whether to show progress on stderr.

    Returns:
        The page's path.

    Example:
        >>> from ecogym.analysis import write_report
        >>> from ecogym.recording import Recorder
        >>> with Recorder(ecogym.Simulation("glade"), "run", every=10) as sim:
        ...     sim.run(10)
        >>> write_report("run").name
        'report.html'
    """
    recordings = [open_run(run) for run in runs]
    if not recordings:
        raise EcogymError("A report needs at least one recorded run.")
    if len({it.path.resolve() for it in recordings}) < len(recordings):
        raise EcogymError("The same run is given twice.")
    path = recordings[0].path / "report.html" if out is None else Path(out)
    if path.suffix.lower() not in (".html", ".htm"):
        raise EcogymError(f"The name of a report ends in .html, and {path} does not.")
    if path.exists() and not (path.is_file() and _TITLE_END.encode() in path.read_bytes()):
        raise EcogymError(f"{path} is not an ecogym report, and so is not replaced.")
    for recording in recordings:
        recording.verify()
    write_text(path, f"<!doctype html>\n{_page(Comparison(recordings, progress))}\n")
    return path


def _page(comparison: Comparison) -> Markup:
    title = " and ".join(run.name for run in comparison.runs)
    if len(comparison.runs) > 2:
        title = f"{len(comparison.runs)} runs compared"
    planned = [
        ("Populations", overview.populations(comparison)),
        ("Predators and prey", overview.phase_plots(comparison)),
        ("Births and deaths", overview.births_and_deaths(comparison)),
        ("Weather", overview.weather(comparison)),
        ("Mechanisms", overview.mechanisms_columns(comparison)),
        ("Soil and light", overview.soil_and_light(comparison)),
        *((kind, kind_section(comparison, kind)) for kind in comparison.kinds),
    ]
    sections = [(heading, content) for heading, parts in planned if (content := list(parts))]
    numbered = [(f"section-{number}", *section) for number, section in enumerate(sections, 1)]
    body = tag(
        "body",
        tag("header", note("ecogym report"), tag("h1", title), overview.run_cards(comparison)),
        tag("nav", (tag("a", heading, href=f"#{key}") for key, heading, _ in numbered)),
        tag("main", (tag("section", tag("h2", it), own, id=key) for key, it, own in numbered)),
        tag("footer", _versions(comparison)),
    )
    return tag("html", _head(title), body, lang="en")


def _head(title: str) -> Markup:
    style = resources.files("ecogym.analysis").joinpath("report.css").read_text("utf-8")
    return tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_NO_REQUESTS),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title + _TITLE_END),
        tag("link", rel="icon", href="data:,"),
        tag("style", Markup(style)),
    )


def _versions(comparison: Comparison) -> Sequence[Markup]:
    lists = (", ".join(map(" ".join, run.recording.versions.items())) for run in comparison.runs)
    return [note(f"Recorded with {versions}.") for versions in dict.fromkeys(lists)]
