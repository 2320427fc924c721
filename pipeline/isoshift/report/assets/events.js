// The table of events, with its filters and its volcano plot.
const MICROEXON = 27, SHORT = 300, VOLCANO = { width: 540, height: 210 };
const AFFECTED = new Set(["inclusion", "exclusion", "both"]);

function eventFilters(events, length) {
  const region = (...names) => (row) => names.includes(events.region[row]);
  const kinds = Object.entries(data.event_names).map(([kind, name]) => [name, (row) => events.event[row] === kind]);
  const changes = [0.05, 0.1, 0.2, 0.3, 0.5].map((least) => [`|ΔPSI| ≥ ${least}`, (row) => Math.abs(events.delta_psi[row]) >= least]);
  const between = (low, high) => (row) => length[row] > low && length[row] <= high;
  return {
    calls: [["Called or not"], ["Called", (row) => events.is_listed[row]]],
    kind: [["Any kind"], ...kinds],
    change: [["Any change"], ...changes],
    length: [["Any length"], [`Up to ${MICROEXON} bases`, between(0, MICROEXON)], [`${MICROEXON + 1} to ${SHORT} bases`, between(MICROEXON, SHORT)], [`Over ${SHORT} bases`, between(SHORT, Infinity)]],
    novelty: [["Novel or not"], ["Novel", (row) => events.novel[row] === true], ["Annotated", (row) => events.novel[row] === false]],
    consequence: [
      ["Any consequence"],
      ["Changes the protein", region("start_codon", "coding", "stop_codon")],
      ["Keeps the frame", (row) => events.frame[row] === "kept"],
      ["Shifts the frame", (row) => events.frame[row] === "shifted"],
      ["Premature stop", (row) => AFFECTED.has(events.premature_stop[row])],
      ["Nonsense-mediated decay", (row) => AFFECTED.has(events.nmd[row])],
      ["In the 5' UTR", region("five_prime_utr")],
      ["In the 3' UTR", region("three_prime_utr")],
      ["Non-coding", region("noncoding")],
    ],
  };
}

function consequenceOf(events, row) {
  if (AFFECTED.has(events.nmd[row])) return "NMD";
  if (AFFECTED.has(events.premature_stop[row])) return "premature stop";
  return { kept: "in frame", shifted: "frameshift" }[events.frame[row]] ?? data.regions[events.region[row]] ?? null;
}

// Returns {show(found)}, as the genes' view does.
async function eventView(parent) {
  const events = await unpack("events"), all = range(events.gene.length);
  const length = all.map((row) => (events.start[row] === null ? null : events.end[row] - events.start[row] + 1));
  const names = events.gene.map((gene) => data.genes.gene_name[gene]), comparisons = new Set(events.comparison.filter(Boolean));
  const controls = html(parent, "div", { class: "controls filters" }), menus = [];
  for (const [name, choices] of Object.entries(eventFilters(events, length))) {
    const offered = choices.filter(([, passes]) => !passes || all.some(passes));
    if (offered.length < 2) continue;
    const menu = html(controls, "select", { id: `filter-${name}`, "aria-label": `Filter by ${name}` });
    for (const [text] of offered) html(menu, "option", {}, text);
    if (name === "calls") menu.selectedIndex = 1;
    menu.onchange = () => show(found);
    menus.push({ menu, offered });
  }
  const xLabel = comparisons.size === 1 ? `ΔPSI (${[...comparisons][0]})` : "ΔPSI";
  const plot = volcano(parent, events, names, xLabel, (row) => table.choose(row));
  const columns = [
    { title: "Gene", values: names },
    { title: "Event", values: all.map((row) => `${events.novel[row] ? "novel " : ""}${data.event_names[events.event[row]]}`) },
    { title: "Bases", values: length, isNumber: true },
    { title: "Consequence", values: all.map((row) => consequenceOf(events, row)) },
    { title: "ΔPSI", values: events.delta_psi, isNumber: true, text: signed },
    ...(comparisons.size > 1 ? [{ title: "Direction", values: events.direction }] : []),
    { title: "q", values: events.q_value, isNumber: true, text: chance },
  ];
  const { gene, is_listed, ...rest } = events;
  const table = pagedTable(parent, columns.filter(({ title, values }) => title === "Gene" || values.some((value) => value !== null)), {
    isStrong: (row) => is_listed[row],
    saved: () => ["shown_events.tsv", { gene_id: gene.map((own) => data.genes.gene_id[own]), gene_name: names, ...rest, called: is_listed }],
    open(row) {
      plot.mark(row);
      visit(gene[row], events.event_id[row]);
    },
  });
  const order = all.toSorted((a, b) => (events.q_value[a] ?? 2) - (events.q_value[b] ?? 2));
  let found;

  function show(search) {
    found = search;
    const tests = menus.map(({ menu, offered }) => offered[menu.selectedIndex][1]).filter(Boolean);
    for (const { menu } of menus) menu.classList.toggle("active", menu.selectedIndex > 0);
    const sought = found.rows ? order.filter((row) => found.rows.has(gene[row])) : order;
    const rows = sought.filter((row) => tests.every((passes) => passes(row)));
    plot.show(rows);
    table.show(rows, rows.find((row) => gene[row] === found.best), sought.length ? "No event passes the filters" : "No match");
  }
  return { show };
}

function volcano(parent, events, names, xLabel, choose) {
  const hasP = events.p_value.some((value) => value !== null), values = hasP ? events.p_value : events.q_value;
  const placed = range(values.length).filter((row) => values[row] !== null && events.delta_psi[row] !== null);
  if (!placed.length) return { show() {}, mark() {} };
  const heights = values.map((value) => -Math.log10(Math.max(value ?? 1, 1e-300))), reach = 1.05 * largest([0.05, ...placed.map((row) => Math.abs(events.delta_psi[row]))]);
  const holder = html(parent, "div", { id: "volcano" }), svg = canvas(holder, VOLCANO.width, VOLCANO.height, "Volcano plot of the events");
  const limits = { x: [-reach, reach], y: [0, 1.05 * Math.max(2, largest(heights))], xLabel, yLabel: `−log10 ${hasP ? "p" : "q"}` };
  const { x, y } = axes(svg, [54, 8, VOLCANO.width - 12, VOLCANO.height - 38], limits);
  const xs = events.delta_psi.map(x), ys = heights.map(y), isPlaced = new Set(placed);
  const higher = (row) => data.groups.findIndex((group) => events.direction[row]?.startsWith(`${group} > `));
  const colour = (row) => (!events.is_listed[row] ? GREY : higher(row) < 0 ? INK : colourOf(higher(row)));
  // One path for each colour, with one dot a pixel, stays quick at any number of events.
  const dots = (layer, rows, stroke, width) => {
    const d = [...new Set(rows.map((row) => `M${Math.round(xs[row])} ${Math.round(ys[row])}h0`))].join("");
    shape(layer, "path", { d, stroke, "stroke-width": width, "stroke-linecap": "round", "stroke-opacity": 0.85 });
  };
  dots(svg, placed, "#d5dae0", 3.5);
  const layer = shape(svg, "g", { class: "shown" }), ring = shape(svg, "circle", { r: 0, fill: "none", stroke: INK, "stroke-width": 1.5 });
  const tip = label(svg, 0, 0, "", "middle", { class: "halo", "pointer-events": "none" });
  let shown = [];

  function nearest({ clientX, clientY }) {
    const at = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    let best, least = 10 ** 2;
    for (const row of shown) {
      const distance = (xs[row] - at.x) ** 2 + (ys[row] - at.y) ** 2;
      if (distance < least) [best, least] = [row, distance];
    }
    return best;
  }
  svg.onmousemove = svg.onmouseleave = (event) => {
    const row = nearest(event), isLeft = xs[row] < VOLCANO.width / 2;
    svg.style.cursor = row === undefined ? "" : "pointer";
    tip.textContent = row === undefined ? "" : shortened(names[row], 30);
    if (row !== undefined) attach(svg, tip, { x: xs[row] + (isLeft ? 8 : -8), y: ys[row], "text-anchor": isLeft ? "start" : "end" });
  };
  svg.onclick = (event) => nearest(event) === undefined || choose(nearest(event));
  const groups = [...new Set(placed.filter((row) => events.is_listed[row]).map(higher))].filter((group) => group >= 0).sort((a, b) => a - b);
  legend(holder, [...groups.map((group) => `higher in ${data.groups[group]}`), "not called", "filtered out"], (key, index) => {
    shape(key, "circle", { cx: 6, cy: 6, r: 4, fill: [...groups.map(colourOf), GREY, "#d5dae0"][index] });
  });
  return {
    show(rows) {
      shown = rows.filter((row) => isPlaced.has(row));
      const colours = new Map([[GREY, []]]);
      for (const row of shown) (colours.get(colour(row)) ?? colours.set(colour(row), []).get(colour(row))).push(row);
      layer.replaceChildren();
      for (const [stroke, own] of colours) dots(layer, own, stroke, shown.length > 500 ? 3.5 : 5.5);
    },
    mark: (row) => attach(svg, ring, isPlaced.has(row) ? { cx: xs[row], cy: ys[row], r: 6 } : { r: 0 }),
  };
}
