"""The site that `make docs` builds."""

import functools
import re
import shutil
import subprocess
import sys
import threading
import tomllib
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from promised import public_names
from viewer.browsers import chromium

ROOT = Path(__file__).parents[1]


def pages_in(entry):
    if isinstance(entry, str):
        return [entry]
    return [
        page
        for it in (entry.values() if isinstance(entry, dict) else entry)
        for page in pages_in(it)
    ]


def test_the_navigation_lists_each_page_once():
    listed = pages_in(tomllib.loads((ROOT / "zensical.toml").read_text("utf-8"))["project"]["nav"])
    pages = [it.relative_to(ROOT / "docs").as_posix() for it in (ROOT / "docs").rglob("*.md")]
    assert sorted(listed) == sorted(pages)


def copy_sources(folder):
    if not shutil.which("make"):
        pytest.skip("needs make")
    for name in ("docs", "ecogym"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("Makefile", "zensical.toml"):
        shutil.copy(ROOT / name, folder)


def make_docs(folder):
    """With the tools of this environment, and so with nothing to install."""
    programs = Path(sys.executable).parent
    make = ["make", "docs", "--assume-old=.venv/docs-installed", f"BIN={programs}"]
    return subprocess.run(make, cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    copy_sources(folder := tmp_path_factory.mktemp("site"))
    done = make_docs(folder)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder / "site"


@pytest.mark.slow
def test_the_reference_has_each_public_name_and_option(site):
    pages = "".join(it.read_text("utf-8") for it in (site / "reference").glob("*.html"))
    headings = list(re.finditer(r'<h\d id="(ecogym[^"]*)"', pages))
    ends = [it.start() for it in headings[1:]] + [None]
    sections = {it[1]: pages[it.end() : end] for it, end in zip(headings, ends, strict=True)}
    sections["ecogym.sensors.Sensor"] = sections["ecogym.Sensor"]

    def is_shown(name):
        if name.startswith("ecogym "):
            command, _, option = name.partition(" -")
            return option in sections.get(command.replace(" ", "-"), [])
        name = name.replace(".sensors.Sensor", ".Sensor").replace(".__init__", "")
        # An argument or a field has no heading, but a line under its owner's.
        owner, part = re.fullmatch(r"(.*)[.(](\w+)\)?", name).groups()
        return name in sections or re.search(
            rf"<b><code>(<span.*?>)?{part}<", sections.get(owner, "")
        )

    names = [it for it in public_names() if re.match(r"ecogym[. ]", it) and it != "ecogym.sensors"]
    assert len(names) > 800
    assert not [it for it in names if not is_shown(it)]


@pytest.mark.slow
def test_a_broken_anchor_fails_the_build(tmp_path):
    copy_sources(tmp_path)
    for page in (tmp_path / "docs" / "reference").glob("*.md"):  # which take most of the time
        page.write_text(page.read_text("utf-8").partition(":::")[0], "utf-8")
    (tmp_path / "docs" / "index.md").write_text("# Start\n\n[Rewards](arenas.md#no-such-heading)\n")
    done = make_docs(tmp_path)
    assert done.returncode
    assert "anchor does not exist" in done.stdout + done.stderr


@pytest.mark.browser
def test_search_leads_to_the_reference_with_nothing_from_another_host(site):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, chromium() as browser:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            home, requested = f"http://127.0.0.1:{server.server_port}/", []
            page = browser.new_page()
            page.context.on("request", lambda request: requested.append(request.url))
            page.goto(home)
            page.locator(".md-search__button").click()
            page.get_by_placeholder("Search").fill("load_genome")
            page.locator('a[href*="#ecogym.creatures.load_genome"]').first.click()
            page.get_by_text("Open and check a creature's genome.").first.wait_for()
            page.wait_for_load_state()
        finally:
            server.shutdown()
    assert "reference/creatures.html" in page.url
    assert not [it for it in requested if not it.startswith((home, "data:", "blob:"))]
