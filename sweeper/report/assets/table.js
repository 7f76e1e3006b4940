// A table that sorts, searches and pages.

const MAX_COLUMNS = 250;
const PRINT = { rows: 200, lines: 400, columnsAbreast: 5 };

// A long name breaks between its words.
function breakable(name) {
  return name.split(/(?=[._][a-zA-Z])/).flatMap((piece) => [piece, element("wbr")]);
}

// What a cell shows, by the kind of its column. report/tables.py describes the cells.
const DRAW = {
  name: ([index, place]) => [
    element("div", { title: abridged(DATA.names[index], 400, 200) }, ...breakable(DATA.labels[index])),
    element("small", {}, place),
  ],
  code: breakable,
  verdict: (word) => [badge(word, word)],
  flags: (flags) => flags.map(flagBadge),
  share: ([text, fraction]) => [text, element("meter", { value: fraction })],
  metric: ([text, , , , ...flags]) => {
    if (!flags.length) return [text];
    return [element("span", { className: "flagged", title: flags.map(flagWords).join(", ") }, `⚠ ${text}`)];
  },
  figure: ([text, , standing]) => {
    const initial = element("span", { className: "badge", title: standing }, text ? standing[0] : "n/a");
    initial.dataset.standing = standing;
    return [text, " ", initial];
  },
};

function contentOf(cell, kind) {
  if (cell === null) return ["–"];
  if (DRAW[kind]) return DRAW[kind](cell);
  return [Array.isArray(cell) ? cell[0] : cell];
}

function sortKey(cell, kind) {
  if (!Array.isArray(cell)) return cell || null;
  if (kind === "name") return `${DATA.names[cell[0]]} ${cell[1]}`;
  return kind === "flags" ? cell.join() || null : cell[1];
}

class Table {
  // `search(query)` gives the rows that a query finds. By default it looks in their text.
  constructor(root, { columns, rows }, { pageSize = 15, onSelect = null, search = null } = {}) {
    Object.assign(this, { columns, rows, pageSize, onSelect, file: root.dataset.file });
    Object.assign(this, { page: 0, query: "", sorted: null, selected: null, matching: [] });
    this.search = search || ((query) => this.rows.filter((row) => includesAll(this.textOf(row), query)));
    this.keepsRow = () => true;
    this.keepsColumn = () => true;
    this.table = element("table");
    this.status = element("span", { className: "muted", role: "status" });
    this.previous = element("button", { type: "button", onclick: () => this.turn(-1) }, "Previous");
    this.next = element("button", { type: "button", onclick: () => this.turn(1) }, "Next");
    const scroller = element("div", { className: "scroll" }, this.table);
    const paper = element("div");
    root.append(scroller, element("div", { className: "pager" }, this.status, this.previous, this.next), paper);
    this.grid = new Grid(scroller, { onEnter: onSelect && ((line) => this.select(line.row)), onLeave: (pages) => this.turn(pages) });
    drawForPrint(paper, () => this.printed());
    this.input = root.querySelector("input[type=search]");
    if (this.input) this.input.addEventListener("input", () => this.update({ query: this.input.value }));
  }

  update(changes = {}) {
    Object.assign(this, { page: 0 }, changes);
    this.found = this.search(this.query);
    this.matching = this.found.filter(this.keepsRow);
    if (this.sorted) this.matching.sort((one, other) => this.compare(one, other));
    this.draw();
  }

  // Moves by a number of pages, and says whether there was such a page.
  turn(pages) {
    const page = this.page + pages;
    if (page < 0 || page * this.pageSize >= this.matching.length) return false;
    this.page = page;
    this.draw();
    return true;
  }

  select(row) {
    this.selected = row;
    for (const line of this.table.tBodies[0].rows) line.classList.toggle("selected", line.row === row);
    this.onSelect(row);
  }

  turnTo(row) {
    this.turn(Math.floor(this.matching.indexOf(row) / this.pageSize) - this.page);
    this.select(row);
  }

  textOf(row) {
    const words = row.filter((cell) => typeof cell === "string");
    return this.columns[0].kind === "name" ? sortKey(row[0], "name") : words.join(" ");
  }

  // A missing value is not 0: it comes last in both directions.
  compare(one, other) {
    const { index, sign } = this.sorted;
    const [a, b] = [one, other].map((row) => sortKey(row[index], this.columns[index].kind));
    if (a === null || b === null) return (a === null) - (b === null);
    if (a > b) return sign;
    return a < b ? -sign : 0;
  }

  sortBy(index) {
    const isText = ["name", "code", "text", "verdict"].includes(this.columns[index].kind);
    let sign = isText ? 1 : -1;
    if (this.sorted?.index === index) sign = -this.sorted.sign;
    this.update({ sorted: { index, sign } });
    this.table.querySelector("[aria-sort] button").focus({ preventScroll: true });
  }

  filledColumns() {
    const hasValues = (index) => this.rows.some((row) => sortKey(row[index], this.columns[index].kind) !== null);
    return [...this.columns.keys()].filter(hasValues);
  }

  keptColumns() {
    return this.filledColumns().filter((index) => this.keepsColumn(this.columns[index], index));
  }

  draw() {
    const kept = this.keptColumns();
    const shown = kept.slice(0, MAX_COLUMNS);
    const first = this.page * this.pageSize;
    const rows = this.matching.slice(first, first + this.pageSize);
    this.table.replaceChildren(...this.headAndBody(rows, shown));
    const count = this.matching.length;
    this.status.textContent =
      (count ? `${first + 1} to ${first + rows.length} of ${thousands(count)}` : this.whyEmpty()) +
      (kept.length > shown.length ? `. Filter the metrics to see ${kept.length - shown.length} more columns.` : "");
    this.previous.hidden = this.next.hidden = count <= this.pageSize;
    this.previous.disabled = first === 0;
    this.next.disabled = first + rows.length >= count;
    this.grid.refresh();
  }

  whyEmpty() {
    if (!this.rows.length) return "No values";
    return this.found.length ? `The filter hides all ${thousands(this.found.length)}` : "Nothing matches";
  }

  // Paper has no next page to turn to and cannot scroll, so a wide table continues below itself.
  printed() {
    const rows = this.matching.slice(0, PRINT.rows);
    const [first, ...others] = this.keptColumns();
    if (!rows.length) return [element("p", { className: "muted" }, this.whyEmpty())];
    const abreast = this.columns[0].kind === "name" ? PRINT.columnsAbreast : others.length;
    const groups = inGroupsOf(abreast, others).slice(0, Math.ceil(PRINT.lines / (rows.length + 2)));
    const tables = groups.map((group) => element("table", {}, ...this.headAndBody(rows, [first, ...group])));
    const printedColumns = 1 + groups.flat().length;
    const allColumns = this.filledColumns().length;
    const parts = [];
    if (rows.length < this.rows.length) parts.push(`${thousands(rows.length)} of ${thousands(this.rows.length)} rows`);
    if (printedColumns < allColumns) parts.push(`${thousands(printedColumns)} of ${thousands(allColumns)} columns`);
    const note = `This print has ${parts.join(" and ")}. Search, filter or sort before printing to choose them. All are in ${this.file}.`;
    return parts.length ? [notice(note, "neutral"), ...tables] : tables;
  }

  headAndBody(rows, shown) {
    return [
      element("thead", {}, element("tr", {}, ...shown.map((index) => this.heading(index)))),
      element("tbody", {}, ...rows.map((row) => this.tableRow(row, shown))),
    ];
  }

  heading(index) {
    const { label, short, kind, unit, about } = this.columns[index];
    const button = element("button", { type: "button" }, ...breakable(short || label));
    const title = [short && label, about].filter(Boolean).join("\n");
    const cell = element("th", { className: kind, scope: "col", title }, button);
    if (kind === "metric" && !short) cell.style.setProperty("--width", `${Math.min(label.length, 0.3 * label.length + 8)}ch`);
    if (unit) cell.append(element("small", {}, unit));
    cell.onclick = () => this.sortBy(index);
    if (this.sorted && this.sorted.index === index) {
      cell.setAttribute("aria-sort", this.sorted.sign > 0 ? "ascending" : "descending");
    }
    return cell;
  }

  tableRow(row, shown) {
    const cells = shown.map((index) => {
      const { kind } = this.columns[index];
      return element("td", { className: kind }, ...contentOf(row[index], kind));
    });
    const line = element("tr", { row, className: row === this.selected ? "selected" : "" }, ...cells);
    if (this.onSelect) {
      line.classList.add("selectable");
      line.onclick = () => this.select(row);
    }
    return line;
  }
}
