// The sections of a test's report that follow its genes and events.
function showEventKinds() {
  const kinds = data.event_kinds.filter(({ counts }) => counts.some(Boolean)), holder = byId("event-kinds"), fills = [colourOf(0), colourOf(4), PALE];
  const names = ["annotated", "novel", "unknown"];
  const totals = kinds.map(({ counts }) => counts[0] + counts[1] + counts[2]);
  if (!kinds.length) return;
  legend(holder, names, swatches(fills));
  const svg = canvas(holder, 680, 24 * kinds.length, "Events by kind"), x = scale([0, largest(totals)], [170, 625]);
  kinds.forEach(({ name, counts }, row) => {
    let done = 0;
    label(svg, 162, 24 * row + 12, name, "end", { "font-size": 13 });
    counts.forEach((count, part) => box(svg, x(done), 24 * row + 4, x((done += count)), 24 * row + 20, fills[part], `${count} ${names[part]}`));
    label(svg, x(done) + 6, 24 * row + 12, formatted(done), "start", { "font-size": 12 });
  });
}

function listSamples() {
  const { samples } = data, groups = samples.group.map((group) => data.groups[group]);
  const repeatsGroup = (name) => samples[name].every((value, row) => value === groups[row]);
  const covariates = Object.keys(samples).filter((name) => name.startsWith("sheet_") && !repeatsGroup(name));
  const number = (title, name) => ({ title, values: samples[name], isNumber: true });
  const columns = [
    { title: "Sample", values: samples.sample },
    { title: "Group", values: groups },
    ...covariates.map((name) => ({ title: name.slice("sheet_".length), values: samples[name] })),
    { title: "Library", values: samples.strandedness },
    number("Read length", "read_length"),
    number("Exonic counts", "exonic_counts"),
    number("Weight", "weight"),
  ].filter(({ values }) => values?.some((value) => value !== null));
  if (samples.flags) columns.push({ title: "Flags", values: samples.flags, text: (flags) => flags || "none" });
  const isStrong = (row) => Boolean(samples.own_flags[row]), rows = range(groups.length).sort((a, b) => isStrong(b) - isStrong(a));
  listing(byId("sample-table"), columns, { hint: "Search by name, group, covariate or flag", rows, isStrong, rowsAPage: 12 });
}

function showFates() {
  const { samples } = data, holder = byId("fates");
  const fates = data.fates.filter((fate) => samples[fate].some(Boolean));
  if (!fates.length) return;
  const palette = ["#c9d3dd", "#882255", "#44AA99", "#DDCC77", "#332288", "#CC6677", "#117733", "#88CCEE", INK];
  const fills = fates.map((fate) => palette[data.fates.indexOf(fate)]);
  const order = range(samples.sample.length).sort((a, b) => samples.group[a] - samples.group[b]);
  const sizes = data.groups.map((_, group) => samples.group.filter((own) => own === group).length);
  let passed = 0;
  const xTicks = sizes.map((size, group) => [(passed += size) - size / 2, shortened(data.groups[group], 14)]);
  const options = { title: "Read fates", width: 1380, height: 180, x: [0, order.length], y: [0, 100], xTicks };
  const { svg, x, y } = chart(holder, { ...options, turned: sizes.length > 10, yLabel: "% of records" });
  const gap = order.length < 150 ? 0.06 : 0;
  order.forEach((sample, place) => {
    let done = 0;
    fates.forEach((fate, index) => {
      const share = (100 * samples[fate][sample]) / (samples.records[sample] || 1), below = done;
      const tip = `${samples.sample[sample]}: ${formatted(samples[fate][sample])} ${fate}`;
      if (share) box(svg, x(place + gap), y((done += share)), x(place + 1 - gap), y(below), fills[index], tip).setAttribute("shape-rendering", "crispEdges");
    });
  });
  for (const [middle, group] of xTicks.slice(1).map(([tick], index) => [tick, index + 1])) {
    line(svg, x(middle - sizes[group] / 2), y(100) - 4, x(middle - sizes[group] / 2), y(0) + 8, INK);
  }
  legend(holder, fates.map((fate) => fate.replace("_", " ")), swatches(fills));
}

function showSamples() {
  const { samples } = data, holder = html(byId("sample-charts"), "div", { class: "charts" });
  const size = { width: 330, height: 220 };
  if (data.explained[0]) {
    const [xLabel, yLabel] = data.explained.map((share, index) => `PC${index + 1} (${Math.round(100 * share)}%)`);
    const text = { title: "PCA of usage", subtitle: "Not adjusted for covariates or artefacts", xLabel, yLabel };
    const { svg, x, y } = chart(holder, { ...size, ...text, x: padded(samples.pc1), y: padded(samples.pc2) });
    const radius = samples.sample.length > 80 ? 2.2 : 3.5;
    samples.sample.forEach((name, row) => marker(svg, x(samples.pc1[row]), y(samples.pc2[row]), samples.group[row], radius, name));
    samples.own_flags.forEach((flags, row) => {
      if (flags) shape(svg, "circle", { class: "flagged", cx: x(samples.pc1[row]), cy: y(samples.pc2[row]), r: radius + 4, fill: "none", stroke: INK });
    });
  }
  const measures = [
    ["Depth", "Millions of counts in exon windows", samples.exonic_counts.map((count) => count / 1e6)],
    ["Strandedness", "Share of reads in sense; 0.5 is unstranded", samples.sense_share, [0, 1]],
    ["Read length", "Bases", samples.read_length],
    ["Fragment length", "Bases", samples.fragment_length],
    ["3' bias", "Log gain a kilobase, against the average library", samples.three_prime_bias],
    ["Intronic background", "Log ratio to exons, against the average library", samples.intronic_background],
    ["Flanking background", "Log ratio to exons, against the average library", samples.flanking_background],
    ["Longer 3' ends", "Log coverage, against the average library", samples.three_prime_extension],
    ["Duplication", "Log of counting noise, against the median library", samples.duplication],
  ];
  for (const [title, subtitle, values, limits] of measures) {
    if (!values || !(smallest(values) < largest(values))) continue;
    strips(chart(holder, { ...size, title, subtitle, ...groupAxis(275), y: limits ?? padded(values) }), values);
  }
  legend(byId("sample-charts"), data.groups, (svg, group) => marker(svg, 6, 6.5, group, 4.5));
}

// A section that is drawn for one model at a time.
function byModel(parent, models, draw, nothing) {
  if (!models.length) return html(parent, "p", {}, nothing);
  const controls = html(parent, "label", { class: "controls" }, "Model");
  const menu = html(controls, "select"), holder = html(parent, "div");
  for (const model of models) html(menu, "option", {}, model);
  menu.onchange = () => {
    holder.replaceChildren();
    draw(holder, menu.value);
  };
  menu.onchange();
}

function drawCalibration(holder, model) {
  const parts = data.calibration[model], charts = html(holder, "div", { class: "charts" });
  for (const { title, subtitle, real, permuted } of parts.filter((part) => part.real)) {
    const edges = range(real.length + 1).map((index) => index / real.length);
    const chance = permuted ?? real.map(() => real.reduce((sum, count) => sum + count) / real.length);
    const limits = { x: [0, 1], y: [0, 1.05 * largest([...real, ...chance, 1])], leastStep: 1 };
    const { svg, x, y } = chart(charts, { title, subtitle, ...limits, xLabel: "p-value", yLabel: "Genes" });
    real.forEach((count, bin) => {
      const tip = `${formatted(count)} real, ${formatted(chance[bin])} by chance`;
      box(svg, x(edges[bin]) + 0.5, y(count), x(edges[bin + 1]) - 0.5, y(0), colourOf(5), tip);
    });
    shape(svg, "path", { d: `M${steps(edges, chance, x, y)}`, fill: "none", stroke: INK, "stroke-width": 1.5 });
  }
  const names = ["real labels", parts[0].permuted ? "permuted labels" : "expected by chance (this test draws no permutations)"];
  legend(holder, names, (svg, index) => box(svg, 0, 5 * index, 12, 12 - 5 * index, [colourOf(5), INK][index]));
}

function drawImportanceAlong(holder, model) {
  const table = data.importance, charts = html(holder, "div", { class: "charts" });
  const own = range(table.model.length).filter((row) => table.model[row] === model && table.mean_decile[row] !== null);
  const reach = (row, sign) => Math.min(10, Math.max(1, table.mean_decile[row] + sign * table.standard_error[row]));
  const limits = padded([5.5, ...own.flatMap((row) => [reach(row, -1), reach(row, 1)])]);
  const kindOf = (row) => ({ exon: 0, intron: 2 })[table.kind[row]] ?? 1;
  for (const end of ["5'", "3'"]) {
    const rows = own.filter((row) => table.end[row] === end), regions = new Map();
    if (!rows.length) continue;
    for (const row of rows.filter((other) => table.kind[other] !== "intron")) {
      const name = table.kind[row] === "exon" ? String(table.number[row]) : "flank";
      regions.set(name, [...(regions.get(name) ?? []), table.position[row]]);
    }
    const xTicks = [...regions].map(([name, places]) => [(smallest(places) + largest(places)) / 2, name]);
    const text = { title: `From the ${end} end`, xLabel: `Exon, counted from the ${end} end`, yLabel: "Mean decile" };
    const across = padded(rows.map((row) => table.position[row]), 0.02);
    const { svg, x, y } = chart(charts, { ...text, width: 530, height: 240, x: across, y: limits, xTicks });
    line(svg, x(across[0]), y(5.5), x(across[1]), y(5.5), GREY, { "stroke-dasharray": "4 3" });
    for (const row of rows) {
      const at = x(table.position[row]), tip = `${table.kind[row]} ${table.number[row] || ""}, window ${table.window[row]}: ${table.genes[row]} genes`;
      line(svg, at, y(reach(row, -1)), at, y(reach(row, 1)), colourOf(kindOf(row)), { opacity: 0.5 });
      marker(svg, at, y(table.mean_decile[row]), kindOf(row), 3, tip);
    }
  }
  legend(holder, ["exon", "flank", "intron"], (svg, index) => marker(svg, 6, 6.5, index, 4.5));
}

showEventKinds();
listSamples();
showFates();
showSamples();
byModel(byId("calibration-charts"), Object.keys(data.calibration), drawCalibration, "No gene has a p-value.");
byModel(byId("importance-charts"), [...new Set(data.importance.model)], drawImportanceAlong, "This takes called genes with several exons, counted in windows.");
