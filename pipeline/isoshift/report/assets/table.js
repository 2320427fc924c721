// Sortable tables that show a page at a time, so that their length costs nothing.
const FORMULA = /^('*(?:[=@\t\r]|[+-].))/;

function choiceRow(body, isStrong, isChosen, choose) {
  const element = html(body, "tr", { tabindex: 0 });
  element.classList.toggle("strong", Boolean(isStrong));
  element.classList.toggle("chosen", isChosen);
  element.onclick = choose;
  element.onkeydown = (event) => {
    if (event.key === "Enter") choose();
  };
  return element;
}

// As in the result files: text that a spreadsheet would run as a formula gets a quote in front.
function tsvCell(value) {
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value !== "string") return value ?? "";
  const text = value.replace(FORMULA, "'$1");
  return /["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function downloadRows(rows, name, table) {
  const values = Object.values(table);
  const lines = [Object.keys(table), ...rows.map((row) => values.map((column) => column[row]))];
  download(new Blob(lines.map((cells) => `${cells.map(tsvCell).join("\t")}\n`), { type: "text/tab-separated-values" }), name);
}

// `columns` are {title, values, isNumber, text}. `open` is given the chosen row's number, or nothing
// if no row is left. `saved` gives the file's name and the columns for a download.
function pagedTable(parent, columns, { rowsAPage = 10, isStrong = () => false, open, saved }) {
  const table = html(html(parent, "div", { class: "scroll" }), "table", { class: open ? "listing choices" : "listing" });
  const head = html(html(table, "thead"), "tr"), body = html(table, "tbody");
  const controls = html(parent, "div", { class: "controls" });
  const save = saved && html(controls, "button", {}, "Download these rows");
  const count = html(controls, "span", { class: "note", role: "status" });
  const [back, next] = ["Previous", "Next"].map((text) => html(controls, "button", {}, text));
  const style = (column) => (column.isNumber ? { class: "number" } : {});
  let given = [], rows = [], first = 0, chosen, ordered = (own) => own, whyEmpty;

  function draw() {
    body.replaceChildren();
    const shown = rows.slice(first, first + rowsAPage);
    for (const row of shown) {
      const element = open ? choiceRow(body, isStrong(row), row === chosen, () => choose(row, true)) : html(body, "tr", { class: isStrong(row) ? "strong" : "" });
      for (const column of columns) {
        const text = (column.text ?? formatted)(column.values[row]);
        html(element, "td", { ...style(column), title: text }, text);
      }
    }
    count.textContent = shown.length ? `${formatted(first + 1)} to ${formatted(first + shown.length)} of ${formatted(rows.length)}` : whyEmpty;
    back.disabled = first === 0;
    next.disabled = first + rowsAPage >= rows.length;
    if (save) save.disabled = !rows.length;
  }

  function turnTo(row) {
    chosen = row;
    first = rowsAPage * Math.floor(Math.max(0, rows.indexOf(row)) / rowsAPage);
    draw();
  }

  function choose(row, takesFocus) {
    turnTo(row);
    if (takesFocus) body.querySelector(".chosen").focus({ preventScroll: true });
    open?.(row);
  }

  function list(own, row, reason = "No match") {
    [given, rows, whyEmpty] = [own, ordered(own), reason];
    turnTo(row ?? rows[0]);
  }

  function show(own, row, reason) {
    list(own, row, reason);
    open?.(chosen);
  }

  function sort({ values, isNumber }, cell) {
    const sign = cell.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of head.children) other.removeAttribute("aria-sort");
    cell.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const compare = isNumber ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
    const isEmpty = (row) => values[row] === null || values[row] === "";
    ordered = (own) => own.filter((row) => !isEmpty(row)).sort((a, b) => sign * compare(values[a], values[b])).concat(own.filter(isEmpty));
    show(given, undefined, whyEmpty);
  }

  for (const column of columns) {
    const cell = html(head, "th", style(column));
    html(cell, "button", {}, column.title).onclick = () => sort(column, cell);
  }
  for (const [button, step] of [[back, -rowsAPage], [next, rowsAPage]]) {
    button.onclick = () => {
      first += step;
      draw();
    };
  }
  if (save) save.onclick = () => downloadRows(rows, ...saved());
  body.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key], row = rows[first + event.target.sectionRowIndex + step];
    if (row === undefined) return;
    event.preventDefault();
    choose(row, true);
  };
  return { list, show, choose };
}

// A table with its own search, for words in any column of text. `detail` is emptied when nothing matches.
function listing(parent, columns, { hint, open, detail, rows = range(columns[0].values.length), ...options }) {
  const search = html(html(parent, "div", { class: "controls" }), "input", { type: "search", placeholder: hint, "aria-label": hint });
  const table = pagedTable(parent, columns, { ...options, open: open && ((row) => (row === undefined ? detail?.replaceChildren() : open(row))) });
  const texts = columns.filter((column) => !column.isNumber);
  const textOf = (row) => texts.map((column) => column.values[row] ?? "").join(" ").toLowerCase();
  search.oninput = () => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    table.show(rows.filter((row) => words.every((word) => textOf(row).includes(word))));
  };
  table.show(rows);
}
