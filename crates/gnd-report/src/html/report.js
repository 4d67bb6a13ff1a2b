// Filters the rows, and shows a page of each rule's. Users' text reaches the document only as text nodes.

/** @typedef {[table: number, novelty: string, file: number, line: number, cells: string[], remark: string]} Row */
/** @typedef {{rows: Row[], headings: string[][]}} Rule */

const PAGE_ROWS = 10;
const WRAPPED_CHARS = 60;

/** @type {{rules: Rule[], files: string[]}} */
const data = JSON.parse(document.getElementById("rows")?.textContent ?? "");
const filters = /** @type {HTMLFormElement} */ (document.getElementById("filters"));
const search = /** @type {HTMLInputElement} */ (filters.elements.namedItem("words"));
const total = /** @type {HTMLOutputElement} */ (document.getElementById("total"));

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

/** @type {(rows: Row[], headings: string[]) => HTMLElement} */
const table = (rows, headings) => {
  const names = headings.length > 0 ? headings : ["row"];
  const classes = names.map((_, at) => {
    if (rows.every((row) => /^(-?[\d.]+|null)$/.test(row[4][at] ?? ""))) return "number";
    return rows.some((row) => (row[4][at] ?? "").length > WRAPPED_CHARS) ? "wraps" : "";
  });
  const body = element("tbody", "");
  for (const row of rows) {
    const [, novelty, , , cells, remark] = row;
    const badge = novelty === "" ? "" : element("span", `badge ${novelty}`, novelty);
    const values = cells.map((cell, at) => element("td", classes[at] ?? "", cell));
    const where = element("td", place(row).length > WRAPPED_CHARS ? "place wraps" : "place", place(row));
    body.append(element("tr", "row", element("td", "", badge), where, ...values, element("td", "rest")));
    if (remark !== "") {
      const cell = element("td", "", remark);
      cell.setAttribute("colspan", String(cells.length + 2));
      body.append(element("tr", "remark", element("td", ""), cell));
    }
  }
  const header = names.map((name, at) => element("th", classes[at] ?? "", name));
  const head = element("thead", "", element("tr", "", element("td", ""), element("th", "", "place"), ...header));
  return element("table", "", head, body);
};

class Listing {
  /**
   * @param {HTMLElement} host
   * @param {Rule} rule
   */
  constructor(host, rule) {
    this.rule = rule;
    this.matching = rule.rows;
    this.start = 0;
    /** @type {string[] | undefined} */
    this.searchable = undefined;
    this.tables = element("div", "scrolls");
    this.range = element("span", "");
    this.previous = this.button("Previous", -PAGE_ROWS);
    this.next = this.button("Next", PAGE_ROWS);
    host.append(this.tables, element("div", "pager", this.range, this.previous, this.next));
  }

  /**
   * @param {string} label
   * @param {number} step
   * @returns {HTMLElement}
   */
  button(label, step) {
    const button = element("button", "", label);
    button.addEventListener("click", () => {
      if (button.ariaDisabled === "true") return;
      this.start += step;
      this.show();
    });
    return button;
  }

  /**
   * @param {string} novelty
   * @param {string[]} words
   * @returns {number} How many rows match.
   */
  filter(novelty, words) {
    const { rows } = this.rule;
    if (words.length > 0) this.searchable ??= rows.map((row) => [place(row), ...row[4]].join(" ").toLowerCase());
    this.matching = rows.filter(
      (row, at) => (novelty === "" || row[1] === novelty) && words.every((word) => this.searchable?.[at]?.includes(word)),
    );
    this.start = 0;
    this.show();
    return this.matching.length;
  }

  /** @returns {void} */
  show() {
    const count = this.matching.length;
    const page = this.matching.slice(this.start, this.start + PAGE_ROWS);
    const tables = [...new Set(page.map((row) => row[0]))].map((at) =>
      table(
        page.filter((row) => row[0] === at),
        this.rule.headings[at] ?? [],
      ),
    );
    this.tables.replaceChildren(...tables);
    const end = this.start + page.length;
    this.range.textContent =
      count === 0 ? "No row matches the filter." : `${grouped(this.start + 1)} to ${grouped(end)} of ${grouped(count)}`;
    // A button that is really disabled would lose the keyboard's focus.
    this.previous.ariaDisabled = String(this.start === 0);
    this.next.ariaDisabled = String(end === count);
    this.previous.hidden = this.next.hidden = count <= PAGE_ROWS;
  }
}

const listings = [...document.querySelectorAll("div")].flatMap((host) => {
  const rule = data.rules[Number(host.dataset.rule)];
  return rule === undefined ? [] : [new Listing(host, rule)];
});

/** @returns {void} */
const applyFilters = () => {
  const novelty = String(new FormData(filters).get("novelty") ?? "");
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matching = listings.reduce((sum, listing) => sum + listing.filter(novelty, words), 0);
  const all = listings.reduce((sum, listing) => sum + listing.rule.rows.length, 0);
  total.value = `${grouped(matching)} of ${grouped(all)} rows`;
  document.body.dataset.novelty = novelty;
};

filters.addEventListener("input", applyFilters);
filters.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return;
  event.preventDefault();
  search.focus();
});
applyFilters();

// Pointing at a node leaves only its edges.
for (const drawing of document.querySelectorAll(".loop svg")) {
  /** @type {(event: Event) => void} */
  const point = ({ type, target }) => {
    const node = type === "pointerover" && target instanceof Element && target.closest(".node")?.getAttribute("data-node");
    drawing.classList.toggle("pointed", Boolean(node));
    for (const edge of drawing.querySelectorAll(".edge")) {
      edge.classList.toggle("touched", node === edge.getAttribute("data-from") || node === edge.getAttribute("data-to"));
    }
  };
  drawing.addEventListener("pointerover", point);
  drawing.addEventListener("pointerleave", point);
}
