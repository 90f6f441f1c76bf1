"""A field for a number."""

import viser

from ecogym.errors import EcogymError


class NumberField:
    """A text field that is read as a number when it is used.

    viser's own number field sends nothing once it is emptied, and so keeps its last digit.
    """

    def __init__(
        self, gui: viser.GuiApi, label: str, value: float, hint: str | None = None
    ) -> None:
        self._label, self._field = label, gui.add_text(label, str(value), hint=hint)

    def number(self) -> int | float:
        """What the field holds, or an error that names the field."""
        text = self._field.value.strip()
        for kind in (int, float):
            try:
                return kind(text)
            except ValueError:
                continue
        found = f"holds {text!r}" if text else "is empty"
        raise EcogymError(f"The field {self._label!r} needs a number, and {found}.")
