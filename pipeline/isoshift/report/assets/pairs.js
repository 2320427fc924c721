// The sections of a Pairs report.
const CALL_COLOURS = { isoform: colourOf(1), paralog: colourOf(0) };

function showFeatures() {
  const holder = byId("feature-charts");
  if (!data.features.length) return html(holder, "p", {}, "No two sequences are similar.");
  legend(holder, Object.keys(CALL_COLOURS), swatches(Object.values(CALL_COLOURS)));
  const charts = html(holder, "div", { class: "charts" });
  for (const { name, meaning, most, shares } of data.features) {
    const limits = { x: [0, most], y: [0, 1.05 * largest([0.01, ...Object.values(shares).flat()])] };
    const { svg, x, y } = chart(charts, { title: name, subtitle: meaning, height: 170, ...limits });
    for (const [call, values] of Object.entries(shares).reverse()) {
      const edges = range(values.length + 1).map((index) => (most * index) / values.length);
      const paint = { stroke: CALL_COLOURS[call], fill: CALL_COLOURS[call], "fill-opacity": 0.35 };
      shape(svg, "path", { d: `M${x(0)},${y(0)}L${steps(edges, values, x, y)}V${y(0)}`, ...paint });
    }
  }
}

function showSizes(counts, title, xLabel, yLabel) {
  const xTicks = counts.map((_, index) => [index, `${index + 1}${index + 1 === counts.length ? "+" : ""}`]);
  const limits = { x: [-0.6, counts.length - 0.4], y: [0, 1.1 * largest([1, ...counts])], leastStep: 1 };
  const { svg, x, y } = chart(byId("size-charts"), { title, xLabel, yLabel, width: 530, xTicks, ...limits });
  counts.forEach((count, index) => {
    box(svg, x(index - 0.4), y(count), x(index + 0.4), y(0), colourOf(0));
    if (count) label(svg, x(index), y(count) - 8, formatted(count), "middle", { class: "halo" });
  });
}

function openPair(row) {
  const { pairs } = data, holder = byId("pair"), chance = pairs.p_paralog[row];
  const verdict = pairs.call[row] + (chance === null ? "" : `; probability of paralogs ${formatted(chance)}`);
  holder.replaceChildren();
  html(html(holder, "h3", {}, `${pairs.id_a[row]} and ${pairs.id_b[row]}`), "small", {}, verdict);
  html(holder, "p", { class: "note" }, "The first protein is above. | marks a match, and : a similar residue.");
  html(holder, "pre", {}, pairs.alignment[row]);
}

function showPairs() {
  const { pairs } = data;
  const texts = [["First", "id_a"], ["Second", "id_b"], ["Call", "call"]];
  const numbers = ["p_paralog", "ss", "iccb", "mmf", "eld", "identity"].filter((name) => pairs[name].some((value) => value !== null));
  const columns = [
    ...texts.map(([title, name]) => ({ title, values: pairs[name] })),
    ...numbers.map((name) => ({ title: name, values: pairs[name], isNumber: true })),
  ];
  listing(byId("pair-table"), columns, { hint: "Search by id or call", open: openPair, detail: byId("pair") });
}

showFeatures();
showSizes(data.gene_sizes, "Gene sizes", "Sequences in the gene", "Genes");
showSizes(data.family_sizes, "Family sizes", "Genes in the family", "Families");
showPairs();
