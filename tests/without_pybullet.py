"""A pytest plugin, loaded by `make test`, for a Python on which PyBullet could not be installed.

Tests that ecogym refuses for the lack of it are skipped, and the summary says so.
"""

import importlib.util

import pytest

IS_MISSING = importlib.util.find_spec("pybullet") is None
REFUSAL = "This needs pybullet"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    # A command's refusal is seen only in the text of the assertion that it fails.
    if IS_MISSING and report.failed and REFUSAL in report.longreprtext:
        report.outcome = "skipped"
        report.longrepr = (str(item.path), item.location[1] or 0, "needs PyBullet")
    return report


def pytest_terminal_summary(terminalreporter):
    if IS_MISSING:
        terminalreporter.write_line(
            "PyBullet is not installed, so the creatures' tests that need it "
            "were skipped. To run them, install a C++ compiler and Python's headers, or use "
            "Python 3.11, and run `make test` again.",
            yellow=True,
        )
