"""How the site reads the source's docstrings and annotations."""

import re
from typing import Any

import griffe


class Readable(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        """Griffe takes `>>>` lines for code only under the heading `Examples:`."""
        if obj.docstring:
            obj.docstring.value = re.sub("(?m)^Example:$", "Examples:", obj.docstring.value)

    def on_attribute_instance(self, *, attr: griffe.Attribute, **_: Any) -> None:
        """A setting's type is shown without its validators, and not at all if it is private."""
        if str(attr.annotation).startswith("Annotated["):
            attr.annotation = attr.annotation.slice.elements[0]
        if str(attr.annotation).startswith("_"):
            attr.annotation = None

    def on_class(self, *, cls: griffe.Class, **_: Any) -> None:
        """A member without a docstring has that of the one that it overrides."""
        for name, member in cls.members.items():
            overridden = (base.members[name] for base in cls.mro() if name in base.members)
            if not (member.is_alias or member.docstring or name == "__init__"):
                member.docstring = next((it.docstring for it in overridden if it.docstring), None)

    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        """Its stub has to assign this name, which Griffe then takes for a variable."""
        function = pkg["runtime.cluster.ray_running"]
        pkg["training"].set_member(function.name, griffe.Alias(function.name, function))
