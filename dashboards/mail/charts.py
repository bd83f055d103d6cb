"""Charts as PNG images, drawn by Matplotlib. Import it when one is needed, since that is slow."""

import io
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from dashboards.mail.formats import Column
from dashboards.mail.palette import COLORS, GRID, MUTED, TEXT
from dashboards.mail.series import Pivot, Series

# Sizes are in CSS pixels. An image has half as many again, so that it stays sharp on a phone.
WIDTH, SCALE = 480, 1.5
FONT, CHARACTER = 13, 7.8  # a font's size, and about the width of one of its characters
MAX_LABEL_CHARS = 20

_drawing = threading.Lock()  # Matplotlib is not thread-safe


class MissingGlyph(Exception):
    """A label has a character that the chart's font cannot draw."""


class Canvas:
    """One plot. Its ticks are plain texts and lines, since Matplotlib's own take far longer."""

    def __init__(self) -> None:
        self.figure = Figure(dpi=72 * SCALE)
        self.renderer = FigureCanvasAgg(self.figure)
        self.axes = self.figure.add_axes((0, 0, 1, 1))
        self.axes.set_axis_off()

    def frame(self, height: float, left: float, right: float, top: float, bottom: float) -> None:
        self.figure.set_size_inches(WIDTH / 72, height / 72)
        size = 1 - (left + right) / WIDTH, 1 - (top + bottom) / height
        self.axes.set_position((left / WIDTH, bottom / height, *size))

    def text(self, x: float, y: float, text: str, ha: str, va: str, color: str = MUTED) -> None:
        text = " ".join(text.split())
        if not _glyphs().issuperset(map(ord, text)):
            raise MissingGlyph
        text = {"right": f"{text} ", "left": f" {text}"}.get(ha, text)
        options: dict[str, Any] = {"ha": ha, "va": va, "size": FONT, "color": color}
        self.axes.text(x, y, text, parse_math=False, usetex=False, **options)

    def lines(self, segments: Sequence[Any], color: str = GRID) -> None:
        lines = LineCollection(segments, colors=color, linewidths=1, zorder=0, clip_on=False)
        self.axes.add_collection(lines, autolim=False)

    def png(self) -> bytes:
        self.renderer.draw()  # type: ignore[no-untyped-call]
        image = Image.fromarray(np.asarray(self.renderer.buffer_rgba())).convert("RGB")  # type: ignore[no-untyped-call]
        image.quantize(128, Image.Quantize.FASTOCTREE).save(file := io.BytesIO(), "PNG")
        return file.getvalue()


@contextmanager
def _canvas() -> Iterator[Canvas]:
    """The process's one canvas, since making its axes takes longer than drawing on them."""
    with _drawing:
        canvas = _shared_canvas()
        try:
            yield canvas
        finally:
            axes = canvas.axes
            for artist in [*axes.collections, *axes.lines, *axes.patches, *axes.texts]:
                artist.remove()
            axes.set_aspect("auto")


_shared_canvas = cache(Canvas)


@cache
def _glyphs() -> frozenset[int]:
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    return frozenset(font.get_charmap())


def sideways_bars(labels: list[str], series: list[Series], is_stacked: bool) -> bytes:
    names = [_shortened(label) for label in labels]
    spans = _spans(series, is_stacked)
    low, high = _extent(spans)
    # Each bar has its figure beside it. A stack has a scale instead, since its sum is no figure.
    figures = [] if is_stacked else [[_figure(each, row) for row in each.rows] for each in series]
    ticks = _ticks(low, high, series[0], 3) if is_stacked else {}
    low, high = min([low, *ticks]), max([high, *ticks])
    band = 28 if is_stacked else 8 + 18 * len(series)
    right = _room([text for texts in figures for text in texts]) if figures else 36
    with _canvas() as canvas:
        bottom = 22 if ticks else 2
        canvas.frame(len(labels) * band + bottom + 2, _room(names), right, 2, bottom)
        canvas.axes.set(xlim=(low, high), ylim=(len(labels) - 0.5, -0.5))
        canvas.lines([[(x, -0.5), (x, len(labels) - 0.5)] for x in [0, *ticks]])
        for at, name in enumerate(names):
            canvas.text(low, at, name, "right", "center", TEXT)
        for x, text in ticks.items():
            canvas.text(x, len(labels) - 0.35, text, "center", "top")
        middles = _bars(canvas, spans, is_stacked, lambda along, across: (across, along))
        for texts, span, places in zip(figures, spans, middles, strict=False):
            for text, (_start, end), place in zip(texts, span, places, strict=True):
                canvas.text(end if end > 0 else 0, place, text, "left", "center")
        return canvas.png()


def upright(type: str, table: Pivot, series: list[Series], is_stacked: bool) -> bytes:
    """Bars, lines or areas over an axis of categories or of time."""
    spans, places = _spans(series, is_stacked), [float(at) for at in range(len(table.labels))]
    if type != "bar" and len(set(table.moments)) > 1:
        # Time runs evenly, whichever periods have no row.
        first, length = table.moments[0], table.moments[-1] - table.moments[0]
        places = [(each - first) / length * (len(places) - 1) for each in table.moments]
    ticks = _ticks(*_extent(spans), series[0])
    with _canvas() as canvas:
        _scale(canvas, ticks, (-0.6, len(places) - 0.4))
        _categories(canvas, places, table.labels, min(ticks), max(ticks), _room(ticks.values()))
        if type == "bar":
            _bars(canvas, spans, is_stacked, lambda along, across: (along, across))
            return canvas.png()
        for span, color in zip(spans, COLORS, strict=False):
            if is_stacked:  # a missing figure adds nothing, and the next series lies on that
                span = [(start, start if math.isnan(end) else end) for start, end in span]
            points = [(x, *ends) for x, ends in zip(places, span, strict=True)]
            xs, starts, ends = zip(*(p for p in points if not math.isnan(p[2])), strict=True)
            marker = "o" if len(xs) <= 24 else ""
            canvas.axes.plot(xs, ends, color=color, linewidth=2, marker=marker, markersize=4)
            if type == "area":
                canvas.axes.fill_between(xs, starts, ends, color=color, alpha=0.2, linewidth=0)
        return canvas.png()


def donut(amounts: list[float]) -> bytes:
    ring = {"width": 0.36, "edgecolor": "white", "linewidth": 2}
    with _canvas() as canvas:
        canvas.frame(190, 4, 4, 4, 4)
        canvas.axes.pie(amounts, colors=COLORS, startangle=90, counterclock=False, wedgeprops=ring)
        for label in list(canvas.axes.texts):
            label.remove()
        canvas.axes.set(xlim=(-1.02, 1.02), ylim=(-1.02, 1.02))
        return canvas.png()


def scatter(x: Column, y: Column, groups: list[list[list[Any]]]) -> bytes:
    rows = [row for group in groups for row in group]
    across, up = (Series("", column, list(rows)) for column in (x, y))
    x_ticks, y_ticks = (_ticks(min(s.numbers), max(s.numbers), s, 4) for s in (across, up))
    with _canvas() as canvas:
        _scale(canvas, y_ticks, (min(x_ticks), max(x_ticks)))
        for place, text in x_ticks.items():
            canvas.text(place, _below(min(y_ticks), max(y_ticks)), text, "center", "top")
        for group, color in zip(groups, COLORS, strict=False):
            xs, ys = (Series("", column, list(group)).numbers for column in (x, y))
            canvas.axes.plot(xs, ys, "o", color=color, alpha=0.75, markersize=6, clip_on=False)
        return canvas.png()


def heatmap(table: Pivot) -> bytes:
    names = [_shortened(each.name) for each in table.series]
    cells = np.array([each.numbers for each in table.series])
    low, high = min(np.nanmin(cells), 0), max(np.nanmax(cells), 0)
    down, across = cells.shape
    left = _room(names)
    tints = LinearSegmentedColormap.from_list("", ["#f1f7fb", "#6db3dc"])
    with _canvas() as canvas:
        canvas.frame(down * 26 + 26, left, 24, 2, 24)
        edges = np.arange(across + 1) - 0.5, np.arange(down + 1) - 0.5
        look: dict[str, Any] = {"cmap": tints, "edgecolors": "white", "linewidth": 1}
        canvas.axes.pcolormesh(*edges, cells, vmin=low, vmax=high, **look)
        canvas.axes.set(xlim=(-0.5, across - 0.5), ylim=(down - 0.5, -0.5))
        _categories(canvas, list(range(across)), table.labels, down - 0.5, down - 6, left)
        texts = {
            (at, line): each.column.write(row[each.column.at], row, brief=True)
            for line, each in enumerate(table.series)
            for at, row in enumerate(each.rows)
            if row
        }
        if _room(texts.values()) * across <= WIDTH - left:
            for place, text in texts.items():
                canvas.text(*place, text, "center", "center", TEXT)
        for line, name in enumerate(names):
            canvas.text(-0.5, line, name, "right", "center", TEXT)
        return canvas.png()


def _spans(series: list[Series], is_stacked: bool) -> list[list[tuple[float, float]]]:
    """Where each figure starts and ends. Negative ones stack downwards."""
    reached: dict[tuple[int, bool], float] = {}

    def span(at: int, number: float) -> tuple[float, float]:
        start = reached.get((at, number < 0), 0.0)
        if is_stacked and not math.isnan(number):
            reached[at, number < 0] = start + number
        return start, start + number

    return [[span(*each) for each in enumerate(one.numbers)] for one in series]


def _extent(spans: list[list[tuple[float, float]]]) -> tuple[float, float]:
    ends = [0.0, *(end for span in spans for _start, end in span if not math.isnan(end))]
    return min(ends), max(ends) if any(ends) else 1


def _bars(
    canvas: Canvas,
    spans: list[list[tuple[float, float]]],
    is_stacked: bool,
    point: Callable[[float, float], tuple[float, float]],
) -> list[list[float]]:
    """Returns the middle of each bar."""
    thickness, middles = 0.72 / (1 if is_stacked else len(spans)), []
    for number, (span, color) in enumerate(zip(spans, COLORS, strict=False)):
        offset = -0.36 + (0 if is_stacked else number * thickness)
        middles.append([at + offset + thickness / 2 for at in range(len(span))])
        shapes = [
            [point(near, start), point(near, end), point(far, end), point(far, start)]
            for at, (start, end) in enumerate(span)
            for near, far in [(at + offset, at + offset + thickness)]
            if not math.isnan(end)
        ]
        bars = PolyCollection(shapes, facecolors=color, linewidths=0)
        canvas.axes.add_collection(bars, autolim=False)
    return middles


def _ticks(low: float, high: float, series: Series, most: int = 5) -> dict[float, str]:
    column, sample = series.column, next(iter(series.present), None)
    step = 1
    if column.type == "duration":  # round figures in the unit that they are written in
        step = next((size for size in (86_400, 3600, 60) if max(high, -low) >= 3 * size), 1)
    locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=column.type == "integer")
    found = locator.tick_values(low / step, (high if high > low else low + 1) / step)
    places = [float(f"{each * step:.12g}") for each in found]
    return {place: column.write(place, sample, brief=True) for place in places}


def _scale(canvas: Canvas, ticks: dict[float, str], across: tuple[float, float]) -> None:
    canvas.frame(230, _room(ticks.values()), 24, 10, 26)
    canvas.axes.set(xlim=across, ylim=(min(ticks), max(ticks)))
    canvas.lines([[(across[0], y), (across[1], y)] for y in ticks])
    for y, text in ticks.items():
        canvas.text(across[0], y, text, "right", "center")


def _categories(
    canvas: Canvas, places: Sequence[float], labels: list[str], low: float, high: float, left: float
) -> None:
    """As many of the labels as have room."""
    names = [_shortened(label) for label in labels]
    plot = WIDTH - left - 24
    apart, last = _room(names) / plot * len(places), -math.inf
    for place, name in zip(places, names, strict=True):
        to_edge = (len(places) - 0.5 - place) / len(places) * plot + 24
        if place - last >= apart and to_edge >= len(name) * CHARACTER / 2:
            canvas.text(last := place, _below(low, high), name, "center", "top")


def _below(low: float, high: float) -> float:
    return low - (high - low) * 0.04


def _figure(series: Series, row: list[Any] | None) -> str:
    return series.column.text(row) if row else ""


def _room(texts: Any) -> float:
    return float(min(max(map(len, texts), default=0) * CHARACTER + 10, WIDTH * 0.42))


def _shortened(label: str) -> str:
    return label if len(label) <= MAX_LABEL_CHARS else f"{label[: MAX_LABEL_CHARS - 1]}…"
