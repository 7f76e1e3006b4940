// What every page does for its tables: keys, numbers at the edge of the view, and print.

// Makes a table one Tab stop, with arrow keys inside. Keys that it has no use for stay the browser's.
class Grid {
  // `onLeave(1)` is called for a step past the last row, and -1 past the first. It says if it drew others.
  constructor(scroller, { onEnter = null, onLeave = () => false } = {}) {
    Object.assign(this, { scroller, onEnter, onLeave, table: scroller.querySelector("table") });
    this.at = { row: 0, stop: 0 };
    this.table.setAttribute("role", "grid");
    this.table.addEventListener("keydown", (event) => this.onKey(event));
    this.table.addEventListener("focusin", ({ target }) => this.onFocus(target));
    const hide = () => hideCutNumbers(scroller);
    scroller.addEventListener("scroll", hide, { passive: true });
    new ResizeObserver(hide).observe(scroller);
    this.refresh();
  }

  // Call it after rows were drawn.
  refresh() {
    for (const each of this.table.querySelectorAll("th, td, a, button")) each.tabIndex = -1;
    this.current = this.stopAt(this.at);
    if (this.current) this.current.tabIndex = 0;
    hideCutNumbers(this.scroller);
  }

  // Gives what the arrow keys stop at in a row: each cell's links and buttons, or else the cell.
  stopsOf(row) {
    return [...row.cells].filter((cell) => !cell.hidden).flatMap((cell) => {
      const controls = [...cell.querySelectorAll("a, button")];
      return controls.length ? controls : [cell];
    });
  }

  stopAt({ row, stop }) {
    const nearest = (list, index) => list[Math.max(0, Math.min(index, list.length - 1))];
    return this.table.rows.length ? nearest(this.stopsOf(nearest(this.table.rows, row)), stop) : null;
  }

  focus(at = this.at) {
    const target = this.stopAt(at);
    target.focus({ preventScroll: true });
    this.reveal(target);
  }

  onFocus(target) {
    const row = target.closest("tr");
    const stops = this.stopsOf(row);
    this.at = { row: row.rowIndex, stop: stops.findIndex((each) => target.contains(each)) };
    if (this.current) this.current.tabIndex = -1;
    this.current = this.stopAt(this.at);
    this.current.tabIndex = 0;
    if (target.matches(":focus-visible")) this.reveal(target);
  }

  // Scrolls a cell into view. The browser alone would leave it under a sticky heading or name.
  reveal(target) {
    const { width, height } = stickyCorner(this.table);
    Object.assign(this.scroller.style, { scrollPaddingLeft: `${width}px`, scrollPaddingTop: `${height}px` });
    target.closest("th, td").scrollIntoView({ block: "nearest", inline: "nearest" });
    hideCutNumbers(this.scroller);
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return;
    const { row, stop } = this.at;
    const moves = {
      ArrowLeft: () => this.focus({ row, stop: stop - 1 }),
      ArrowRight: () => this.focus({ row, stop: stop + 1 }),
      Home: () => this.focus({ row, stop: 0 }),
      End: () => this.focus({ row, stop: Infinity }),
      ArrowUp: () => this.moveRow(-1),
      ArrowDown: () => this.moveRow(1),
      PageUp: () => this.movePage(-1),
      PageDown: () => this.movePage(1),
    };
    if (this.onEnter && event.target.matches("td")) {
      moves.Enter = moves[" "] = () => this.onEnter(event.target.parentElement);
    }
    if (!moves[event.key]) return;
    event.preventDefault();
    moves[event.key]();
  }

  moveRow(sign) {
    const { row, stop } = this.at;
    const isLast = sign > 0 ? row === this.table.rows.length - 1 : row === 1;
    if (isLast && this.onLeave(sign)) this.focus({ row: sign > 0 ? 1 : Infinity, stop });
    else this.focus({ row: row + sign, stop });
  }

  movePage(sign) {
    const { row, stop } = this.at;
    this.focus({ row: this.onLeave(sign) ? row : row + 10 * sign, stop });
  }
}

// The width of the column, and the height of the headings, that stay in place as a table scrolls.
function stickyCorner(table) {
  const corner = table.querySelector("th");
  const { position, left, top } = corner ? getComputedStyle(corner) : {};
  const size = (side, length) => (position === "sticky" && side !== "auto" ? corner[length] : 0);
  return { width: size(left, "offsetWidth"), height: size(top, "offsetHeight") };
}

// Hides the numbers that an edge cuts, because a part reads as another number: 783 as 7.
function hideCutNumbers(scroller) {
  const table = scroller.querySelector("table");
  const view = scroller.getBoundingClientRect();
  const edges = [view.left + stickyCorner(table).width, view.right];
  const isCut = ({ left, right }) => edges.some((edge) => left < edge - 1 && right > edge + 1);
  const range = document.createRange();
  const cut = [...table.querySelectorAll("td:is(.number, .metric, .share, .figure)")].filter((cell) => {
    if (!isCut(cell.getBoundingClientRect())) return false;
    range.selectNodeContents(cell);
    return isCut(range.getBoundingClientRect());
  });
  for (const cell of table.querySelectorAll(".cut")) cell.classList.remove("cut");
  for (const cell of cut) cell.classList.add("cut");
}

// Opens the <details> that match, for as long as the page is being printed.
function openForPrint(selector) {
  let closed = [];
  addEventListener("beforeprint", () => {
    closed.push(...document.querySelectorAll(`${selector}:not([open])`));
    for (const each of closed) each.open = true;
  });
  addEventListener("afterprint", () => {
    for (const each of closed) each.open = false;
    closed = [];
  });
}

// Fills a box, which only paper shows, for as long as the page is being printed.
function drawForPrint(box, draw) {
  box.classList.add("on-paper");
  addEventListener("beforeprint", () => box.replaceChildren(...draw()));
  addEventListener("afterprint", () => box.replaceChildren());
}

function inGroupsOf(size, list) {
  return Array.from({ length: Math.ceil(list.length / size) }, (_, at) => list.slice(at * size, (at + 1) * size));
}
