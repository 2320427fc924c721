// The open gene: its figure, the caption and all its events.
const detailPacks = new Map();
let openings = 0;

const shellWord = (text) => (/^[\w.][\w.:+-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
const geneAddress = (row, event) => `#${new URLSearchParams({ gene: data.genes.gene_id[row], ...(event && { event }) })}`;
const share = (value) => (value === null ? "" : Math.abs(value) >= 0.0995 || !value ? value.toFixed(2) : value.toPrecision(2));
const signed = (value) => (value > 0 ? "+" : value < 0 ? "−" : "") + share(value && Math.abs(value));
const chance = (value) => (value === null ? "" : value < 1e-4 ? value.toExponential(1) : String(Number(value.toPrecision(2))));

async function detailsOf(row) {
  const name = `genes-${Math.floor(row / data.genes_a_pack)}`;
  if (!data.packs.includes(name)) return [];
  if (!detailPacks.has(name)) detailPacks.set(name, unpack(name));
  return (await detailPacks.get(name))[row] ?? [];
}

// Without a row it only clears, so that no gene is left beside a search that has none.
async function openGene(row, eventId) {
  const holder = byId("gene"), opening = ++openings;
  holder.replaceChildren();
  if (row === undefined) return;
  const entries = await detailsOf(row);
  if (opening !== openings) return;
  const { genes } = data, entry = entries.find((own) => eventId && own.event_id === eventId) ?? entries[0];
  const name = genes.gene_name[row], id = genes.gene_id[row], named = entry === entries[0] ? undefined : entry.event_id;
  const heading = html(holder, "div", { class: "heading" }), title = html(heading, "h3", {}, name);
  const verdict = genes.q_value[row] === null ? "not tested" : `${row < data.called ? "called" : "not called"}, q = ${chance(genes.q_value[row])}`;
  html(title, "span", { class: row < data.called ? "badge called" : "badge" }, verdict);
  if (name !== id) html(title, "small", {}, id);
  html(heading, "a", { href: geneAddress(row, named), title: "This address opens the report at this figure" }, "Link");
  if (genes.status[row] !== "tested") html(holder, "p", {}, `Not tested. ${data.statuses[genes.status[row]] ?? ""}`);
  if (!entry) return;
  html(holder, "p", { class: "caption" }, entry.caption);
  if (entry.scene) {
    const svg = paintScene(holder, entry.scene, entry.caption), stem = [name, named].filter(Boolean).join("_").replace(/[^\w.+-]|^[.-]/g, "_");
    html(heading, "button", {}, "Save SVG").onclick = () => download(svgBlob(svg), `${stem}.svg`);
    html(heading, "button", {}, "Save PNG").onclick = async () => download(await pngBlob(svg, entry.scene), `${stem}.png`);
  }
  const note = html(holder, "p", { class: "note" }, entry.scene ? `${entry.key} For a PDF, or other groups, colours and sizes: ` : "This page holds no figure of it. To draw it: ");
  const words = ["isoshift plot DIR", named && `--event ${shellWord(named)}`, id.startsWith("-") && "--", shellWord(id)];
  html(note, "code", {}, words.filter(Boolean).join(" "));
  listEvents(holder, row, entries, entry);
}

function listEvents(holder, row, entries, shown) {
  const events = entries.filter((entry) => entry.event_id);
  if (!events.length) return;
  const table = html(html(holder, "div", { class: "own-events" }), "table", { class: "choices" });
  const head = html(html(table, "thead"), "tr"), body = html(table, "tbody");
  html(head, "th", {}, events.length > 1 ? `Its ${formatted(events.length)} events` : "Its event");
  html(head, "th", { class: "number" }, "Effect");
  html(head, "th", {}, "Direction");
  html(head, "th", { class: "number" }, "q");
  for (const event of events) {
    const line = choiceRow(body, event.is_listed, event === shown, () => visit(row, event === entries[0] ? undefined : event.event_id));
    const name = html(line, "td", { title: event.caption }, event.label);
    if (!event.is_listed && (event.q_value ?? 1) < data.fdr) html(name, "span", { class: "badge", title: "It shares its reads with a clearer event, so events.tsv leaves it out" }, "follows another");
    html(line, "td", { class: "number" }, share(event.difference));
    html(line, "td", {}, event.direction ?? "");
    html(line, "td", { class: "number" }, chance(event.q_value));
  }
  const chosen = body.querySelector(".chosen");
  if (chosen) table.parentNode.scrollTop = chosen.offsetTop - table.parentNode.clientHeight / 2;
}

// Opens a gene, and makes the page's address lead back to it.
function visit(row, eventId) {
  history.replaceState(null, "", row === undefined ? "#results" : geneAddress(row, eventId));
  return openGene(row, eventId);
}
