// Shapes, scales and axes.
const INK = "#22272e", GREY = "#6b7480", PALE = "#aab1ba", RULE = "#e6e9ed";

const largest = (values) => values.reduce((most, value) => Math.max(most, value ?? most), -Infinity);
const smallest = (values) => values.reduce((least, value) => Math.min(least, value ?? least), Infinity);
const colourOf = (group) => data.colours[group % data.colours.length];
const shortened = (text, most) => (text.length > most ? text.slice(0, most - 1) + "…" : text);
const scale = ([low, high], [from, to]) => (value) => from + ((value - low) / (high - low || 1)) * (to - from);

function shape(parent, tag, attributes = {}, text) {
  return attach(parent, document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, text);
}

function canvas(parent, width, height, name) {
  return shape(parent, "svg", { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": name });
}

function line(svg, x1, y1, x2, y2, stroke, more = {}) {
  return shape(svg, "line", { x1, y1, x2, y2, stroke, ...more });
}

function box(svg, left, top, right, bottom, fill, tip) {
  const size = { width: Math.max(0, right - left), height: Math.max(0, bottom - top) };
  const rectangle = shape(svg, "rect", { x: left, y: top, ...size, fill });
  if (tip) shape(rectangle, "title", {}, tip);
  return rectangle;
}

function label(svg, x, y, text, anchor = "middle", more = {}) {
  return shape(svg, "text", { x, y, "text-anchor": anchor, dy: "0.35em", ...more }, text);
}

// Groups differ in shape as well as in colour.
function marker(svg, x, y, group, radius, tip) {
  const corners = [0, 3, 4, 5][group % 4];
  const style = { fill: colourOf(group), "fill-opacity": 0.75 };
  const points = range(corners).map((corner) => {
    const angle = (2 * Math.PI * corner) / corners;
    return `${x + 1.3 * radius * Math.sin(angle)},${y - 1.3 * radius * Math.cos(angle)}`;
  });
  const mark = corners
    ? shape(svg, "polygon", { points: points.join(" "), ...style })
    : shape(svg, "circle", { cx: x, cy: y, r: radius, ...style });
  if (tip) shape(mark, "title", {}, tip);
}

function legend(parent, names, draw) {
  const holder = html(parent, "div", { class: "legend" });
  names.forEach((name, index) => {
    const entry = html(holder, "span");
    draw(canvas(entry, 12, 12, "key"), index);
    entry.append(name);
  });
}

const swatches = (colours) => (svg, index) => box(svg, 0, 0, 12, 12, colours[index]);

function roundTicks([low, high], count = 4, leastStep = 0) {
  const rough = Math.max((high - low) / count, leastStep) || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.8);
  const first = Math.ceil(low / step - 1e-9);
  return range(Math.floor(high / step + 1e-9) - first + 1).map((index) => Number(((first + index) * step).toPrecision(10)) + 0);
}

function padded(values, share = 0.07) {
  const low = smallest(values), high = largest(values), margin = (high - low) * share || 0.5;
  return [low - margin, high + margin];
}

function figure(parent, title, subtitle, width) {
  const holder = html(parent, "figure", { style: `width:${width}px` });
  const caption = html(holder, "figcaption", {}, title);
  if (subtitle) html(caption, "small", {}, subtitle);
  return holder;
}

// Axes and a grid inside the given bounds. xTicks are [value, text] pairs.
function axes(svg, [left, top, right, bottom], options) {
  const x = scale(options.x, [left, right]), y = scale(options.y, [bottom, top]);
  for (const tick of roundTicks(options.y, 4, options.leastStep)) {
    line(svg, left, y(tick), right, y(tick), RULE);
    label(svg, left - 5, y(tick), formatted(tick), "end", { fill: GREY });
  }
  line(svg, left, bottom, right, bottom, GREY);
  for (const [tick, text] of options.xTicks ?? roundTicks(options.x).map((own) => [own, formatted(own)])) {
    const turn = options.turned ? { transform: `rotate(-35 ${x(tick)} ${bottom + 9})` } : {};
    line(svg, x(tick), bottom, x(tick), bottom + 3, GREY);
    label(svg, x(tick), bottom + 12, text, options.turned ? "end" : "middle", { fill: GREY, ...turn });
  }
  if (options.xLabel) label(svg, (left + right) / 2, bottom + 29, options.xLabel);
  if (options.yLabel) label(svg, 0, 0, options.yLabel, "middle", { transform: `translate(${left - 46} ${(top + bottom) / 2}) rotate(-90)` });
  return { svg, x, y };
}

function chart(parent, options) {
  const { width = 255, height = 200 } = options;
  const svg = canvas(figure(parent, options.title, options.subtitle, width), width, height, options.title);
  return axes(svg, [options.yLabel ? 54 : 42, 10, width - 12, height - (options.turned ? 58 : 38)], options);
}

// The outline of a histogram, as the commands of a path after its first letter.
function steps(edges, values, x, y) {
  return values.map((value, index) => `${x(edges[index])},${y(value)}L${x(edges[index + 1])},${y(value)}`).join("L");
}

function groupAxis(width) {
  const names = data.groups.map((name) => shortened(name, 12));
  const turned = names.length * largest(names.map((name) => name.length)) * 6.5 > width;
  return { x: [-0.6, names.length - 0.4], xTicks: names.map((name, group) => [group, name]), turned };
}

// A value of each sample, by group, with each group's median.
function strips({ svg, x, y }, values) {
  data.groups.forEach((_, group) => {
    const own = range(values.length).filter((sample) => data.samples.group[sample] === group && values[sample] !== null);
    own.forEach((sample, rank) => {
      const offset = (((rank * 0.618 + 0.5) % 1) - 0.5) * 0.55;
      const tip = `${data.samples.sample[sample]}: ${formatted(values[sample])}`;
      marker(svg, x(group + offset), y(values[sample]), group, values.length > 80 ? 1.8 : 3, tip);
    });
    const sorted = own.map((sample) => values[sample]).sort((a, b) => a - b);
    const median = (sorted[(own.length - 1) >> 1] + sorted[own.length >> 1]) / 2;
    if (own.length) line(svg, x(group - 0.36), y(median), x(group + 0.36), y(median), INK, { "stroke-width": 1.5 });
  });
}
