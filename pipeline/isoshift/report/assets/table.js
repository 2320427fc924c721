// A searchable, sortable table that shows a page at a time, so that its length costs nothing.
const ROWS_A_PAGE = 10;

// `columns` are {title, values, isNumber}. `open` is given a row's number.
function listing(parent, columns, { hint, isStrong = () => false, open }) {
  const all = range(columns[0].values.length);
  const texts = columns.filter((column) => !column.isNumber);
  let order = all, matches = all, first = 0, chosen = all[0], searchable;

  const controls = html(parent, "div", { class: "controls" });
  const search = html(controls, "input", { type: "search", placeholder: hint, "aria-label": hint });
  const count = html(controls, "span", { class: "note", role: "status" });
  const [back, next] = ["Previous", "Next"].map((text) => html(controls, "button", {}, text));
  const table = html(html(parent, "div", { class: "scroll" }), "table", { class: "listing" });
  const head = html(html(table, "thead"), "tr"), body = html(table, "tbody");
  const style = (column) => (column.isNumber ? { class: "number" } : {});

  function show() {
    body.replaceChildren();
    const shown = matches.slice(first, first + ROWS_A_PAGE);
    for (const row of shown) {
      const element = html(body, "tr", { tabindex: 0 });
      element.classList.toggle("strong", isStrong(row));
      element.classList.toggle("chosen", row === chosen);
      for (const column of columns) {
        const text = formatted(column.values[row]);
        html(element, "td", { ...style(column), title: text }, text);
      }
      element.onclick = () => {
        body.querySelector(".chosen")?.classList.remove("chosen");
        element.classList.add("chosen");
        open((chosen = row));
      };
      element.onkeydown = (event) => {
        if (event.key === "Enter") element.click();
      };
    }
    count.textContent = shown.length ? `${formatted(first + 1)} to ${formatted(first + shown.length)} of ${formatted(matches.length)}` : "No match";
    back.disabled = first === 0;
    next.disabled = first + ROWS_A_PAGE >= matches.length;
  }

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    searchable ??= all.map((row) => texts.map((column) => column.values[row] ?? "").join(" ").toLowerCase());
    matches = order.filter((row) => words.every((word) => searchable[row].includes(word)));
    first = 0;
    show();
  }

  function sort({ values, isNumber }, cell) {
    const sign = cell.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of head.children) other.removeAttribute("aria-sort");
    cell.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const compare = isNumber ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
    const isEmpty = (row) => values[row] === null || values[row] === "";
    order = all.filter((row) => !isEmpty(row)).sort((a, b) => sign * compare(values[a], values[b]));
    order = order.concat(all.filter(isEmpty));
    filter();
  }

  for (const column of columns) {
    const cell = html(head, "th", style(column));
    html(cell, "button", {}, column.title).onclick = () => sort(column, cell);
  }
  search.oninput = filter;
  for (const [button, step] of [[back, -ROWS_A_PAGE], [next, ROWS_A_PAGE]]) {
    button.onclick = () => {
      first += step;
      show();
    };
  }
  show();
  if (all.length) open(chosen);
}
