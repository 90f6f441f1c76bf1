"""Runs that are kept in a folder."""

from ecogym.recording.reader import Recording
from ecogym.recording.recorder import Recorder

__all__ = ["Recorder", "Recording"]
