"""A file's name and content stay text. Hue puts them into its pages' scripts, where they would run as the reader."""

from typing import Any

from desktop import views as desktop_views
from django.utils.html import escapejs
from filebrowser import views

_render = views.render


def install() -> None:
    views.render = _render_as_text
    desktop_views._ko = lambda text="": escapejs(text)  # Hue's own passes a backslash


def _render_as_text(template: str, request: Any, data: dict[str, Any], **options: Any) -> Any:
    if "options_json" in data:
        data = {**data, "options_json": data["options_json"].replace("<", r"\u003c")}
    return _render(template, request, data, **options)
