// The genes and the events share one search and one open gene.
const MOST_MISSING_NAMED = 20;

function geneView(parent) {
  const { genes } = data, all = range(genes.gene_id.length);
  const headline = (row) => (genes.q_value[row] === null ? genes.status[row].replaceAll("_", " ") : (data.event_names[genes.event[row]] ?? null));
  const columns = [
    { title: "Gene", values: genes.gene_name },
    { title: "Headline", values: all.map(headline) },
    { title: "Effect", values: genes.effect_size, isNumber: true, text: share },
    { title: "Direction", values: genes.direction },
    { title: "q", values: genes.q_value, isNumber: true, text: chance },
  ];
  const table = pagedTable(parent, columns, { rowsAPage: 20, isStrong: (row) => row < data.called, saved: () => ["shown_genes.tsv", genes], open: (row) => visit(row) });
  return { table, show: ({ rows, best }) => table.show(rows ? all.filter((row) => rows.has(row)) : all, best) };
}

function showResults() {
  const search = byId("search"), views = { genes: geneView(byId("gene-table")) };
  const tabs = { genes: byId("show-genes"), events: byId("show-events") };
  let current = "genes", searches = 0;

  function turnTo(name) {
    current = name;
    for (const [own, tab] of Object.entries(tabs)) {
      tab.setAttribute("aria-selected", own === name);
      byId(tab.getAttribute("aria-controls")).hidden = own !== name;
    }
  }

  async function update() {
    const own = ++searches;
    openGene();
    if (current === "events") views.events ??= eventView(byId("event-table"));
    const [found, view] = await Promise.all([findGenes(search.value), views[current]]);
    if (own !== searches) return;
    const { missing } = found, more = missing.length - MOST_MISSING_NAMED;
    byId("missing").textContent = missing.length ? `Not found: ${missing.slice(0, MOST_MISSING_NAMED).join(", ")}${more > 0 ? ` and ${formatted(more)} more` : ""}.` : "";
    view.show(found);
  }

  async function follow() {
    const address = new URLSearchParams(location.hash.slice(1)), wanted = address.get("gene");
    if (wanted === null) return;
    const row = data.genes.gene_id.indexOf(wanted);
    turnTo("genes");
    byId("results").scrollIntoView();
    search.value = row < 0 ? wanted : "";
    if (row < 0) return update();
    searches++;
    byId("missing").textContent = "";
    views.genes.table.list(range(data.genes.gene_id.length), row);
    return openGene(row, address.get("event"));
  }

  search.oninput = update;
  for (const [name, tab] of Object.entries(tabs)) {
    tab.onclick = () => {
      turnTo(name);
      update();
    };
  }
  addEventListener("hashchange", follow);
  views.genes.table.list(range(data.genes.gene_id.length), 0);
  openGene(0);
  follow();
}

showResults();
