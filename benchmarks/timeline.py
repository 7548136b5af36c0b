"""A run as a picture: a lane of tasks for each host, and below them how busy the cores were."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

from dmsctl.playbook import Event

_MARGIN, _WIDTH, _LANE, _LETTER = 50, 1100, 30, 5.6
_COLOURS = ("#9ecae1", "#c6dbef")


@dataclass(frozen=True)
class Span:
    host: str
    task: str
    start: float
    end: float


def spans_of(events: Sequence[Event], origin: float) -> Iterator[Span]:
    started: dict[str, float] = {}
    for event in events:
        if event["event"] == "start":
            started[event["host"]] = event["time"]
        elif event["event"] != "progress" and event["host"] in started:
            yield Span(event["host"], event["task"], started.pop(event["host"]) - origin, event["time"] - origin)


def draw(spans: Sequence[Span], busy: Sequence[float], seconds: float) -> str:
    """`busy` has the share of the cores in use, at even steps."""
    lanes = [*sorted({span.host for span in spans}), "cores"]
    scale, bottom = _WIDTH / seconds, _LANE * len(lanes)
    size = {"width": str(_MARGIN + _WIDTH + 20), "height": str(bottom + 24)}
    picture = Element("svg", size, xmlns="http://www.w3.org/2000/svg", style="font: 11px sans-serif")

    def box(start: float, end: float, top: float, height: float, colour: str) -> Element:
        sizes = {"x": _MARGIN + start * scale, "y": top, "width": (end - start) * scale, "height": height}
        return SubElement(picture, "rect", {key: f"{value:.1f}" for key, value in sizes.items()}, fill=colour)

    def text(x: float, y: float, words: str) -> None:
        SubElement(picture, "text", x=f"{x:.0f}", y=f"{y:.0f}").text = words

    SubElement(picture, "rect", size, fill="white")
    for lane, name in enumerate(lanes):
        text(4, lane * _LANE + 20, name)
        for number, span in enumerate(span for span in spans if span.host == name and span.end - span.start > 0.3):
            bar = box(span.start, span.end, lane * _LANE + 4, _LANE - 6, _COLOURS[number % 2])
            SubElement(bar, "title").text = f"{span.task}: {span.end - span.start:.0f} s"
            if (letters := int((span.end - span.start) * scale / _LETTER) - 1) > 7:
                label = span.task if len(span.task) <= letters else f"{span.task[: letters - 1]}…"
                text(_MARGIN + span.start * scale + 2, lane * _LANE + 20, label)
    step = seconds / len(busy)
    for number, share in enumerate(busy):
        box(number * step, (number + 1) * step, bottom - share * (_LANE - 6), share * (_LANE - 6), "#fdae6b")
    for second in range(0, int(seconds) - 5, 30):
        text(_MARGIN + second * scale, bottom + 16, f"| {second} s")
    return tostring(picture, encoding="unicode") + "\n"
