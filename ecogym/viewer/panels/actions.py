"""Where the user's actions wait their turn.

viser calls back on threads of its own. A callback only leaves a job here, and the viewer's one
loop does it between two steps, so nothing else needs a lock.
"""

import queue
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

import viser

from ecogym.errors import EcogymError

Job: TypeAlias = Callable[[], object]


class ActionQueue:
    def __init__(self, server: viser.ViserServer) -> None:
        self.server, self.gui = server, server.gui
        self._jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
        self.era = 0
        """Jobs from the controls of an earlier era are dropped."""

    def put(self, job: Job) -> None:
        self._jobs.put(job)

    def work(self, patience: float) -> bool:
        """Do all that waits, or that comes within `patience` seconds. Says if there was any."""
        try:
            job = self._jobs.get(timeout=max(patience, 0))
        except queue.Empty:
            return False
        self.attempt(job)
        while not self._jobs.empty():
            self.attempt(self._jobs.get())
        return True

    def attempt(self, job: Job) -> None:
        try:
            job()
        except EcogymError as error:
            for client in self.server.get_clients().values():
                client.add_notification(
                    "That did not work", str(error), color="red", auto_close_seconds=15
                )

    @contextmanager
    def busy(self, title: str, text: str) -> Iterator[None]:
        """Tell the pages why nothing answers meanwhile."""
        clients = self.server.get_clients().values()
        notifications = [it.add_notification(title, text, loading=True) for it in clients]
        try:
            yield
        finally:
            for notification in notifications:
                notification.remove()

    def callback(self, action: Callable[[Any], object]) -> Callable[[Any], Any]:
        """A callback for viser, after which `action` is given the event."""
        era = self.era

        # A coroutine, since viser keeps the order of those.
        async def put(event: Any) -> None:
            if event.client is not None:  # else the viewer has set the value itself
                self.put(lambda: era == self.era and action(event))

        return put

    def bind(self, control: Any, action: Callable[[Any], object]) -> Any:
        """Give `action` each value that the user enters in `control`."""
        era = self.era

        async def put(event: Any) -> None:
            if event.client is not None:
                value = control.value  # a refresh may overwrite it before the job's turn
                self.put(lambda: era == self.era and action(value))

        getattr(control, "on_click" if hasattr(control, "on_click") else "on_update")(put)
        return control

    def button(self, label: str, action: Job, **options: Any) -> viser.GuiButtonHandle:
        button = self.gui.add_button(label, **options)
        button.on_click(self.callback(lambda _: action()))
        return button

    def buttons(self, label: str, actions: Mapping[str, Job], hint: str | None = None) -> Any:
        group = self.gui.add_button_group(label, list(actions), hint=hint)
        return self.bind(group, lambda name: actions[name]())

    def hotkey(self, label: str, key: Any, action: Job) -> viser.CommandHandle:
        command = self.gui.add_command(label, hotkey=key)
        command.on_trigger(self.callback(lambda _: action()))
        return command
