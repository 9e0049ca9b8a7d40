"""Warnings, which point to the line of the user's program that led to them."""

import sys
import traceback
import warnings

from federation.text import printable


class DataWarning(UserWarning):
    """Some of the data was left out or looks misread. `Result.warnings` keeps the text."""


def warn(text: str, category: type[Warning] = DataWarning) -> None:
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    packages = [frame.f_globals.get("__name__", "").partition(".")[0] for frame in frames]
    level = next((level for level, name in enumerate(packages, 1) if name != "fedmine"), 1)
    warnings.warn(printable(text), category, level)
