// The choices above the plots, and a card for each metric.

const PLOTS_AT_FIRST = 30;
const ALL = "";
const DIMENSIONS = DATA.dimensions.length ? DATA.dimensions : [{ name: "", values: [""] }];
const PLACES = DATA.dimensions.length ? DATA.places : DATA.places.map(() => [0]);

// One dimension is on the axis. Each other is held at one value, or has a line for each.
const view = { axis: Math.max(DIMENSIONS.findIndex((each) => each.is_numeric), 0), held: [], query: "" };
const groups = [];

// Holds dimensions at their first value, where a line for each would make too many.
function limitSeries() {
  let lines = 1;
  view.held = DIMENSIONS.map(({ values }, at) => {
    if (at === view.axis) return ALL;
    if (lines * values.length > MOST_SERIES) return 0;
    lines *= values.length;
    return ALL;
  });
}

// The experiments in view, as { label, experiments } for each line.
function seriesInView() {
  const series = new Map();
  PLACES.forEach((place, experiment) => {
    if (view.held.some((held, at) => held !== ALL && held !== place[at])) return;
    const free = [...DIMENSIONS.keys()].filter((at) => at !== view.axis && view.held[at] === ALL);
    const key = free.map((at) => place[at]).join();
    if (!series.has(key)) series.set(key, { label: free.map((at) => named(at, place[at])).join(", "), experiments: [] });
    series.get(key).experiments.push(experiment);
  });
  return [...series.values()];
}

function named(dimension, value) {
  const { name, values } = DIMENSIONS[dimension];
  return name === "variant" || !name ? values[value] : `${name}=${values[value]}`;
}

function percent(share) {
  if (share >= 10) return "over 1,000%";
  const decimals = share > 0 && share < 0.1 ? 1 : 0;
  return `${(100 * share).toFixed(decimals)}%`;
}

function inWords(point, unit, why) {
  if (!point) return `missing (${why || "no value"})`;
  const range = point.spread === null ? "" : `, from ${valueText(point.min)} to ${valueText(point.max)}`;
  return `${valueText(point.median)}${unit && ` ${unit}`}${range} (n = ${point.n})`;
}

// For each series, what the plot has at each place on the axis. A series without the metric has nothing.
function linesOf(plot, series) {
  const points = new Map(
    plot.points.map(([experiment, n, median, min, max, spread]) => [experiment, { n, median, min, max, spread, isWide: spread > DATA.wide }]),
  );
  return series.map(({ label, experiments }) => {
    if (!experiments.some((each) => points.has(each) || plot.why[each])) return [];
    const entries = experiments.map((experiment) => {
      const [at, point, why] = [PLACES[experiment][view.axis], points.get(experiment), plot.why[experiment]];
      const tooltip = () => {
        const setting = [named(view.axis, at), label].filter(Boolean).join(", ");
        const value = inWords(point, plot.unit, why);
        return setting ? `${setting}: ${value}` : value;
      };
      return { at, label, point, why, tooltip, flags: plot.flags[experiment] || [] };
    });
    return entries.sort((one, other) => one.at - other.at);
  });
}

function valuesRow({ at, point, why, flags }) {
  const number = (text) => element("td", { className: "number" }, text);
  const notes = [why && badge(why, why), ...flags.map(flagBadge)];
  const heading = element("th", { scope: "row" }, DIMENSIONS[view.axis].values[at], " ", ...notes);
  if (!point) return element("tr", {}, heading, element("td", { colSpan: 5, className: "number muted" }, "missing"));
  const spread = point.spread === null ? "–" : percent(point.spread);
  const values = [point.median, point.min, point.max].map((value) => (value === null ? "–" : valueText(value)));
  return element("tr", {}, heading, ...[...values, point.isWide ? badge(spread, "no_value") : spread, `${point.n}`].map(number));
}

function valuesTable(lines) {
  const headings = ["median", "min", "max", "spread", "n"].map((text) => element("th", { scope: "col", className: "number" }, text));
  const head = element("thead", {}, element("tr", {}, element("th", { scope: "col" }, DIMENSIONS[view.axis].name), ...headings));
  const bodies = lines.filter((line) => line.length).map((line) => {
    const title = element("tr", {}, element("th", { scope: "rowgroup", colSpan: 6 }, line[0].label));
    return element("tbody", {}, line[0].label && title, ...line.map(valuesRow));
  });
  const scroller = element("div", { className: "scroll" }, element("table", {}, head, ...bodies));
  new Grid(scroller);
  return scroller;
}

function cardOf(plot, series, axis) {
  const lines = linesOf(plot, series);
  const entries = lines.flat();
  if (!entries.length) return null;
  const widest = entries.reduce((most, { point }) => Math.max(most, (point && point.spread) || 0), 0);
  const missing = entries.filter(({ point }) => !point).length;
  const badges = [
    widest > DATA.wide && badge(`spread ${percent(widest)}`, "no_value"),
    missing > 0 && badge(`${missing} missing`, "freeze"),
    ...[...new Set(entries.flatMap(({ flags }) => flags))].map(flagBadge),
  ];
  const title = element("figcaption", {}, element("b", { className: "mono" }, plot.metric), element("span", {}, plot.unit), ...badges);
  const card = element("figure", { className: "card plot" }, title);
  if (entries.some(({ point }) => point && typeof point.median === "string")) {
    card.append(valuesTable(lines));
    return card;
  }
  const values = element("details", {}, element("summary", { ariaLabel: `Values of ${plot.metric}` }, "Values"));
  values.addEventListener("toggle", () => values.append(valuesTable(lines)), { once: true });
  card.append(plotOf(`${plot.metric} by ${axis.name}. Its values follow.`, axis, lines), values);
  return card;
}

function drawLegend(series) {
  const key = (text, className, ...parts) =>
    element("span", {}, svgElement("svg", { viewBox: "-10 -8 20 16", class: className, "aria-hidden": true }, ...parts), abridged(text, 90, 40));
  const lines = series.flatMap(({ label }, at) => (label ? [key(label, `series-${at}`, mark(at, 0, 0))] : []));
  const hints = [key(`spread over ${percent(DATA.wide)}`, "hint", halo(0, 0, 0)), key("missing", "hint", cross(0, 0))];
  byId("legend").replaceChildren(...lines, ...hints);
}

function draw() {
  const all = seriesInView();
  const series = all.slice(0, MOST_SERIES);
  const axis = axisOf(DIMENSIONS[view.axis]);
  const crowded = byId("crowded");
  crowded.hidden = all.length === series.length;
  crowded.textContent = `Only ${series.length} of ${all.length} lines are drawn. Choose one value above to see others.`;
  drawLegend(series);
  for (const group of groups) {
    const plots = group.plots.filter(({ metric }) => includesAll(`${metric} ${group.kernel}`, view.query));
    group.box.hidden = !plots.length;
    group.fill = () => {
      const cards = group.box.open ? plots.map((plot) => cardOf(plot, series, axis)).filter(Boolean) : [];
      group.grid.replaceChildren(...(cards.length ? cards : [element("p", { className: "muted" }, "No value with these choices.")]));
      group.isFilled = group.box.open;
    };
    group.fill();
  }
  explainUnplotted();
}

// A metric that no sweep collected has no plot, so a search for it is answered with its verdicts.
function explainUnplotted() {
  const plotted = new Set(groups.flatMap(({ plots }) => plots.map(({ metric }) => metric)));
  const isSought = (metric) => view.query.trim() && !plotted.has(metric) && includesAll(metric, view.query);
  const gaps = [...document.querySelectorAll("#gaps tbody tr")].map((row) => [...row.cells].map((cell) => cell.textContent.trim()));
  const lines = gaps
    .filter(([metric]) => isSought(metric))
    .map(([metric, verdict, , where]) => whyNoValue(metric, verdict, where));
  const answer = byId("unplotted");
  answer.hidden = !lines.length && groups.some(({ box }) => !box.hidden);
  answer.replaceChildren(...(lines.length ? lines : ["Nothing matches."]));
}

function noticeOfUnprinted() {
  const count = (some) => some.reduce((sum, { plots }) => sum + plots.length, 0);
  const printed = document.querySelectorAll(".kernel[open]:not([hidden]) .plot").length;
  const text = `This print has ${printed} of ${count(groups)} plots. Open or filter kernels before printing to choose them. All values are in summary.csv.`;
  return printed < count(groups) ? [notice(text, "neutral")] : [];
}

function choice(text, options, chosen, onChange) {
  const list = element("select", {}, ...options.map(([value, label]) => element("option", { value }, abridged(label, 40, 20))));
  list.value = chosen;
  list.onchange = () => onChange(list.value === ALL ? ALL : Number(list.value));
  return element("label", {}, element("span", {}, text), list);
}

function drawChoices() {
  const filters = element("span", { id: "held" });
  const drawFilters = () => {
    limitSeries();
    const lists = DIMENSIONS.map(({ name, values }, at) =>
      choice(name, [[ALL, "a line for each"], ...values.entries()], view.held[at], (value) => {
        view.held[at] = value;
        draw();
      }),
    );
    filters.replaceChildren(...lists.filter((_, at) => at !== view.axis));
  };
  const axis = choice("Plot against", DIMENSIONS.map(({ name }, at) => [at, name]), view.axis, (at) => {
    view.axis = at;
    drawFilters();
    draw();
  });
  axis.hidden = DIMENSIONS.length < 2;
  const search = element("input", { type: "search", placeholder: "Filter metrics and kernels", ariaLabel: "Filter metrics and kernels" });
  search.oninput = () => {
    view.query = search.value;
    draw();
  };
  drawFilters();
  byId("choices").append(axis, filters, search);
}

// A kernel's plots are drawn only once it is opened.
let plotsOpen = 0;
for (const [at, [kernel, plots]] of DATA.kernels.entries()) {
  const name = element("h3", { className: kernel ? "mono" : "", title: kernel }, DATA.labels[at] || "The whole workload");
  const grid = element("div", { className: "plots" });
  const box = element("details", { className: "kernel", open: plotsOpen < PLOTS_AT_FIRST }, element("summary", {}, name), grid);
  const group = { kernel, plots, box, grid };
  box.ontoggle = () => {
    if (!group.isFilled) group.fill();
  };
  plotsOpen += plots.length;
  groups.push(group);
  byId("plots").append(box);
}
drawChoices();
draw();
drawForPrint(byId("unprinted"), noticeOfUnprinted);
