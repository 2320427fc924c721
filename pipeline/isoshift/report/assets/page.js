// Elements, packed data and downloads. Text only ever enters the page through textContent.
const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

const byId = (id) => document.getElementById(id);
const range = (count) => Array.from({ length: count }, (_, index) => index);

function attach(parent, element, attributes, text) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text !== undefined) element.textContent = text;
  return parent.appendChild(element);
}

function html(parent, tag, attributes = {}, text) {
  return attach(parent, document.createElement(tag), attributes, text);
}

function formatted(value) {
  if (typeof value !== "number") return value ?? "";
  const size = Math.abs(value);
  if (size >= 100 || Number.isInteger(value)) return WHOLE.format(value);
  return size < 0.001 ? value.toExponential(1) : String(Number(value.toPrecision(3)));
}

async function unpack(name) {
  // A pack is whole once the parser has gone past it.
  while (document.readyState === "loading" && !byId(`pack-${name}`)?.nextSibling) await new Promise((done) => setTimeout(done, 10));
  const text = atob(byId(`pack-${name}`).textContent), bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

function download(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
