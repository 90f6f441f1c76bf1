"""The viewer's controls, read and used without a browser."""

import asyncio
import html
import re
from types import SimpleNamespace

import viser


def _controls(viewer):
    gui = viewer.server.gui
    for container in list(gui._container_handle_from_uuid.values()):
        yield from container._children.values()


def text_of(viewer):
    """All the text of the panels, without markup."""
    parts = (it.content for it in _controls(viewer) if isinstance(it, viser.GuiHtmlHandle))
    text = re.sub(r"<style>.*?</style>|<[^>]*>", " ", " ".join(parts), flags=re.DOTALL)
    return " ".join(html.unescape(text).split())


def html_of(viewer, role):
    contents = (it.content for it in _controls(viewer) if isinstance(it, viser.GuiHtmlHandle))
    return next(it for it in contents if it.startswith(f'<div class="eco eco-{role}">'))


def plots_of(viewer):
    return [it for it in _controls(viewer) if isinstance(it, viser.GuiUplotHandle)]


def control(viewer, label):
    (found,) = (it for it in _controls(viewer) if getattr(it, "label", None) == label)
    return found


def use(viewer, label, value=None):
    """Press a button or enter a value as a page would, and let the viewer take one turn."""
    handle = control(viewer, label)
    if value is not None:
        handle._impl.value = value
    for callback in handle._impl.update_cb:
        asyncio.run(callback(SimpleNamespace(client=object(), target=handle)))
    viewer.actions.work(0)
    viewer.screen.transport.catch_up()
    viewer.screen.stage.draw()
    viewer.screen.refresh()
