"use strict";

const ROWS_AT_A_TIME = 150;
const COLUMNS_ON_PAPER = 4;
const FAILURES = ["freeze", "timeout", "error", "flaky", "no_value"];
const FILTERS = ["status", "evidence", "board", "profiler", "differences"];
const MOST_HINTED_TERMS = 5;

const data = JSON.parse(byId("data").textContent);
const headings = [...document.querySelectorAll("th[data-board]")];
const formulas = new Map(data.formulas.map((formula) => [formula.metric, formula]));
const flagMeanings = new Map(Object.entries(data.flags));
// A row's names are its own, and then those of its sub-metrics.
const rows = data.rows.map(([names, ...kinds]) => ({
  metric: names[0],
  names,
  cells: kinds.map((kind) => data.cells[kind]),
}));
const rowsByName = new Map(rows.flatMap((row) => row.names.map((name) => [name, row])));
const rowsByBase = new Map(rows.map((row) => [baseOf(row.metric), row]));
const rowOf = (name) => rowsByName.get(name) || rowsByBase.get(baseOf(name));
const claimsOf = (cell) => cell.tried.flatMap(({ claims }) => claims);
// Thousands of ncu names that are only listed would otherwise bury the results.
const hasVerdict = (row) => row.cells.some((cell) => claimsOf(cell).length);
rows.sort((a, b) => hasVerdict(b) - hasVerdict(a));

const grid = new Grid(byId("scroller"));
const search = new Search([...rowsByName.keys()], data.caches, data.topics);

let columns = []; // The numbers of those that are shown.
let matching = [];
let firstDrawn = 0; // Of the matching rows. After a link to a cell, those far above it are not drawn.
let openCell = null; // The row and the column whose evidence is shown.

function button(className, onclick, ...children) {
  return element("button", { className, type: "button", onclick }, ...children);
}

/** Lets a long name break after an underscore, and not in the middle of a word. */
function breakable(name) {
  return name.match(/[^_.]+[_.]*|[_.]+/g).flatMap((piece) => [piece, element("wbr")]);
}

const statusOf = ({ status }) => element("span", { className: `status is-${status}` }, status);

// Filtering

function differs(cells) {
  const verdicts = new Set(cells.flatMap((cell) => cell.verdicts));
  return verdicts.size > 1 || (cells.some((c) => c.exists) && cells.some((c) => c.lacking));
}

function passes(cell, { status, evidence }) {
  if (evidence && cell.evidence !== evidence) return false;
  if (status === "failing") return FAILURES.includes(cell.status);
  if (status === "caution") return cell.cautions.length > 0;
  if (status === "workaround") return cell.tried.some(({ workaround }) => workaround);
  // A flaky metric that froze is among the freezes, too.
  const froze = status === "freeze" && claimsOf(cell).some((claim) => claim.froze);
  return !status || cell.status === status || froze;
}

function readFilters() {
  const filters = Object.fromEntries(FILTERS.map((name) => [name, byId(name).value]));
  return { metrics: byId("search").value, ...filters, differences: byId("differences").checked ? "on" : "" };
}

/** A filter that is not given is cleared, and so is one with a choice that this page lacks. */
function writeFilters(filters) {
  byId("search").value = filters.metrics || "";
  for (const name of FILTERS) {
    const input = byId(name);
    if (input.type === "checkbox") input.checked = Boolean(filters[name]);
    else input.value = filters[name] || "";
    if (input.selectedIndex === -1) input.value = "";
  }
}

/** Another profiler's names are left out of a board's rows, unless the search gives one in full. */
function passesFilters(row, filters, isNamed) {
  const cells = columns.map((column) => row.cells[column]);
  return (
    cells.some((cell) => cell.exists || cell.lacking || (isNamed && cell.whyAbsent)) &&
    cells.some((cell) => passes(cell, filters)) &&
    (!filters.differences || differs(cells))
  );
}

function applyFilters() {
  const filters = readFilters();
  for (const heading of headings) {
    const isOther = (field) => filters[field] && filters[field] !== heading.dataset[field];
    heading.hidden = Boolean(isOther("board") || isOther("profiler"));
  }
  columns = [...headings.keys()].filter((column) => !headings[column].hidden);
  const terms = search.terms(filters.metrics);
  const names = new Set(terms.flatMap((term) => term.names));
  const found = terms.length ? rows.filter((row) => row.names.some((name) => names.has(name))) : rows;
  const named = new Set(terms.map((term) => rowOf(term.text)));
  matching = found.filter((row) => passesFilters(row, filters, named.has(row)));
  const hidden = terms.length ? found.length - matching.length : 0;
  byId("count").value = `${thousands(matching.length)} of ${thousands(rows.length)}`;
  byId("hints").replaceChildren(...hints(terms, hidden));
  byId("empty").hidden = matching.length > 0;
  byId("scroller").hidden = !matching.length && byId("hints").querySelector("button") !== null;
  drawFrom(0);
}

// Hints under the search

function hints(terms, hidden) {
  const missing = terms.filter((term) => !term.names.length).map((term) => term.text);
  const lacking = terms.filter((term) => !isGlob(term.text) && !isOfferedHere(term));
  const offers = [
    ...terms.slice(0, MOST_HINTED_TERMS).map(equivalentHint),
    ...lacking.slice(0, MOST_HINTED_TERMS).flatMap(nearMatchHints),
  ].filter(Boolean);
  // With no row and nothing to offer, the empty table says it.
  const tellsOfMissing = missing.length > 0 && (offers.length > 0 || missing.length < terms.length);
  return [
    hidden && hiddenHint(hidden),
    tellsOfMissing && element("p", {}, `This table has no ${missing.join(", ")}.`),
    ncuHint(missing),
    ...terms.slice(0, MOST_HINTED_TERMS).map(subMetricHint),
    ...offers,
  ].filter(Boolean);
}

function hiddenHint(count) {
  const text = count === 1 ? "The filters hide 1 match. " : `The filters hide ${thousands(count)} matches. `;
  const show = () => searchFor(byId("search").value, {});
  return element("p", { className: "notice" }, text, button("link", show, count === 1 ? "Show it" : "Show them"));
}

function ncuHint(missing) {
  const hasNcu = headings.some((heading) => heading.dataset.profiler === "ncu");
  if (hasNcu || !missing.some((name) => name.includes("__"))) return null;
  return element("p", {}, "Names with two underscores in a row are ncu's, and this table has no ncu column.");
}

/** A row's verdicts may be those of other sub-metrics than the one that was searched for. */
function subMetricHint({ text }) {
  const row = rowOf(text);
  if (text === baseOf(text) || !matching.includes(row)) return null;
  const tried = columns.flatMap((column) => row.cells[column].tried).filter(({ claims }) => claims.length);
  const names = unique(tried.map(({ subMetric }) => subMetric || row.metric));
  const others = names.filter((name) => name.toLowerCase() !== text);
  if (!others.length) return null;
  const isTried = others.length < names.length;
  const lead = isTried ? `The row of ${text} also stands for` : `No sweep here has tried ${text}. Its row stands for`;
  return element("p", {}, `${lead} ${others.join(", ")}.`);
}

function isOfferedHere(term) {
  return term.names.some((name) => columns.some((column) => rowsByName.get(name).cells[column].exists));
}

/** Gives a line for each profiler that has no equivalent, from its own names in the columns shown. */
function nearMatchHints(term) {
  const profilerOf = (column) => headings[column].dataset.profiler;
  const translates = (profiler, metric) => formulas.get(metric)?.profiler === profiler;
  const profilers = unique(columns.map(profilerOf)).filter((profiler) => !translates(profiler, term.text));
  return profilers.map((profiler) => {
    const its = columns.filter((column) => profilerOf(column) === profiler);
    const offered = rows.filter((row) => its.some((column) => row.cells[column].exists));
    const names = offered.map((row) => baseOf(row.metric)).filter((metric) => !translates(profiler, metric));
    const presets = presetsAmong(names, profiler);
    const choices = search
      .nearMatches(term.text, names, presets)
      .flatMap(({ name, preset }) => [" ", name ? nameButton(name, term) : presetButton(preset, presets[preset], term)]);
    return choices.length && element("p", { className: "near" }, `Near matches in ${profiler}:`, ...choices);
  });
}

/** Gives a profiler's presets, each with those of these names that it has. */
function presetsAmong(names, profiler) {
  const among = (patterns) => patterns.flatMap((each) => names.filter(globTest(each.toLowerCase())));
  const presets = Object.entries(data.presets[profiler] || {}).map(([title, patterns]) => [title, unique(among(patterns))]);
  return Object.fromEntries(presets.filter(([, its]) => its.length));
}

function equivalentHint(term) {
  const formula = formulas.get(term.text);
  if (formula) {
    const lead = `${term.text} is ${formula.of}'s name for ${formula.profiler}'s `;
    return element("p", { className: "equivalent" }, lead, ...formulaParts(formula, term));
  }
  const users = formulasOver(term.text);
  const choices = users.flatMap(({ metric }) => [" ", nameButton(metric, term)]);
  return users.length && element("p", { className: "equivalent" }, `Equivalents in ${users[0].of} that use it:`, ...choices);
}

/** Gives the formulas that use an ncu metric. A base name stands for all of its suffixes. */
function formulasOver(name) {
  return data.formulas.filter(({ operands }) => operands.some((each) => each === name || baseOf(each) === name));
}

function formulaParts({ text, operands, caveat }, term) {
  const pieces = text.split(/([\w.]+)/).map((piece) => (operands.includes(piece) ? nameButton(piece, term) : piece));
  return [...pieces, caveat && ` (${caveat})`];
}

/** A name in the matrix leads to its row. */
function nameButton(name, term) {
  if (!search.isName(name.toLowerCase())) return element("code", {}, name);
  return button("name", () => choose(name, term), ...breakable(name));
}

function presetButton(title, names, term) {
  return button("name", () => choose(names.join(", "), term), `the preset ${title}`);
}

/** In a list, what is chosen takes the place of the term that it was offered for. */
function choose(chosen, term) {
  const typed = term ? search.terms(byId("search").value).map(({ text }) => text) : [];
  const list = typed.map((text) => (text === term.text ? chosen : text));
  searchFor(list.join(", ") || chosen, readFilters());
}

function searchFor(metrics, filters) {
  closeEvidence();
  writeFilters({ ...filters, metrics });
  applyFilters();
  history.pushState(null, "", address());
  if (matching.length) grid.focus({ row: 1, stop: 0 });
  else byId("search").focus();
}

// The filters and the open cell live in the address, so that a link leads to the same view.

function address() {
  const view = readFilters();
  if (openCell) Object.assign(view, { cell: openCell.row.metric, column: data.columns[openCell.column].id });
  return `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;
}

function followAddress() {
  const view = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  // Older links have `search`, in which a star only separates words.
  if (view.search) view.metrics = view.search.replaceAll("*", " ").trim();
  closeEvidence();
  const before = address();
  writeFilters(view);
  // With the same filters, the table stays where it was scrolled to.
  if (address() !== before || !matching.length) applyFilters();
  if (view.cell) openLinkedCell(view.cell, view.column);
}

/** The page may have been made anew since the link was, with other results and columns. */
function openLinkedCell(metric, columnId) {
  const row = rowOf(metric);
  const column = data.columns.findIndex(({ id }) => id === columnId);
  if (!row || column < 0) {
    writeFilters({ metrics: metric });
    applyFilters();
    const text = `The link leads to ${metric} in ${columnId || "no column"}, and this page has no such cell.`;
    byId("hints").prepend(notice(text, "timeout"));
    return;
  }
  if (!matching.includes(row) || !columns.includes(column)) {
    writeFilters({});
    applyFilters();
  }
  const index = matching.indexOf(row);
  if (!byId("rows").rows[index - firstDrawn]) drawFrom(Math.max(0, index - ROWS_AT_A_TIME / 2));
  const drawn = byId("rows").rows[index - firstDrawn];
  drawn.cells[0].scrollIntoView({ block: "center" });
  grid.focus({ row: drawn.rowIndex, stop: columns.indexOf(column) + 1 });
  showEvidence(row, column);
}

// The table, which grows as it is scrolled

function tableRows(start, end) {
  return matching.slice(start, end).map((row) => tableRow(row, columns));
}

function drawFrom(first) {
  firstDrawn = first;
  byId("rows").replaceChildren(...tableRows(first, first + ROWS_AT_A_TIME));
  byId("scroller").scrollTop = 0;
  grid.refresh();
}

function drawLaterRows() {
  const next = firstDrawn + byId("rows").rows.length;
  if (next === matching.length) return;
  byId("rows").append(...tableRows(next, next + ROWS_AT_A_TIME));
  grid.refresh();
}

/** The view and the focus stay on the rows that they were on. */
function drawEarlierRows() {
  if (firstDrawn === 0) return;
  const scroller = byId("scroller");
  const belowTop = scroller.scrollHeight - scroller.scrollTop;
  const earlier = tableRows(Math.max(0, firstDrawn - ROWS_AT_A_TIME), firstDrawn);
  firstDrawn -= earlier.length;
  byId("rows").prepend(...earlier);
  scroller.scrollTop = scroller.scrollHeight - belowTop;
  if (grid.at.row > 0) grid.at.row += earlier.length;
  grid.refresh();
}

function tableRow(row, shown) {
  const name = element("th", { scope: "row" }, ...breakable(row.metric));
  return element("tr", {}, name, ...shown.map((column) => tableCell(row, column)));
}

function tableCell(row, column) {
  const cell = row.cells[column];
  const remark = cell.remark && element("small", {}, cell.remark);
  const caution = cell.cautions.length && element("span", { className: "caution" }, "caution");
  const open = () => {
    showEvidence(row, column);
    history.pushState(null, "", address());
  };
  const opener = button(cell.whyAbsent ? "absent" : "", open, statusOf(cell), remark, caution);
  opener.title = cell.cautions.join("\n");
  return element("td", {}, opener);
}

function tally(column) {
  const count = (...statuses) => rows.filter((r) => statuses.includes(r.cells[column].status)).length;
  const counts = { ok: count("ok"), failing: count(...FAILURES), offered: count("offered") };
  const present = Object.entries(counts).filter(([, total]) => total);
  return present.map(([word, total]) => `${thousands(total)} ${word}`).join(" · ");
}

// Paper cannot scroll, so further boards continue below, each group with the metrics that it knows.
function printedTables() {
  const tables = inGroupsOf(COLUMNS_ON_PAPER, columns).map((group) => {
    const head = [document.querySelector("main th"), ...group.map((column) => headings[column])];
    const known = matching.filter((row) => group.some((column) => row.cells[column].exists || row.cells[column].lacking));
    const headRow = element("tr", {}, ...head.map((heading) => heading.cloneNode(true)));
    return element("table", {}, element("thead", {}, headRow), element("tbody", {}, ...known.map((row) => tableRow(row, group))));
  });
  const isFiltered = matching.length < rows.length || columns.length < headings.length;
  const notes = [
    isFiltered && `The filters leave ${thousands(matching.length)} of ${thousands(rows.length)} metrics and ${columns.length} of ${headings.length} columns.`,
    tables.length > 1 && `The columns are in ${tables.length} tables. Each leaves out the metrics that none of its columns has tried or lists.`,
  ];
  return [...notes.filter(Boolean).map((note) => element("p", { className: "notice" }, note)), ...tables];
}

// A cell's evidence

function showEvidence(row, column) {
  const cell = row.cells[column];
  const claimants = claimsOf(cell).map((claim) => claim.source);
  const listers = cell.listedBy.filter((source) => !claimants.includes(source));
  const formula = formulas.get(row.metric);
  const users = formulasOver(row.metric);
  const parts = [
    element("p", { className: "muted" }, data.columns[column].name),
    data.columns[column].simulated && notice(data.flags.simulated, "timeout"),
    element("p", {}, statusOf(cell), " ", data.statuses[cell.status]),
    cell.whyAbsent && element("p", {}, `Reason: ${cell.whyAbsent}.`),
    cell.unlisted && element("h3", {}, "Catalogs that lack it"),
    ...(cell.unlisted ? data.columns[column].catalogs : []).map((source) => card(source, null, "listed", [])),
    ...cell.cautions.map((caution) => notice(caution, "timeout")),
    ...cell.tried.flatMap(triedParts),
    listers.length && element("h3", {}, "Catalogs that list it"),
    ...listers.map((source) => card(source, statusOf({ status: "offered" }), "listed", [])),
    listers.length && cell.otherListers && element("p", { className: "muted" }, `And ${thousands(cell.otherListers)} more.`),
    cell.flags.length && element("h3", {}, "Flags"),
    ...cell.flags.map((flag) => element("p", {}, element("code", {}, flag), " ", flagMeanings.get(flag))),
    formula && element("h3", {}, `Its equivalent in ${formula.profiler}`),
    formula && element("p", {}, ...formulaParts(formula)),
    users.length && element("h3", {}, `Equivalents in ${users[0].of} that use it`),
    users.length && element("p", {}, ...users.flatMap(({ metric }) => [nameButton(metric), " "])),
  ];
  byId("details-title").textContent = row.metric;
  byId("details-body").replaceChildren(...parts.filter(Boolean));
  byId("details").showModal();
  openCell = { row, column };
}

function closeEvidence() {
  openCell = null;
  byId("details").close();
}

/** Shows what is known of one name: the row's own, or a sub-metric's. */
function triedParts({ subMetric, workaround, claims, earlier }) {
  const heading = (text) => element("h3", {}, text, subMetric && " for ", subMetric && element("code", {}, subMetric));
  return [
    claims.length && heading("Evidence"),
    workaround && notice(`It ${workaround}.`, "ok"),
    ...claims.map(claimCard),
    earlier.length && heading("Earlier evidence"),
    ...earlier.map(claimCard),
  ];
}

function claimCard(claim) {
  return card(claim.source, statusOf(claim), data.sources[claim.source].evidence, [
    ["reason", claim.reason],
    ["tries", claim.failures ? `${claim.tries}, of which ${claim.failures} failed` : claim.tries],
    ["attempts", claim.attempts.join(", ")],
    ["value", claim.value],
  ]);
}

function card(source, status, evidence, findings) {
  const { title, facts, citation } = data.sources[source];
  const shown = (value) => (value === citation ? withLinks(value) : [value]);
  const lines = [...findings, ...Object.entries(facts)]
    .filter(([, value]) => value)
    .flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, ...shown(value))]);
  const heading = element("p", {}, status, ` ${title} `, element("span", { className: "badge" }, evidence));
  return element("div", { className: "card" }, heading, element("dl", {}, ...lines));
}

function showSources() {
  const cards = data.sources.map(({ evidence, column }, source) => card(source, null, evidence, [["column", column]]));
  byId("sources-body").replaceChildren(...cards);
  byId("sources").showModal();
}

// Wiring

function onFiltersChanged() {
  applyFilters();
  history.replaceState(null, "", address());
}

byId("filters").oninput = onFiltersChanged;
byId("filters").onsubmit = (event) => event.preventDefault();
byId("clear").onclick = () => {
  writeFilters({});
  onFiltersChanged();
  byId("search").focus();
};
byId("details").onclose = () => {
  // The event also follows closeEvidence(), and by then another cell may be open.
  if (!openCell || byId("details").open) return;
  openCell = null;
  history.pushState(null, "", address());
};
byId("open-sources").onclick = showSources;
document.querySelectorAll(".copy").forEach(offerToCopyLink);
byId("open-key").onclick = () => byId("key").showModal();
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.onclick = (event) => {
    const box = dialog.getBoundingClientRect();
    const isBeside = event.clientX < box.left || event.clientX > box.right;
    const isOutside = isBeside || event.clientY < box.top || event.clientY > box.bottom;
    if (event.target === dialog && isOutside) dialog.close();
  };
}
byId("scroller").onscroll = ({ target }) => {
  if (target.scrollHeight - target.scrollTop < 3 * target.clientHeight) drawLaterRows();
  if (target.scrollTop < 2 * target.clientHeight) drawEarlierRows();
};
drawForPrint(byId("paper"), printedTables);
window.onhashchange = followAddress;

headings.forEach((heading, column) => (heading.querySelector(".tally").textContent = tally(column)));
followAddress();
