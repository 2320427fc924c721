// Looking up a sequence, gene or family. Only the shards that hold the rows shown are opened.
const { rows_a_shard: ROWS_A_SHARD, starts: STARTS, reasons: REASONS } = data.lookup;
const MOST_MATCHES = 12, ROWS_AT_ONCE = 20, SHARDS_KEPT = 200;
const shards = new Map();
let requests = 0;

const some = (count, noun) => `${formatted(count)} ${noun}${count === 1 ? "" : "s"}`;
const addressOf = (row) => `#${row.table}=${encodeURIComponent(row.id)}`;
const linked = (sequence, distance) => rowOf("sequence", sequence.number + distance);

function shardOf(name) {
  if (!shards.has(name)) shards.set(name, unpack(name));
  if (shards.size > SHARDS_KEPT) shards.delete(shards.keys().next().value);
  return shards.get(name);
}

// A sequence's `items` are its comparisons, and those of a gene or family are its members.
async function rowOf(table, number) {
  const shard = Math.floor(number / ROWS_A_SHARD), place = number % ROWS_A_SHARD;
  const [ids, { rows, sizes, items }] = await Promise.all([shardOf(`${table}-ids-${shard}`), shardOf(`${table}-${shard}`)]);
  const cells = (columns, at) => Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, values[at]]));
  const first = sizes.slice(0, place).reduce((sum, size) => sum + size, 0);
  return { table, number, id: ids[place], ...cells(rows, place), items: range(sizes[place]).map((at) => cells(items, first + at)) };
}

// The first rows whose ids start with the text, or with `anywhere` hold it, in any letter case.
async function matching(table, text, anywhere, isWanted) {
  const sought = text.toLowerCase(), starts = STARTS[table].map((id) => id.toLowerCase()), found = [];
  const first = anywhere ? 0 : Math.max(0, starts.findLastIndex((id) => id < sought));
  for (let shard = first; shard < starts.length && found.length <= MOST_MATCHES && isWanted(); shard++) {
    if (!anywhere && starts[shard].slice(0, sought.length) > sought) break;
    (await shardOf(`${table}-ids-${shard}`)).forEach((id, place) => {
      if (id.toLowerCase()[anywhere ? "includes" : "startsWith"](sought)) found.push(shard * ROWS_A_SHARD + place);
    });
  }
  return Promise.all(found.slice(0, MOST_MATCHES + 1).map((number) => rowOf(table, number)));
}

// Text, and rows, which become links.
function say(element, ...pieces) {
  for (const piece of pieces.flat(Infinity)) {
    if (piece.table) html(element, "a", { href: addressOf(piece) }, piece.id);
    else element.append(piece);
  }
}

async function growingTable(parent, headings, items, cellsOf) {
  const table = html(html(parent, "div", { class: "scroll" }), "table"), head = html(table, "tr");
  for (const heading of headings) html(head, "th", {}, heading);
  const more = html(parent, "button");
  more.onclick = async () => {
    const shown = table.rows.length - 1, count = Math.max(ROWS_AT_ONCE, shown);
    more.disabled = true;
    for (const cells of await Promise.all(items.slice(shown, shown + count).map(cellsOf))) {
      const row = html(table, "tr");
      for (const cell of cells) say(html(row, "td"), cell);
    }
    more.textContent = `Show more (${formatted(items.length - shown - count)} left)`;
    more.disabled = false;
    if (shown + count >= items.length) more.remove();
  };
  await more.onclick();
}

async function whyInGene(sequence, gene) {
  if (sequence.status === "empty") return "Its record is empty, so it is a gene of its own.";
  if (gene.items.length === 1) {
    if (sequence.status === "no_orf") return "It has no reading frame, and nothing joins it to another sequence.";
    if (!sequence.items.length) return "No similar protein was found, and nothing else joins it to another sequence.";
    return "It was compared with similar proteins, and the evidence joins it to none of them.";
  }
  if (sequence.represents_gene) return "It represents the gene, and the others were joined to it.";
  if (sequence.joined_to) return ["It is joined to ", await linked(sequence, sequence.joined_to), ". ", REASONS[sequence.joined_by] ?? ""];
  // Results that do not record what joined each sequence still tell the kind of evidence.
  if (sequence.representative) return ["It is joined to ", await linked(sequence, sequence.representative), ". ", REASONS.duplicate];
  if (sequence.status === "no_orf") return "It has no reading frame, and shares its bases with another sequence of the gene.";
  const others = await Promise.all(sequence.items.map(async (own) => ({ ...own, row: await linked(sequence, own.other) })));
  const within = others.filter(({ row }) => row.gene === sequence.gene), isoform = within.find(({ call }) => data.lookup.calls[call] === "isoform");
  if (isoform) return ["It is joined to ", isoform.row, ". ", REASONS.protein];
  if (within.length) return "The alignments among the gene's proteins, taken together, favour one gene.";
  return "Others of the gene are its duplicates, or share its bases and have no reading frame.";
}

async function cautions(sequence) {
  const found = [];
  if (sequence.chimeric) {
    const second = sequence.chimeric_with ? [", that of ", await linked(sequence, sequence.chimeric_with)] : [];
    found.push(["It looks chimeric: it also holds coding sequence of a second gene", second, "."]);
  }
  if (sequence.undecided_with) {
    found.push(["Sequence cannot decide whether ", await linked(sequence, sequence.undecided_with), " is its allele or a young paralog."]);
  }
  return found;
}

function verdict(call, chance, isSameGene) {
  if (call === "twilight") return "Too small a share of their length matches for a call on this pair alone.";
  const odds = ` (probability of paralogs ${chance < 1 ? "under 1" : chance > 99 ? "over 99" : chance}%)`;
  const said = { isoform: "Called isoforms", paralog: "Called paralogs", uncertain: "Uncertain" }[call] + odds;
  if (call === "isoform" && !isSameGene) return `${said}, but other evidence keeps the two genes apart.`;
  return call === "paralog" && isSameGene ? `${said}, but other evidence puts both in one gene.` : `${said}.`;
}

async function showSequence(holder, sequence) {
  const gene = await rowOf("gene", sequence.gene);
  const protein = sequence.protein_length ? `protein of ${some(sequence.protein_length, "residue")}` : "no reading frame";
  html(html(holder, "h3", {}, sequence.id), "small", {}, protein);
  say(html(holder, "p", { id: "reason" }), "It belongs to ", gene, ". ", await whyInGene(sequence, gene));
  for (const caution of await cautions(sequence)) say(html(holder, "p", { class: "warning" }), caution);
  if (sequence.items.length) {
    const part = html(holder, "div", { id: "compared" });
    html(part, "h4", {}, "The most similar proteins, in its gene and in others");
    await growingTable(part, ["Sequence", "Gene", "Identity", "Verdict"], sequence.items, async (pair) => {
      const other = await linked(sequence, pair.other), isSameGene = other.gene === sequence.gene;
      const place = isSameGene ? "the same" : await rowOf("gene", other.gene);
      return [other, place, `${pair.identity}%`, verdict(data.lookup.calls[pair.call], pair.p_paralog, isSameGene)];
    });
  }
  await showGene(holder, gene, "h4");
}

async function showGene(holder, gene, heading = "h3") {
  if (heading === "h3" || gene.items.length > 1) {
    const part = html(holder, "div", { id: "members" });
    html(part, heading, {}, `${gene.id} has ${some(gene.items.length, "sequence")}`);
    await growingTable(part, ["Sequence", "Residues", "Why it is in the gene"], gene.items, async ({ member }) => {
      const sequence = await rowOf("sequence", member), notes = (await cautions(sequence)).map((own) => [" ", own]);
      return [sequence, formatted(sequence.protein_length), [await whyInGene(sequence, gene), notes]];
    });
  }
  if (gene.family < 0) html(holder, "p", { id: "family", class: "note" }, "The gene is the only one of its family.");
  else await showFamily(holder, await rowOf("family", gene.family), "h4");
}

async function showFamily(holder, family, heading = "h3") {
  const part = html(holder, "div", { id: "family" });
  html(part, heading, {}, `${family.id} has ${formatted(family.items.length)} related genes`);
  await growingTable(part, ["Gene", "Sequences", "One of them"], family.items, async ({ member }) => {
    const gene = await rowOf("gene", member);
    return [gene, formatted(gene.items.length), await rowOf("sequence", gene.items[0].member)];
  });
}

// The answer is built apart and then put in place, so that a slow lookup never replaces a later one.
async function lookUp(text, tables = Object.keys(STARTS)) {
  const request = ++requests, isWanted = () => request === requests, holder = document.createElement("div");
  byId("found").replaceChildren();
  byId("matches").textContent = text && "Searching…";
  if (!text) return;
  let found = (await Promise.all(tables.map((table) => matching(table, text, false, isWanted)))).flat();
  if (!found.length && tables.includes("sequence")) found = await matching("sequence", text, true, isWanted);
  const chosen = found.length === 1 ? found[0] : found.find((row) => row.id === text) ?? found.find((row) => row.id.toLowerCase() === text.toLowerCase());
  if (chosen) await { sequence: showSequence, gene: showGene, family: showFamily }[chosen.table](holder, chosen);
  if (!isWanted()) return;
  const others = found.filter((row) => row !== chosen), links = others.slice(0, MOST_MATCHES).map((row) => [row, " "]);
  byId("matches").textContent = !found.length ? `Nothing matches ${text}.` : chosen && others.length ? "Also: " : "";
  say(byId("matches"), links, others.length > MOST_MATCHES ? "and more" : "");
  byId("found").replaceChildren(...holder.childNodes);
  history.replaceState(null, "", chosen ? addressOf(chosen) : "#lookup");
}

function followAddress() {
  const [[table, id] = []] = new URLSearchParams(location.hash.slice(1));
  if (!id || !Object.hasOwn(STARTS, table)) return;
  byId("sought").value = id;
  byId("lookup").scrollIntoView();
  lookUp(id, [table]);
}

// A pasted FASTA header stands for its id.
byId("sought").oninput = ({ target }) => lookUp(target.value.trim().replace(/^>/, "").split(/\s/)[0]);
addEventListener("hashchange", followAddress);
followAddress();
