// Draws the cluster that the address names. Users' text only ever becomes text nodes.

let data;
const view = document.getElementById("cluster");
const index = document.getElementById("table-summary");
const FONT = { size: 10, family: "Arial, Helvetica, sans-serif" };
const LINE = 12;
const MOST_NAMED = 50;
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${FONT.size}px ${FONT.family}`;

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const widthOf = (text) => ruler.measureText(text).width;
const rounded = (value) => String(Number(value.toPrecision(3))).replace("-", "−");

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function text(words, x, y, anchor = "start", turn = 0) {
  const transform = `translate(${x} ${y}) rotate(${turn})`;
  return svg("text", { transform, y: 3.5, "text-anchor": anchor }, words);
}

/** A long name loses its middle. */
function shortened(name, widest) {
  const letters = [...name];
  let shown = name;
  for (let kept = Math.min(letters.length >> 1, 40); kept > 1 && widthOf(shown) > widest; ) {
    kept -= 1;
    shown = `${letters.slice(0, kept).join("")}…${letters.slice(-kept).join("")}`;
  }
  return shown;
}

/** The mean profile, then those of the members. */
function profilesOf({ cells, low, high }) {
  const step = (high - low) / (data.levels.length - 1);
  const values = [...cells].map((cell) => (cell === " " ? NaN : low + step * data.levels.indexOf(cell)));
  const width = data.columns.length;
  return Array.from({ length: values.length / width }, (_, row) =>
    values.slice(row * width, (row + 1) * width));
}

/** Rows of values as an image. Each cell is several pixels, so that no editor blurs it. */
function heat(rows, place) {
  const { low, high, colours, missing } = data.scale;
  const canvas = html("canvas", { width: rows[0].length * 6, height: rows.length * 6 });
  const pen = canvas.getContext("2d");
  rows.forEach((row, y) => row.forEach((value, x) => {
    const share = Math.min(Math.max((value - low) / (high - low), 0), 1);
    const colour = colours[Math.round(share * (colours.length - 1))];
    pen.fillStyle = colour ? `rgb(${colour.slice(0, 3)})` : missing;
    pen.fillRect(x * 6, y * 6, 6, 6);
  }));
  return [
    svg("image", { ...place, href: canvas.toDataURL(), preserveAspectRatio: "none", style: "image-rendering: pixelated" }),
    svg("rect", { ...place, fill: "none", stroke: "#767676", "stroke-width": 0.5 }),
  ];
}

function lines(cluster, mean, members, { x, y, width, height }) {
  const level = (value) => y + (height * (cluster.high - value)) / (cluster.high - cluster.low);
  const path = (row, stroke, thickness) => {
    const steps = row.map((value, at) => {
      if (Number.isNaN(value)) return "";
      const point = `${(x + (width * (at + 0.5)) / row.length).toFixed(1)} ${level(value).toFixed(1)}`;
      return at && !Number.isNaN(row[at - 1]) ? `L${point}` : `M${point}h0`;
    });
    const look = { "stroke-width": thickness, "stroke-linecap": "round", "stroke-linejoin": "round" };
    return svg("path", { d: steps.join(""), fill: "none", stroke, ...look });
  };
  const span = cluster.high - cluster.low;
  const unit = 10 ** Math.floor(Math.log10(span / 2.5));
  const step = unit * [1, 2, 5, 10].find((times) => span / (times * unit) <= 6);
  const first = Math.ceil(cluster.low / step);
  const ticks = Array.from({ length: Math.floor(cluster.high / step) - first + 1 }, (_, at) => (first + at) * step);
  const stride = Math.ceil(members.length / data.mostLines);
  return [
    ...members.filter((_, at) => at % stride === 0).map((row) => path(row, "#a9b4bd", 0.6)),
    path(mean, "#0072b2", 1.8),
    svg("path", {
      d: `M${x} ${y}v${height}h${width}${ticks.map((tick) => `M${x} ${level(tick)}h-3`).join("")}`,
      fill: "none", stroke: "#1a1a1a", "stroke-width": 0.7,
    }),
    ...ticks.map((tick) => text(rounded(tick), x - 6, level(tick), "end")),
    text(data.scale.name, x - 42, y + height / 2, "middle", -90),
    svg("path", { d: `M${x} 8h16`, stroke: "#a9b4bd" }), text("Members", x + 20, 8),
    svg("path", { d: `M${x + 76} 8h16`, stroke: "#0072b2", "stroke-width": 1.8 }), text("Mean", x + 96, 8),
  ];
}

function colourKey(x, y, hasMissing) {
  const { low, high, name, missing } = data.scale;
  const ramp = Array.from({ length: 48 }, (_, at) => [high - ((high - low) * at) / 47]);
  const parts = [
    ...heat(ramp, { x, y: y + 16, width: 9, height: 70 }),
    text(name, x, y + 5),
    ...[high, (low + high) / 2, low].map((value, at) => text(rounded(value), x + 13, y + 19 + 32 * at)),
  ];
  const swatch = svg("rect", { x, y: y + 95, width: 9, height: 9, fill: missing });
  return hasMissing ? [...parts, swatch, text("missing", x + 13, y + 99.5)] : parts;
}

function figureOf(cluster) {
  const [mean, ...members] = profilesOf(cluster);
  const total = Math.min(Math.max(view.clientWidth, 320), 600);
  const ids = members.length <= MOST_NAMED ? cluster.ids.map((id) => shortened(id, total / 4.5)) : [];
  const x = Math.max(50, ...ids.map((id) => widthOf(id) + 8));
  const width = total - x - 66;
  const cells = { x, y: 162, width, height: ids.length ? ids.length * LINE : 300 };
  const bottom = cells.y + cells.height;
  const stride = Math.ceil((LINE * data.columns.length) / width);
  const columns = data.columns.map((name, at) => (at % stride ? "" : shortened(name, 110)));
  const foot = bottom + Math.max(...columns.map(widthOf)) + 16;
  const height = Math.max(foot + 10, cells.y + 110);
  return svg(
    "svg",
    { viewBox: `0 0 ${total} ${height}`, "font-size": FONT.size, "font-family": FONT.family },
    ...lines(cluster, mean, members, { x, y: 22, width, height: 130 }),
    ...heat(members, cells),
    ...ids.map((id, at) => text(id, x - 4, cells.y + (at + 0.5) * LINE, "end")),
    ids.length ? "" : text(counted(members.length, data.nouns[0]), x - 10, cells.y + 150, "middle", -90),
    ...columns.map((name, at) => name && text(name, x + (width * (at + 0.5)) / columns.length, bottom + 4, "end", -90)),
    text(counted(columns.length, data.nouns[1]) + (stride > 1 ? ", some named" : ""), x + width / 2, foot, "middle"),
    ...colourKey(x + width + 10, cells.y, cluster.cells.includes(" ")),
  );
}

function membersOf({ ids, scores, notes }) {
  const heads = [html("th", {}, "id"), html("th", { class: "number" }, data.score)];
  if (notes.length) heads.push(html("th", {}, "description"));
  const rows = ids.map((id, at) =>
    html("tr", {}, ...[id, scores[at], notes[at]].slice(0, heads.length).map((cell) => html("td", {}, cell))));
  const table = html("table", {}, html("thead", {}, html("tr", {}, ...heads)), html("tbody", {}, ...rows));
  const box = html("div", { class: "table" }, html("div", { class: "scroll", tabindex: 0 }, table));
  enliven(box);
  return box;
}

const numberOf = (row) => row.querySelector("a").hash.replace("#cluster-", "");

function show(number) {
  const cluster = data.clusters[number];
  const part = cluster.ids.length < cluster.size
    ? `${cluster.ids.length} of the members are shown, evenly spaced from the most to the least central; the mean is of all. `
    : "";
  view.replaceChildren(
    html("h3", {}, `Cluster ${number}: ${counted(cluster.size, data.nouns[0])}`),
    html("figure", {}, figureOf(cluster), html("figcaption", {}, `${part}${data.caption} `,
      html("button", { class: "save", "data-name": `cluster_${number}.svg` }, "Save SVG"))),
    membersOf(cluster),
  );
  for (const row of index.querySelector("tbody").rows) row.ariaCurrent = numberOf(row) === number ? "true" : null;
}

function follow() {
  const number = location.hash.match(/^#cluster-(\d+)$/)?.[1];
  if (!data.clusters[number]) return;
  show(number);
  const { top } = view.getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) view.scrollIntoView();
}

async function start() {
  const packed = atob(document.getElementById("cluster-data").textContent);
  const bytes = new Blob([Uint8Array.from(packed, (letter) => letter.charCodeAt(0))]);
  data = await new Response(bytes.stream().pipeThrough(new DecompressionStream("deflate"))).json();
  enliven(index, (row, word) => {
    const { ids, others, notes } = data.clusters[numberOf(row)];
    return [ids, others, notes].some((names) => names.some((name) => name.toLowerCase().includes(word)));
  });
  index.querySelector("tbody").addEventListener("click", ({ target }) => {
    if (!target.closest("a")) target.closest("tr")?.querySelector("a").click();
  });
  addEventListener("hashchange", follow);
  show(Object.keys(data.clusters)[0]);
  follow();
}

start();
