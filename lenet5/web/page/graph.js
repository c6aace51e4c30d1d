// A region's history: its value as steps, refused values as dots, and outages as grey bands.

import { element, say } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";

export function makeGraph() {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "-1 -6 102 112");
  svg.setAttribute("preserveAspectRatio", "none");
  svg.setAttribute("role", "img");
  svg.setAttribute("aria-label", "Its history");
  for (const kind of ["outages", "steps", "refused"]) {
    svg.appendChild(document.createElementNS(SVG, "path")).classList.add(kind);
  }
  const pair = (className) => element("div", { className }, element("span"), element("span"));
  return element("div", { className: "graph", hidden: true }, svg, pair("levels"), pair("times"));
}

export function drawGraph(graph, { start, end, outages }, { points = [], refused = [] } = {}) {
  graph.hidden = !points.length && !refused.length;
  if (graph.hidden) return;
  const numbers = (points.length ? points : refused).map(([, number]) => number);
  const [least, most] = [Math.min(...numbers), Math.max(...numbers)];
  const held = (share) => (100 * Math.min(Math.max(share, 0), 1)).toFixed(2);
  const x = (time) => held((time - start) / (end - start || 1));
  const y = (number) => held(most > least ? (most - number) / (most - least) : 0.5 + Math.sign(most - number));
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
