// Paints a scene of figure/scene.py, as figure/painting.py does for files.
const UNITS_A_POINT = 10, DOT_OPACITY = 0.75, DASHES = "25 15", DOTS_AN_INCH = 300;

const pointsOf = (numbers) => range(numbers.length / 2).map((index) => numbers.slice(2 * index, 2 * index + 2));
const stroked = (stroke, width, dashed) => ({ fill: "none", stroke, "stroke-width": width * UNITS_A_POINT, ...(dashed && { "stroke-dasharray": DASHES }) });

const PAINTERS = {
  boxes: (svg, fill, top, bottom, sides) => shape(svg, "path", { fill, d: pointsOf(sides).map(([left, right]) => `M${left},${top}H${right}V${bottom}H${left}Z`).join("") }),
  area: (svg, fill, opacity, points) => shape(svg, "polygon", { fill, "fill-opacity": opacity, points: points.join(" ") }),
  lines: (svg, colour, width, dashed, lines) => shape(svg, "path", { ...stroked(colour, width, dashed), d: lines.map((own) => `M${own.join(" ")}`).join("") }),
  curve: (svg, colour, width, dashed, [x, y, ...rest]) => shape(svg, "path", { ...stroked(colour, width, dashed), d: `M${x} ${y}C${rest.join(" ")}` }),
  dots(svg, fill, radius, xs, ys, samples) {
    samples.forEach((sample, index) => {
      const dot = shape(svg, "circle", { cx: xs[index], cy: ys[index], r: radius * UNITS_A_POINT, fill, "fill-opacity": DOT_OPACITY });
      shape(dot, "title", {}, [data.samples.sample[sample], data.samples.own_flags[sample]].filter(Boolean).join(": "));
    });
  },
  text(svg, fill, size, bold, anchor, angle, x, y, text) {
    const font = { "font-size": size * UNITS_A_POINT, ...(bold && { "font-weight": "bold" }) };
    shape(svg, "text", { x, y, fill, "text-anchor": anchor, ...font, ...(angle && { transform: `rotate(${-angle} ${x} ${y})` }) }, text);
  },
};

function paintScene(parent, { width, height, marks }, name) {
  const viewBox = `0 0 ${width * UNITS_A_POINT} ${height * UNITS_A_POINT}`, font = "Arial, 'Liberation Sans', Helvetica, sans-serif";
  const svg = shape(parent, "svg", { class: "scene", width: `${width}pt`, height: `${height}pt`, viewBox, "font-family": font, role: "img", "aria-label": name });
  shape(svg, "rect", { width: "100%", height: "100%", fill: "#fff" });
  for (const [kind, ...details] of marks) PAINTERS[kind](svg, ...details);
  return svg;
}

function svgText(svg) {
  const copy = svg.cloneNode(true);
  // A figure is passed on, and the samples' names would go with it unseen.
  for (const title of copy.querySelectorAll("title")) title.remove();
  return new XMLSerializer().serializeToString(copy);
}

const svgBlob = (svg) => new Blob([svgText(svg)], { type: "image/svg+xml" });

async function pngBlob(svg, { width, height }) {
  const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(svgText(svg))}` });
  const sheet = Object.assign(document.createElement("canvas"), { width: (width * DOTS_AN_INCH) / 72, height: (height * DOTS_AN_INCH) / 72 });
  await image.decode();
  sheet.getContext("2d").drawImage(image, 0, 0, sheet.width, sheet.height);
  return new Promise((done) => sheet.toBlob(done));
}
