// A region's history: its value as steps, refused values as dots, and outages as grey bands.

import { element, say } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";

// A press on it chooses a point. `remove` gets that point's time.
export function makeGraph(remove) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "-1 -6 102 112");
  svg.setAttribute("preserveAspectRatio", "none");
  svg.setAttribute("role", "img");
  svg.setAttribute("aria-label", "Its history");
  for (const kind of ["outages", "steps", "refused", "chosen"]) {
    svg.appendChild(document.createElementNS(SVG, "path")).classList.add(kind);
  }
  const pair = (className) => element("div", { className }, element("span"), element("span"));
  const button = element("button", { hidden: true });
  const graph = element("div", { className: "graph", hidden: true }, svg, pair("levels"), pair("times"), button);
  function choose(point) {
    button.hidden = !point;
    svg.lastChild.setAttribute("d", point ? `M${point.x} ${point.y}h0` : "");
    if (!point) return;
    say(button, `Take ${point.number} of ${new Date(1000 * point.time).toLocaleString()} off the graph`);
    button.onclick = () => remove(point.time).then(() => choose(null), (error) => say(button, error.message));
  }
  svg.onclick = ({ clientX, clientY }) => {
    const { left, top, width, height } = svg.getBoundingClientRect();
    const away = ({ x, y }) => Math.hypot(left + (x * width) / 100 - clientX, top + (y * height) / 100 - clientY);
    choose(graph.points.reduce((best, point) => (best && away(best) <= away(point) ? best : point), null));
  };
  return graph;
}

export function drawGraph(graph, { start, end, outages }, { points = [], refused = [] } = {}) {
  graph.hidden = !points.length && !refused.length;
  if (graph.hidden) return;
  const numbers = (points.length ? points : refused).map(([, number]) => number);
  const [least, most] = [Math.min(...numbers), Math.max(...numbers)];
  const held = (share) => (100 * Math.min(Math.max(share, 0), 1)).toFixed(2);
  const x = (time) => held((time - start) / (end - start || 1));
  const y = (number) => held(most > least ? (most - number) / (most - least) : 0.5 + Math.sign(most - number));
  graph.points = points.map(([time, number]) => ({ time, number, x: x(time), y: y(number) }));
  const steps = points.map(([time, number], at) => `${at ? `H${x(time)}V` : `M${x(time)} `}${y(number)}`);
  const paths = [
    outages.map(([began, ended]) => `M${x(began)} -6H${x(ended)}V106H${x(began)}Z`),
    steps.length ? [...steps, "H100"] : [],
    refused.map(([time, number]) => `M${x(time)} ${y(number)}h0`),
  ];
  const [svg, levels, times] = graph.children;
  paths.forEach((parts, at) => svg.children[at].setAttribute("d", parts.join("")));
  const style = end - start > 86400 / 2 ? { dateStyle: "short", timeStyle: "short" } : { timeStyle: "medium" };
  say(levels.firstChild, String(most));
  say(levels.lastChild, most > least ? String(least) : "");
  say(times.firstChild, new Date(1000 * start).toLocaleString([], style));
  say(times.lastChild, new Date(1000 * end).toLocaleString([], style));
}
