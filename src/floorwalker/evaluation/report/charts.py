"""The report's plots, as inline SVG."""

from collections.abc import Mapping, Sequence
from math import sqrt
from xml.etree.ElementTree import Element

from floorwalker.evaluation.metrics import CalibrationBin
from floorwalker.evaluation.report.markup import make_tag

_WIDTH, _HEIGHT = 480, 320
_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 460, 14, 272
_PERCENT_TICKS = {quarter / 4: f"{quarter / 4:.0%}" for quarter in range(5)}
_COLOR_COUNT = 6  # of the series classes in report.css


def plot_found_by_turn(curves: Mapping[str, Sequence[float]]) -> Element:
    """Return a line chart with a legend. `curves` maps a name to the fraction of targets found by each turn."""
    series, legend, turn_count = [], [], len(next(iter(curves.values())))
    ticks = {index / (turn_count - 1): str(index + 1) for index in range(turn_count)}
    for index, (name, fractions) in enumerate(curves.items()):
        color_class = f"series{index % _COLOR_COUNT}"
        points = [(_scale_x(tick), _scale_y(fraction)) for tick, fraction in zip(ticks, fractions, strict=True)]
        dots = [
            make_tag("circle", make_tag("title", f"{name}: {fraction:.1%} by turn {turn}"), cx=x, cy=y, r=3)
            for turn, (fraction, (x, y)) in enumerate(zip(fractions, points, strict=True), 1)
        ]
        line = make_tag("polyline", points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points))
        series.append(make_tag("g", line, *dots, class_=color_class))
        legend.append(make_tag("span", make_tag("i", class_=color_class), name))
    plot = _build_plot("Share found by each turn", "Turn", ticks, series)
    return make_tag("div", plot, make_tag("p", *legend, class_="legend"))


def plot_calibration(bins: Sequence[CalibrationBin]) -> Element:
    """Return a reliability diagram of `bins`, in which a dot grows with its number of turns."""
    max_turn_count = max(bin_.turn_count for bin_ in bins)
    shapes = [make_tag("line", x1=_scale_x(0), y1=_scale_y(0), x2=_scale_x(1), y2=_scale_y(1), class_="ideal")]
    for bin_ in bins:
        x, observed, radius = _scale_x(bin_.predicted), bin_.observed, 3 + 7 * sqrt(bin_.turn_count / max_turn_count)
        tooltip = f"Predicted {bin_.predicted:.0%}, correct on {observed.value:.0%} of {bin_.turn_count:,} turns"
        dot = make_tag("circle", make_tag("title", tooltip), cx=x, cy=_scale_y(observed.value), r=radius)
        error_bar = make_tag("line", x1=x, x2=x, y1=_scale_y(observed.low), y2=_scale_y(observed.high))
        shapes.append(make_tag("g", error_bar, dot, class_="series0"))
    title = "How often the top product was the target"
    return _build_plot(title, "Probability given to the top product", _PERCENT_TICKS, shapes)


def _build_plot(title: str, x_title: str, x_ticks: Mapping[float, str], shapes: Sequence[Element]) -> Element:
    axes = [make_tag("text", x_title, x=_scale_x(0.5), y=_HEIGHT - 6, text_anchor="middle")]
    for tick, label in x_ticks.items():
        axes.append(make_tag("text", label, x=_scale_x(tick), y=_BOTTOM + 20, text_anchor="middle"))
    for tick, label in _PERCENT_TICKS.items():
        axes.append(make_tag("line", x1=_LEFT, x2=_RIGHT, y1=_scale_y(tick), y2=_scale_y(tick), class_="grid"))
        axes.append(make_tag("text", label, x=_LEFT - 10, y=_scale_y(tick) + 4, text_anchor="end"))
    return make_tag("svg", *axes, *shapes, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=title)


def _scale_x(fraction: float) -> float:
    return _LEFT + fraction * (_RIGHT - _LEFT)


def _scale_y(fraction: float) -> float:
    return _BOTTOM - fraction * (_BOTTOM - _TOP)
