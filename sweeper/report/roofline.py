"""A roofline laid out for drawing: one plot for each level of memory, all on the same axes."""

from __future__ import annotations

from typing import NamedTuple, Sequence

from sweeper.analysis.bottlenecks.roofline import SECTOR_BYTES, Ceiling, Point, Roofline, WorkUnit
from sweeper.report.log_plot import Axis, Place, Plane, degrees, label_places, under_text
from sweeper.report.ranks import Ranked

_GIGA = 1e9


class Roof(NamedTuple):
    label: str
    start: Place
    end: Place

    @property
    def degrees(self) -> float:
        return degrees(self.start, self.end)


class Mark(NamedTuple):
    kernel: Ranked
    point: Place
    label: Place
    is_estimated: bool
    intensity: str
    rate: str
    reach: str  # "12% of the DRAM ceiling". Empty where none is known.


class Plot(NamedTuple):
    level: str
    slope: Roof | None
    peaks: list[Roof]
    marks: list[Mark]


class Chart(NamedTuple):
    roofline: Roofline
    plane: Plane | None
    plots: list[Plot]  # The first is shown first.
    rate_unit: str
    sources: list[str]  # Each ceiling, and where its value is from.

    @property
    def drawn(self) -> int:
        return len({mark.kernel.rank for plot in self.plots for mark in plot.marks})

    @property
    def has_leaders(self) -> bool:
        return any(mark.label != mark.point for plot in self.plots for mark in plot.marks)

    @property
    def has_estimates(self) -> bool:
        return any(mark.is_estimated for plot in self.plots for mark in plot.marks)


def chart(roofline: Roofline, kernels: Sequence[Ranked]) -> Chart:
    ranks = {each.bottleneck.kernel: each for each in kernels}
    # nvprof's metrics name no shape, where its trace may have given the kernel one.
    ranks.update({kernel._replace(grid="", block=""): each for kernel, each in ranks.items()})
    points = [point for point in roofline.points if point.kernel in ranks]
    rate_unit = "GFLOP/s" if roofline.work is WorkUnit.FLOP else "G warp instructions/s"
    if not points:
        return Chart(roofline, None, [], rate_unit, [])
    layout = _Layout(roofline, points)
    plots = [
        layout.plot(level, [(ranks[each.kernel], each) for each in points if each.level == level])
        for level in layout.levels
    ]
    sources = [f"{layout.label(each)}: {each.source}." for each in layout.ceilings]
    return Chart(roofline, layout.plane, plots, rate_unit, sources)


class _Layout:
    """Places ceilings and points on one plane, whose rates are in units of 10^9."""

    def __init__(self, roofline: Roofline, points: Sequence[Point]) -> None:
        used = {name for point in points for name in (point.peak, point.level)}
        self._work = roofline.work
        self._peaks = {each.name: each for each in roofline.peaks if each.name in used}
        self._slopes = {each.name: each for each in roofline.bandwidths if each.name in used}
        self.ceilings = [*self._peaks.values(), *self._slopes.values()]
        self.levels = list(dict.fromkeys([*self._slopes, *(point.level for point in points)]))
        self.plane = self._plane_for(points)

    def _plane_for(self, points: Sequence[Point]) -> Plane:
        """Choose axes that hold every point, and a decade of each slope below its lowest ridge."""
        peaks = [each.value for each in self._peaks.values()]
        ridges = [peak / slope.value for peak in peaks for slope in self._slopes.values()]
        intensities = [point.intensity for point in points]
        x = Axis.around([*intensities, *(ridge * side for ridge in ridges for side in (0.1, 3))])
        rates = [point.rate for point in points]
        rates += [peak * side for peak in peaks for side in (0.1, 1)]
        if not peaks:
            rates += [each * slope.value for each in intensities for slope in self._slopes.values()]
        return Plane(x, Axis.around(rate / _GIGA for rate in rates))

    def plot(self, level: str, points: Sequence[tuple[Ranked, Point]]) -> Plot:
        bandwidth = self._slopes.get(level)
        slope = self._slope(bandwidth) if bandwidth else None
        peaks = [self._peak(each, bandwidth) for each in self._peaks.values()]
        taken = [spot for roof in peaks for spot in under_text(roof.label, roof.end, roof.start)]
        if slope:
            taken += under_text(slope.label, slope.start, slope.end)
        places = [self._place(point.intensity, point.rate) for _, point in points]
        marks = [
            Mark(
                kernel,
                place,
                label,
                point.is_estimated,
                _three_digits(point.intensity),
                _three_digits(point.rate / _GIGA),
                self._reach(point),
            )
            for (kernel, point), place, label in zip(points, places, label_places(places, taken))
        ]
        return Plot(level, slope, peaks, marks)

    def label(self, ceiling: Ceiling) -> str:
        giga = ceiling.value / _GIGA
        is_flop = self._work is WorkUnit.FLOP
        if ceiling.name in self._slopes:
            text = f"{_three_digits(giga if is_flop else giga * SECTOR_BYTES)} GB/s"
        else:
            text = f"{_three_digits(giga)} {'GFLOP/s' if is_flop else 'G/s'}"
        return f"{ceiling.name} {text}{' (estimated)' if ceiling.is_estimated else ''}"

    def _place(self, intensity: float, rate: float) -> Place:
        return self.plane.place(intensity, rate / _GIGA)

    def _slope(self, bandwidth: Ceiling) -> Roof:
        x, y = self.plane
        top = max((each.value for each in self._peaks.values()), default=y.high * _GIGA)
        ends = max(x.low, y.low * _GIGA / bandwidth.value), min(x.high, top / bandwidth.value)
        start, end = (self._place(each, each * bandwidth.value) for each in ends)
        return Roof(self.label(bandwidth), start, end)

    def _peak(self, peak: Ceiling, bandwidth: Ceiling | None) -> Roof:
        ridge = peak.value / bandwidth.value if bandwidth else self.plane.x.low
        start, end = (self._place(each, peak.value) for each in (ridge, self.plane.x.high))
        return Roof(self.label(peak), start, end)

    def _reach(self, point: Point) -> str:
        roofs = {}
        if peak := self._peaks.get(point.peak):
            roofs[point.peak if self._work is WorkUnit.FLOP else "instruction"] = peak.value
        if slope := self._slopes.get(point.level):
            roofs[point.level] = slope.value * point.intensity
        if not roofs:
            return ""
        lowest = min(roofs, key=roofs.__getitem__)
        return f"{_three_digits(100 * point.rate / roofs[lowest])}% of the {lowest} ceiling"


def _three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
