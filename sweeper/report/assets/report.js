// Connects the report's tables and controls.

const MOST_EXPLAINED = 5;
const COMPARED_NAME_CHARS = 3000; // The page clips longer names.
const COPIED_MS = 1500;

// Gives null if the page has no such table.
function drawTable(name, options) {
  const root = byId(`${name}-table`);
  if (!root) return null;
  const table = new Table(root, DATA.tables[name], options);
  table.update();
  return table;
}

const flagsOf = (cell) => (cell ? cell.slice(4) : []);

function setUpKernels() {
  const kernels = drawTable("kernels", { pageSize: 12, onSelect: showValues });
  if (!kernels) return;
  const filter = byId("metric-filter");
  const flagFilter = byId("flag-filter");
  const headings = { Metric: "code", Mean: "number", Unit: "code", "Range over launches": "text", Flags: "flags", Description: "text", Attempt: "number" };
  const columns = Object.entries(headings).map(([label, kind]) => ({ label, kind }));
  const values = new Table(byId("kernel-values"), { columns, rows: [] }, { pageSize: 10 });

  function showValues(row) {
    const rows = kernels.columns.flatMap(({ label, short, kind, unit, about }, index) => {
      if (kind !== "metric" || !row[index]) return [];
      const [text, value, attempt, range = "", ...flags] = row[index];
      return [[label, [text, value], unit, range, flags, about || short, [String(attempt), attempt], short]];
    });
    byId("kernel-name").textContent = DATA.names[row[0][0]];
    byId("kernel-place").textContent = row[0][1];
    byId("kernel-detail").hidden = false;
    values.update({ rows });
  }

  function narrow() {
    const matches = ({ label, short, about }) => includesAll(`${label} ${short} ${about}`, filter.value);
    const passes = (flags) => !flagFilter.value || flags.includes(flagFilter.value);
    const keepsColumn = (column, index) => {
      if (column.kind !== "metric") return column.kind === "name" || !flagFilter.value;
      return matches(column) && kernels.rows.some((row) => passes(flagsOf(row[index])));
    };
    kernels.update({
      keepsColumn,
      keepsRow: (row) => row.some((cell) => passes(flagsOf(cell))),
    });
    values.update({ keepsRow: (row) => matches({ label: row[0], about: row[5], short: row[7] }) && passes(row[4]) });
    if (kernels.matching.length && !kernels.matching.includes(kernels.selected)) kernels.select(kernels.matching[0]);
    explain();
  }

  function explain() {
    // A search that finds no kernel may have been meant for a metric.
    const query = filter.value || (kernels.found.length ? "" : kernels.query);
    explainMissing(query, kernels.columns);
  }

  function showOnly(flag) {
    kernels.query = kernels.input.value = filter.value = "";
    flagFilter.value = flag;
    narrow();
  }

  function showKernel({ kernel, shape = "" }) {
    const beginning = (name) => name.slice(0, COMPARED_NAME_CHARS);
    const named = kernels.rows.filter(([[index]]) => beginning(DATA.names[index]) === beginning(kernel));
    const hasShape = ([[, place]]) => place === shape || place.startsWith(`${shape},`);
    showOnly("");
    if (named.length) kernels.turnTo(named.find(hasShape) || named[0]);
  }

  kernels.input.addEventListener("input", explain);
  for (const control of [filter, flagFilter]) control.addEventListener("input", narrow);
  for (const link of document.querySelectorAll("a[data-flag]")) link.addEventListener("click", () => showOnly(link.dataset.flag));
  for (const link of document.querySelectorAll("a[data-kernel]")) link.addEventListener("click", () => showKernel(link.dataset));
  kernels.select(kernels.rows[0]);
}

// A metric that gave no value has no column, so a search for it is answered with its verdict.
function explainMissing(query, columns) {
  const labels = new Set(columns.map(({ label }) => label));
  const isSought = ([metric, verdict]) => verdict !== "ok" && !labels.has(metric) && includesAll(metric, query);
  const missing = query.trim() ? DATA.tables.metrics.rows.filter(isSought) : [];
  const lines = missing.slice(0, MOST_EXPLAINED).map(([metric, verdict, , reason]) => whyNoValue(metric, verdict, reason));
  const more = missing.length - lines.length;
  if (more) lines.push(element("a", { href: "#metrics-table" }, `The records have the verdicts of ${thousands(more)} more.`));
  byId("missing-metrics").replaceChildren(...lines);
  byId("missing-metrics").hidden = !lines.length;
}

function setUpFlow() {
  const chooser = byId("flow-kernel");
  if (!chooser) return;
  const { columns, rows, methods } = DATA.tables.traffic;
  const table = drawTable("traffic", { pageSize: 10, onSelect: show });

  function show(row) {
    chooser.selectedIndex = rows.indexOf(row);
    const cellOf = (holder) => row[columns.findIndex(({ key }) => key === holder.dataset.figure)];
    const most = Math.max(1, ...[...document.querySelectorAll(".arrow")].map((arrow) => cellOf(arrow)[1]));
    for (const holder of document.querySelectorAll("[data-figure]")) {
      const [text, value, standing, method] = cellOf(holder);
      const parts = { text, standing, formula: methods[method][0], notes: methods[method][1] };
      for (const part of holder.querySelectorAll("[data-part]")) part.textContent = parts[part.dataset.part];
      holder.dataset.standing = standing;
      holder.style.setProperty("--weight", value / most);
    }
  }

  for (const [[index, place]] of rows.slice(1)) {
    chooser.append(element("option", {}, `${DATA.labels[index]} ${place}`));
  }
  const choose = () => {
    const row = rows[chooser.selectedIndex];
    if (table) table.select(row);
    else show(row);
  };
  chooser.addEventListener("change", choose);
  chooser.selectedIndex = 0;
  choose();
}

// "117" and "attempt 117" find that attempt. A metric finds every attempt that ran it, even where the cell clips the list.
function findAttempts(query) {
  const { rows, batches, metrics } = DATA.tables.attempts;
  const [, number] = query.replaceAll(",", "").match(/^\s*(?:attempt)?\s*#?(\d+)\s*$/i) || [];
  if (number) return rows.filter(([[, each]]) => each === Number(number));
  const texts = batches.map((batch) => batch.map((index) => metrics[index]).join(" "));
  return rows.filter(([, purpose, outcome, , , batch, notes]) => includesAll(`${purpose} ${outcome} ${notes} ${texts[batch[2]]}`, query));
}

function setUpRecords() {
  drawTable("attempts", { pageSize: 10, search: findAttempts });
  const metrics = drawTable("metrics", { pageSize: 10 });
  if (!metrics) return;
  const chooser = byId("verdict-filter");
  const narrow = () => metrics.update({ keepsRow: (row) => !chooser.value || row[1] === chooser.value });
  chooser.addEventListener("change", narrow);
  for (const tile of document.querySelectorAll("[data-verdict]")) {
    tile.addEventListener("click", () => {
      chooser.value = tile.dataset.verdict;
      metrics.query = metrics.input.value = "";
      narrow();
    });
  }
}

function setUpCopying() {
  for (const button of document.querySelectorAll("[data-copy]")) {
    button.addEventListener("click", () => {
      // The newer clipboard API is missing on a page served over plain HTTP, as from a board.
      getSelection().selectAllChildren(button.previousElementSibling);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
      setTimeout(() => (button.textContent = "Copy"), COPIED_MS);
    });
  }
}

for (const scroller of document.querySelectorAll(".scroll")) if (scroller.querySelector("table")) new Grid(scroller);
openForPrint("details");
setUpKernels();
setUpFlow();
setUpRecords();
setUpCopying();
