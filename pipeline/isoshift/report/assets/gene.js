// A gene's picture, from the numbers of report/gene_figure.py.
const GENE = { width: 1046, left: 130, right: 830, coverage: 78, level: 20, row: 15, importance: 48 };

function drawGene(parent, gene) {
  const levels = Math.max(0, ...gene.arcs.map((arc) => arc.level));
  const groupHeight = GENE.coverage + GENE.level * (levels + 0.8);
  const modelTop = 22 + groupHeight * data.groups.length;
  const stripsTop = modelTop + GENE.row * (gene.transcripts.length + 2.4);
  const bottom = stripsTop + GENE.importance * Object.keys(gene.importance).length;
  const svg = canvas(parent, GENE.width, bottom + 38, `Coverage and junctions of ${gene.title}`);
  const x = scale([0, 1], [GENE.left, GENE.right]);

  gene.masked.forEach((masked, w) => masked && box(svg, x(gene.edges[w]), 22, x(gene.edges[w + 1]), bottom, "#ececec"));
  for (const { span } of gene.events) box(svg, x(span[0]), 22, x(span[1]), bottom, "#fbf0c4");
  label(svg, GENE.left, 9, gene.measure, "start");
  data.groups.forEach((_, group) => {
    const base = 22 + group * groupHeight + GENE.coverage;
    drawCoverage(svg, gene, group, x, base);
    drawArcs(svg, gene, group, x, base);
  });
  drawModel(svg, gene, x, modelTop);
  Object.keys(gene.importance).forEach((model, index) => drawImportance(svg, gene, model, x, stripsTop + (index + 1) * GENE.importance));
  line(svg, GENE.left, bottom, GENE.right, bottom, GREY);
  for (const [place, text] of gene.ticks) {
    line(svg, x(place), bottom, x(place), bottom + 4, GREY);
    label(svg, x(place), bottom + 13, text, "middle", { fill: GREY });
  }
  label(svg, x(0.5), bottom + 30, gene.axis);

  label(svg, 970, 9, shortened(gene.top_window, 24));
  const side = { ...groupAxis(140), y: [0, 1.05 * largest([0, ...gene.top_values]) || 1], yLabel: `${gene.measure} by sample` };
  strips(axes(svg, [900, 22, GENE.width - 4, Math.min(bottom - 20, 270)], side), gene.top_values);
}

function drawCoverage(svg, gene, group, x, base) {
  const shifted = (own, sign) => gene.mean[own].map((mean, w) => mean + sign * gene.spread[own][w]);
  const top = largest([0, ...data.groups.flatMap((_, own) => shifted(own, 1).filter((_, w) => !gene.masked[w]))]) || 1;
  const y = (value) => base - GENE.coverage * Math.sqrt(Math.min(Math.max(value, 0) / top, 1) || 0);
  const colour = colourOf(group), outline = steps(gene.edges, gene.mean[group], x, y);
  const floor = steps([...gene.edges].reverse(), shifted(group, -1).reverse(), x, y);
  shape(svg, "path", { d: `M${x(0)},${base}L${outline}V${base}Z`, fill: colour, opacity: 0.12 });
  shape(svg, "path", { d: `M${steps(gene.edges, shifted(group, 1), x, y)}L${floor}Z`, fill: colour, opacity: 0.35 });
  shape(svg, "path", { d: `M${outline}`, fill: "none", stroke: colour, "stroke-width": 1.4 });
  line(svg, x(0), base, x(1), base, GREY);
  const most = [1000, 100, 20, 4, 1, 0.4, 0.1, 0.01, 0].find((tick) => tick <= top) ?? 0;
  for (const tick of [0, most / 4, most]) label(svg, x(0) - 5, y(tick), formatted(tick), "end", { fill: GREY });
  const size = data.samples.group.filter((own) => own === group).length;
  const name = label(svg, x(0) - 36, base - 46, shortened(data.groups[group], 13), "end", { fill: colour, "font-weight": 700, "font-size": 12 });
  shape(name, "title", {}, data.groups[group]);
  label(svg, x(0) - 36, base - 31, `n = ${size}`, "end", { fill: GREY });
}

function drawArcs(svg, gene, group, x, base) {
  const most = largest(gene.arcs.flatMap((arc) => arc.reads));
  const arcs = gene.arcs.filter((arc) => arc.reads[group]);
  for (const arc of arcs) {
    const [left, right] = arc.span.map(x), pull = base + ((arc.level - 0.25) * GENE.level * 4) / 3;
    const curve = shape(svg, "path", {
      d: `M${left},${base}C${left},${pull} ${right},${pull} ${right},${base}`,
      fill: "none",
      stroke: colourOf(group),
      "stroke-width": 0.7 + 1.8 * Math.sqrt(arc.reads[group] / most),
      "stroke-dasharray": arc.novel ? "4 2" : "none",
    });
    shape(curve, "title", {}, `${arc.name}: ${arc.reads[group]} reads a sample`);
  }
  for (const arc of arcs.filter((own) => own.labelled)) {
    const reads = arc.reads[group], text = reads.toFixed(reads >= 9.95 ? 0 : reads >= 0.1 ? 1 : 2);
    const style = { class: "halo", "font-size": 10, "font-weight": arc.in_event ? 700 : 400 };
    label(svg, x((arc.span[0] + arc.span[1]) / 2), base + (arc.level + 0.17) * GENE.level, text, "middle", style);
  }
}

function drawModel(svg, gene, x, top) {
  const y = (row) => top + (row + 0.5) * GENE.row;
  const name = (row, text, fill) => label(svg, x(0) - 8, y(row), shortened(text, 20), "end", { fill, "font-size": 10 });
  if (gene.events.length) name(0, "Events", INK);
  gene.events.forEach(({ span, name: kind }, index) => {
    box(svg, x(span[0]), y(0) - 3.5, Math.max(x(span[1]), x(span[0]) + 1.5), y(0) + 3.5, "#E69F00", kind);
    label(svg, x(span[1]) + 3, y(0), index + 1, "start", { "font-weight": 700 });
  });
  name(1, "Windows", INK);
  const gap = Math.min(0.4, 100 / gene.kinds.length);
  gene.kinds.forEach((kind, w) => {
    const [half, fill] = kind === "exon" || kind === "feature" ? [5.5, INK] : [2, PALE];
    box(svg, x(gene.edges[w]) + gap, y(1) - half, x(gene.edges[w + 1]) - gap, y(1) + half, fill, gene.labels[w]);
  });
  gene.transcripts.forEach(({ name: text, exons }, index) => {
    const middle = y(index + 2);
    name(index + 2, text, GREY);
    if (exons.length) line(svg, x(exons[0][0]), middle, x(exons.at(-1)[1]), middle, GREY);
    for (const [left, right] of exons) box(svg, x(left), middle - 4, x(right), middle + 4, GREY);
  });
}

function drawImportance(svg, gene, model, x, base) {
  const values = gene.importance[model], most = largest(values);
  const y = scale([0, most], [base, base - GENE.importance + 10]);
  values.forEach((value, w) => {
    const fill = gene.labels[w] === gene.top_window ? INK : PALE;
    if (value) box(svg, x(gene.edges[w]), y(value), x(gene.edges[w + 1]), base, fill, `${gene.labels[w]}: ${formatted(value)}`);
  });
  line(svg, x(0), base, x(1), base, GREY);
  label(svg, x(0) - 5, y(most), formatted(Number(most.toPrecision(2))), "end", { fill: GREY });
  label(svg, x(0) - 36, base - 25, model, "end");
  label(svg, x(0) - 36, base - 12, model === "scan" ? "-log10 p" : "importance", "end", { fill: GREY });
}
