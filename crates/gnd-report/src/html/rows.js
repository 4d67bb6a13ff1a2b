// Filters and sorts the rows, and shows a page of each rule's. Users' text reaches the document only as text nodes.

/** @typedef {[table: number, novelty: string, file: number, line: number, cells: string[], remark: string]} Row */
/** @typedef {{rows: Row[], headings: string[][], leftOut: {new: number, standing: number}}} Rule */
/** @typedef {{column: string | undefined, text: string, isWhole: boolean}} Term */

const PAGE_ROWS = 10;
const WRAPPED_CHARS = 60;
const NUMBER = /^-?[\d.]+(e[+-]?\d+)?$/;
const PLACE = "place";

/** @type {{rules: Rule[], files: string[]}} */
const data = JSON.parse(document.getElementById("rows")?.textContent ?? "");
const filters = /** @type {HTMLFormElement} */ (document.getElementById("filters"));
const search = /** @type {HTMLInputElement} */ (filters.elements.namedItem("words"));
const total = /** @type {HTMLOutputElement} */ (document.getElementById("total"));
const columnNames = new Set(data.rules.flatMap((rule) => rule.headings.flat()).map((name) => name.toLowerCase()));
/** @type {Set<string> | undefined} */
let allCells;
const collator = new Intl.Collator("en", { numeric: true });

/** @type {(tag: string, className: string, ...children: (Node | string)[]) => HTMLElement} */
const element = (tag, className, ...children) => {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
};

/** @type {(count: number) => string} */
const grouped = (count) => count.toLocaleString("en-US");

/** @type {(row: Row) => string} */
const place = ([, , file, line]) => (line === 0 ? "" : `${data.files[file]}:${line}`);

/** @type {(cell: string) => string} */
const unquoted = (cell) => (cell.length > 1 && cell.startsWith('"') && cell.endsWith('"') ? cell.slice(1, -1) : cell);

/** @type {(text: string) => boolean} */
const isACell = (text) => {
  allCells ??= new Set([...new Set(data.rules.flatMap((rule) => rule.rows.flatMap((row) => row[4])))].map((cell) => unquoted(cell).toLowerCase()));
  return allCells.has(text);
};

/**
 * `column=value` and `=value` are whole cells, and `column~text` and `~text` are parts. A bare word is a whole cell if
 * any cell is that word, so that a code does not also find the longer ones. Quotes keep spaces.
 * @type {(query: string) => Term[]}
 */
const terms = (query) =>
  (query.toLowerCase().match(/(?:"[^"]*"?|[^\s"])+/g) ?? []).map((word) => {
    const [, name = "", sign, rest = ""] = /^("[^"]*"|[^=~"]*)([=~])(.*)$/.exec(word) ?? [];
    const column = unquoted(name);
    const isKnown = sign !== undefined && (column === "" || column === PLACE || columnNames.has(column));
    const text = (isKnown ? rest : word).replace(/^"|"$/g, "");
    return { column: isKnown && column !== "" ? column : undefined, text, isWhole: isKnown ? sign === "=" : isACell(text) };
  });

/** @type {(term: Term, headings: string[][]) => (row: Row) => boolean} */
const matcher = ({ column, text, isWhole }, headings) => {
  /** @type {(cell: string | undefined) => boolean} */
  const fits = (cell) => cell !== undefined && (isWhole ? unquoted(cell).toLowerCase() === text : cell.toLowerCase().includes(text));
  if (column !== undefined) {
    const positions = headings.map((names) => names.findIndex((name) => name.toLowerCase() === column));
    return (row) => fits(row[4][positions[row[0]] ?? -1] ?? (column === PLACE ? place(row) : undefined));
  }
  // All rows of a table share a path, so only a word that looks like one is looked for there.
  if (!/[/.:]/.test(text)) return (row) => row[4].some(fits);
  return (row) => row[4].some(fits) || fits(text.includes("/") ? place(row) : place(row).split("/").at(-1));
};

/**
 * Numbers come first, then texts, and missing cells last.
 * @type {(cell: string | undefined) => [rank: number, number: number, text: string]}
 */
const sortKey = (cell = "null") => (NUMBER.test(cell) ? [0, Number(cell), cell] : [cell === "null" ? 2 : 1, 0, unquoted(cell)]);

class Listing {
  /**
   * @param {HTMLElement} host
   * @param {Rule} rule
   */
  constructor(host, rule) {
    this.rule = rule;
    this.sorted = rule.rows;
    this.matching = rule.rows;
    /** @type {(row: Row) => boolean} */
    this.isWanted = () => true;
    /** @type {{name: string, sign: number} | undefined} */
    this.order = undefined;
    this.page = 0;
    this.leftOut = 0;
    this.tables = element("div", "scrolls");
    this.range = element("span", "");
    this.number = Object.assign(document.createElement("input"), { type: "number", min: "1", ariaLabel: "Page" });
    this.number.addEventListener("change", () => this.turn(this.number.valueAsNumber - 1 || 0));
    this.back = [this.button("«", "First", () => 0), this.button("‹", "Previous", () => this.page - 1)];
    this.forth = [this.button("›", "Next", () => this.page + 1), this.button("»", "Last", () => this.lastPage())];
    this.controls = element("div", "", ...this.back, this.number, ...this.forth);
    // Above the rows, the controls stay put however tall a page is.
    host.append(element("div", "pager", this.range, this.controls), this.tables);
  }

  /** @returns {number} */
  lastPage() {
    return Math.max(0, Math.ceil(this.matching.length / PAGE_ROWS) - 1);
  }

  /** @type {(sign: string, label: string, page: () => number) => HTMLElement} */
  button(sign, label, page) {
    const button = Object.assign(element("button", "", sign), { ariaLabel: label, title: label });
    button.addEventListener("click", () => this.turn(page()));
    return button;
  }

  /** @type {(novelty: string, wanted: Term[]) => void} */
  filter(novelty, wanted) {
    const { headings, leftOut } = this.rule;
    const matchers = wanted.map((term) => matcher(term, headings));
    this.isWanted = (row) => (novelty === "" || row[1] === novelty) && matchers.every((matches) => matches(row));
    this.leftOut = (novelty === "standing" ? 0 : leftOut.new) + (novelty === "new" ? 0 : leftOut.standing);
    this.matching = this.sorted.filter(this.isWanted);
    this.turn(0);
  }

  /**
   * A column sorts up, then down, and then not at all.
   * @type {(name: string) => void}
   */
  sort(name) {
    const sign = this.order?.name !== name ? 1 : this.order.sign === 1 ? -1 : 0;
    const positions = this.rule.headings.map((names) => (names.length === 0 && name !== PLACE ? 0 : names.indexOf(name)));
    const keyed = this.rule.rows.map((row) => {
      const cell = row[4][positions[row[0]] ?? -1] ?? (name === PLACE ? place(row) : undefined);
      return { row, key: sortKey(cell) };
    });
    keyed.sort(({ key: one }, { key: other }) =>
      sign === 0 ? 0 : one[0] - other[0] || sign * (one[1] - other[1] || (one[2] === other[2] ? 0 : collator.compare(one[2], other[2]))),
    );
    this.order = sign === 0 ? undefined : { name, sign };
    this.sorted = keyed.map(({ row }) => row);
    this.matching = this.sorted.filter(this.isWanted);
    this.turn(0);
    [...this.tables.querySelectorAll("button")].find((button) => button.textContent === name)?.focus();
  }

  /** @type {(name: string, className: string) => HTMLElement} */
  heading(name, className) {
    const button = element("button", "", name);
    button.addEventListener("click", () => this.sort(name));
    const heading = element("th", className, button);
    if (this.order?.name === name) heading.setAttribute("aria-sort", this.order.sign === 1 ? "ascending" : "descending");
    return heading;
  }

  /** @type {(rows: Row[], headings: string[]) => HTMLElement} */
  table(rows, headings) {
    const names = headings.length > 0 ? headings : ["row"];
    const classes = names.map((_, at) => {
      if (rows.every((row) => sortKey(row[4][at])[0] !== 1)) return "number";
      return rows.some((row) => (row[4][at] ?? "").length > WRAPPED_CHARS) ? "wraps" : "";
    });
    const body = element("tbody", "");
    for (const row of rows) {
      const [, novelty, , , cells, remark] = row;
      const badge = novelty === "" ? "" : element("span", `badge ${novelty}`, novelty === "new" ? "new" : "known");
      const values = cells.map((cell, at) => {
        const value = element("td", classes[at] ?? "", cell);
        if (headings.length > 0) value.dataset.name = names[at];
        return value;
      });
      const where = element("td", place(row).length > WRAPPED_CHARS ? "place wraps" : "place", place(row));
      body.append(element("tr", "row", element("td", "", badge), where, ...values, element("td", "rest")));
      if (remark !== "") {
        const cell = element("td", "", remark);
        cell.setAttribute("colspan", String(cells.length + 2));
        body.append(element("tr", "remark", element("td", ""), cell));
      }
    }
    const header = names.map((name, at) => this.heading(name, classes[at] ?? ""));
    const head = element("thead", "", element("tr", "", element("td", ""), this.heading(PLACE, ""), ...header));
    return element("table", "", head, body);
  }

  /** @type {(page: number) => void} */
  turn(page) {
    this.page = Math.max(0, Math.min(Math.floor(page), this.lastPage()));
    const count = this.matching.length;
    const start = this.page * PAGE_ROWS;
    const rows = this.matching.slice(start, start + PAGE_ROWS);
    const tables = [...new Set(rows.map((row) => row[0]))].map((at) =>
      this.table(
        rows.filter((row) => row[0] === at),
        this.rule.headings[at] ?? [],
      ),
    );
    // A shorter page would pull the end of the document up, and the controls down with it.
    this.tables.style.minHeight = this.page > 0 ? `${this.tables.offsetHeight}px` : "";
    this.tables.replaceChildren(...tables);
    const range = count === 0 ? "0" : `${grouped(start + 1)} to ${grouped(start + rows.length)}`;
    const unseen = this.leftOut > 0 ? ` on this page; ${grouped(this.leftOut)} more were left out of it, and may match` : "";
    this.range.textContent = `${range} of ${grouped(count)}${unseen}`;
    this.number.value = String(this.page + 1);
    this.number.max = String(this.lastPage() + 1);
    // A button that is really disabled would lose the keyboard's focus.
    for (const button of this.back) button.ariaDisabled = String(this.page === 0);
    for (const button of this.forth) button.ariaDisabled = String(this.page === this.lastPage());
    this.controls.hidden = count <= PAGE_ROWS;
  }
}

const sections = [...document.querySelectorAll("section")].map((section) => {
  const host = section.querySelector(".rows");
  const rule = data.rules[Number(host?.getAttribute("data-rule") ?? -1)];
  return { section, listing: host instanceof HTMLElement && rule !== undefined ? new Listing(host, rule) : undefined };
});

/** @returns {string} What the address should keep of the filter. */
const applyFilters = () => {
  const novelty = String(new FormData(filters).get("novelty") ?? "");
  const wanted = terms(search.value);
  const counts = { matching: 0, all: 0, leftOut: 0 };
  for (const { section, listing } of sections) {
    listing?.filter(novelty, wanted);
    counts.matching += listing?.matching.length ?? 0;
    counts.all += listing?.rule.rows.length ?? 0;
    counts.leftOut += listing?.leftOut ?? 0;
    const isEmpty = listing === undefined ? wanted.length > 0 : listing.matching.length + listing.leftOut === 0;
    section.classList.toggle("folded", isEmpty);
  }
  const unseen = counts.leftOut > 0 ? `; ${grouped(counts.leftOut)} more are not in this page` : "";
  total.value = `${grouped(counts.matching)} of ${grouped(counts.all)} rows${unseen}`;
  document.body.dataset.novelty = novelty;
  return String(new URLSearchParams(Object.entries({ filter: search.value, show: novelty }).filter(([, value]) => value)));
};

/** @returns {void} */
const followTheAddress = () => {
  const kept = new URLSearchParams(location.hash.slice(1));
  search.value = kept.get("filter") ?? "";
  for (const choice of filters.querySelectorAll("input")) {
    if (choice.type === "radio") choice.checked = choice.value === (kept.get("show") ?? "");
  }
  applyFilters();
};

filters.addEventListener("input", () => {
  const kept = applyFilters();
  // A page inside a notebook has no address of its own.
  if (location.protocol !== "about:") history.replaceState(null, "", `#${kept}`);
});
filters.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", followTheAddress);
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return;
  event.preventDefault();
  search.focus();
});
// Following a link would replace the filter in the address.
for (const link of document.querySelectorAll("a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.getElementById(link.hash.slice(1))?.scrollIntoView();
  });
}
followTheAddress();
