// One metric as a plot: a line for each series, through the medians, with a bar for each range.

const PLOT = { width: 340, height: 206, top: 10, right: 14, bottom: 43 };
const CHARACTER_WIDTH = 6.4;
// A series has its own mark as well as its own colour, for print and for colour-blind readers.
const MARKS = [
  "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0 -7 0z",
  "m-3.2 -3.2h6.4v6.4h-6.4z",
  "m0 -4.4l4.2 7.4h-8.4z",
  "m0 -4.6l4.6 4.6l-4.6 4.6l-4.6 -4.6z",
];
const MOST_SERIES = 2 * MARKS.length; // Filled, and then hollow.
const MOST_MARKS = 30; // A longer line has a mark only now and then.
const FOUR_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function mark(series, x, y) {
  const className = series < MARKS.length ? "mark" : "mark hollow";
  return svgElement("path", { class: className, d: `M${x} ${y}${MARKS[series % MARKS.length]}` });
}

function cross(x, y) {
  return svgElement("path", { class: "cross", d: `M${x - 3.5} ${y - 3.5}l7 7m0 -7l-7 7` });
}

function halo(x, top, bottom) {
  return svgElement("rect", { class: "halo", x: x - 7, y: top - 7, width: 14, height: bottom - top + 14, rx: 7 });
}

function valueText(value) {
  if (typeof value === "string") return value;
  return (Math.abs(value) < 1000 ? FOUR_DIGITS : WHOLE).format(value);
}

// Gives round numbers that span the values. They include 0, so that no change looks larger than it is.
function ticksFor(values) {
  const low = values.reduce((a, b) => Math.min(a, b), 0);
  let high = values.reduce((a, b) => Math.max(a, b), 0);
  if (low === high) high = 1;
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (factor * power) <= 5.0001);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step - 1e-9)];
  return Array.from({ length: last - first + 1 }, (_, at) => (first + at) * step);
}

function tickText(value) {
  let notation = "standard";
  if (Math.abs(value) >= 1e4) notation = "compact";
  else if (value !== 0 && Math.abs(value) < 1e-4) notation = "scientific";
  return value.toLocaleString("en", { notation, maximumSignificantDigits: 3 });
}

// Where a dimension's values lie, from 0 to 1. Numbers are to scale, on a log scale if that spaces them better.
function axisOf({ name, values, is_numeric }) {
  if (!is_numeric) return { name, values, at: values.map((_, at) => (at + 0.5) / values.length) };
  const spaced = (list) => list.map((each) => 0.06 + (0.88 * (each - list[0])) / (list[list.length - 1] - list[0]));
  const narrowest = (list) => list.slice(1).reduce((least, each, at) => Math.min(least, each - list[at]), 1);
  const numbers = values.map(Number);
  const [linear, logarithmic] = [spaced(numbers), spaced(numbers.map(Math.log))];
  const isLog = numbers[0] > 0 && narrowest(linear) < 0.1 && narrowest(logarithmic) > narrowest(linear);
  return { name: isLog ? `${name} (log scale)` : name, values, at: isLog ? logarithmic : linear, isJoined: true };
}

// Long names, such as paths, often differ only in the middle.
function withoutSharedEnds(names) {
  const shortest = Math.min(...names.map((name) => name.length));
  const sharedAt = (placeIn) => names.every((name) => name[placeIn(name)] === names[0][placeIn(names[0])]);
  let [head, tail] = [0, 0];
  while (head < shortest - 1 && sharedAt(() => head)) head++;
  while (head + tail < shortest - 1 && sharedAt((name) => name.length - 1 - tail)) tail++;
  return names.map((name) => (head ? "…" : "") + name.slice(head, name.length - tail) + (tail ? "…" : ""));
}

function axisLabels(axis, xOf, width) {
  const room = axis.isJoined ? 20 : Math.max(Math.floor(width / axis.values.length / CHARACTER_WIDTH) - 1, 7);
  const isCramped = axis.values.length > 1 && axis.values.some((value) => value.length > room);
  const labels = [];
  const names = isCramped ? withoutSharedEnds(axis.values) : axis.values;
  let taken = -Infinity;
  names.forEach((name, at) => {
    const text = abridged(name, Math.ceil((room - 1) / 2), Math.floor((room - 1) / 2));
    const [x, half] = [xOf(at), (text.length * CHARACTER_WIDTH) / 2];
    if (x - half < taken) return;
    taken = x + half + (axis.values.length > MOST_MARKS ? 20 : 4);
    labels.push(svgElement("text", { x, y: PLOT.height - PLOT.bottom + 22 }, text, svgElement("title", {}, axis.values[at])));
  });
  return labels;
}

// `lines` has a list for each series, of { at, point, tooltip() }. A missing value has no point.
function plotOf(label, axis, lines) {
  const ticks = ticksFor(lines.flat().flatMap(({ point }) => (point ? [point.min, point.max] : [])));
  const left = 10 + CHARACTER_WIDTH * Math.max(...ticks.map((tick) => tickText(tick).length));
  const [width, floor] = [PLOT.width - left - PLOT.right, PLOT.height - PLOT.bottom];
  const xOf = (at) => left + axis.at[at] * width;
  const yOf = (value) => floor - ((value - ticks[0]) / (ticks[ticks.length - 1] - ticks[0])) * (floor - PLOT.top);
  const plot = svgElement("svg", { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": label });
  for (const tick of ticks) {
    plot.append(
      svgElement("path", { class: tick ? "grid" : "zero", d: `M${left} ${yOf(tick)}h${width}` }),
      svgElement("text", { class: "tick", x: left - 6, y: yOf(tick) + 4 }, tickText(tick)),
    );
  }
  plot.append(...axisLabels(axis, xOf, width), svgElement("text", { x: left + width / 2, y: PLOT.height - 5 }, abridged(axis.name, 30, 14)));
  // Series stand side by side, so that one's bar does not hide another's.
  const apart = Math.min(axis.isJoined ? 3 : 12, (0.6 * width) / axis.values.length / lines.length);
  lines.forEach((line, series) => {
    const shift = (series - (lines.length - 1) / 2) * apart;
    plot.append(seriesOf(line, series, axis.isJoined, (at) => xOf(at) + shift, yOf));
  });
  return plot;
}

function seriesOf(line, series, isJoined, xOf, yOf) {
  const group = svgElement("g", { class: `series-${series}` });
  const markEvery = isJoined && line.length > MOST_MARKS ? Math.ceil(line.length / 8) : 1;
  const isThere = (index) => Boolean(line[index] && line[index].point);
  const halos = [];
  let [path, bars] = ["", ""];
  line.forEach(({ at, point, tooltip }, index) => {
    const x = xOf(at);
    if (!point) {
      // Under the axis: a missing value is not a 0.
      group.append(svgElement("g", { class: "missing" }, cross(x, PLOT.height - PLOT.bottom + 7), svgElement("title", {}, tooltip())));
      return;
    }
    const [y, top, bottom] = [point.median, point.max, point.min].map(yOf);
    path += `${isThere(index - 1) ? "L" : "M"}${x} ${y}`;
    if (point.n > 1) bars += markEvery > 1 ? `M${x} ${top}V${bottom}` : `M${x - 3} ${top}h6m-3 0V${bottom}m-3 0h6`;
    if (point.isWide) halos.push(halo(x, top, bottom));
    if (index % markEvery === 0 || !isThere(index - 1) || !isThere(index + 1)) {
      group.append(svgElement("g", { class: "point" }, mark(series, x, y), svgElement("title", {}, tooltip())));
    }
  });
  group.prepend(...halos, svgElement("path", { class: "line", d: isJoined ? path : "" }), svgElement("path", { class: "bar", d: bars }));
  return group;
}
