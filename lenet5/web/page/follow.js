// The view of each region's value, age and history.

import { ask, askPicture, poll } from "./api.js";
import { $, element, fill, fillPairs, say, toneOf } from "./dom.js";
import { startEvents } from "./events.js";
import { drawGraph, makeGraph } from "./graph.js";
import { makeHelp, routeOf, showHelp } from "./meter_help.js";
import { Viewer } from "./viewer.js";

const UNITS = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]];
const viewer = new Viewer($("live"), "The camera's picture");
let rows = [];
let past = null;
let drawn = { at: -Infinity, cost: 0 };

function ago(seconds) {
  const [length, unit] = UNITS.find(([one]) => seconds >= 2 * one) ?? UNITS.at(-1);
  return `${Math.max(0, Math.floor(seconds / length))} ${unit} ago`;
}

function makeRow({ name }) {
  const head = element("div", { className: "row spread" }, element("b"), element("span", { className: "age faint" }));
  const figure = element("div", { className: "row" }, element("span"), element("span", { className: "unit" }));
  const graph = makeGraph(async (time) => {
    await ask(`${routeOf(name)}/points/${time.toFixed(3)}`, "DELETE");
    drawn.at = -Infinity;
  });
  return element("div", { className: "reading" }, head, figure, makeHelp(name), graph);
}

function render(blind) {
  viewer.root.classList.toggle("old", blind);
  fill($("readings"), rows, ({ name }) => name, makeRow, (row, told) => {
    const [head, figure, help, graph] = row.children;
    const { name, unit, lines, good, age, old, doubts } = told;
    // Through a doubt, the last good value stays in sight.
    const keepsGood = good && (told.is_meter || doubts.length > 0);
    const text = keepsGood ? good : lines.join("\n");
    const isOld = (old || blind) && text !== "";
    row.classList.toggle("old", isOld);
    say(head.firstChild, name ?? "Reading");
    say(head.lastChild, age === null ? "" : `${isOld ? "Old: read" : "Changed"} ${ago(age)}`);
    say(figure.firstChild, text || "nothing", `value ${isOld || (keepsGood && doubts.length) ? "" : toneOf(text)}`);
    say(figure.lastChild, [text && unit, keepsGood && doubts.length && "(the last good value)"].filter(Boolean).join(" "));
    showHelp(help, told);
    if (past) drawGraph(graph, past, past.regions[name ?? ""]);
  });
}

async function showPicture() {
  const [picture, { regions, lines }] = await Promise.all([askPicture("frame.jpg"), ask("api/view")]);
  const digits = lines.flatMap((line) => line.digits);
  viewer.show(picture);
  if (!picture.isAligned) return viewer.mark([]); // The boxes have no place in it.
  viewer.mark([
    ...regions.filter(({ roi }) => roi).map(({ name, roi }) => ({ box: roi, caption: name ?? "" })),
    ...digits.map(({ box, sure }) => ({ box, tone: sure ? "good" : "doubt" })),
  ]);
}

export function start() {
  let newest = null;
  async function showReadings() {
    const told = await ask("api/follow");
    [rows, newest] = [told.regions, told.newest];
    render(Boolean(told.blindness));
  }
  // A long history is slow to gather on a Pi, so it gets a tenth of the time at most.
  async function showHistory() {
    const [at, wish] = [performance.now(), `${newest} ${$("span").value}`];
    if (at - drawn.at < 10 * drawn.cost + (wish === drawn.wish ? 5000 : 0)) return;
    past = await ask(`api/history?seconds=${$("span").value}`);
    drawn = { at, wish, cost: performance.now() - at };
  }
  async function showHealth() {
    const { ok, problems, ...figures } = await ask("api/health");
    fillPairs($("health"), Object.entries(figures).map(([name, value]) => [name.replaceAll("_", " "), value]));
  }
  poll($("follow"), 500, showReadings, () => render(true));
  poll($("follow"), 300, showPicture);
  poll($("follow"), 1000, showHistory);
  poll($("follow"), 2000, showHealth);
  $("span").onchange = () => (drawn.at = -Infinity);
  startEvents();
}
