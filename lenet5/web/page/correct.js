// The view that corrects collected lines.

import { ask, askPicture, poll } from "./api.js";
import { Card } from "./card.js";
import { $, element, fill, press, say } from "./dom.js";
import { drawInk } from "./viewer.js";

const TITLES = { waiting: "To check", confirmed: "Confirmed", discarded: "Discarded" };
const OFFERED = 12;
const MISSING = { bitmap: element("canvas", { width: 1, height: 1 }), width: 1, height: 1 };
const pictures = new Map();
let kind = "waiting";
let skip = 0;
let rows = [];
let chosen = null; // A row, as the user saw it.
let loads = 0;
let card;

const kindOf = (lines) => (lines === null ? "waiting" : lines === "discarded" ? lines : "confirmed");
const textOf = ({ lines, guess }) => (Array.isArray(lines) ? lines.join(" ") : (guess ?? ""));

function render() {
  const make = ({ file }) => {
    const canvas = element("canvas");
    drawInk(canvas, pictures.get(file));
    return element("button", {}, canvas, element("b"));
  };
  fill($("lines"), rows, ({ file }) => file, make, (button, row) => {
    say(button.lastChild, textOf(row) || "no number", kind === "confirmed" ? "good" : "doubt");
    press(button, row.file === chosen?.file);
    button.onclick = () => choose(row);
  });
  const title = chosen && [chosen.region, chosen.time && new Date(chosen.time).toLocaleString()].filter(Boolean).join(", ");
  const words = /\p{L}/u.test(chosen?.guess ?? "");
  card.show(chosen && { key: chosen.file, title, words, text: textOf(chosen), picture: pictures.get(chosen.file) });
}

function choose(row) {
  chosen = row ?? chosen;
  render();
}

// The chosen line stays while it is typed in, even if someone else has handled it.
async function load(next) {
  const ticket = ++loads;
  const told = await ask(`api/collected?show=${kind}&skip=${skip}`);
  const wanted = next?.(told.rows);
  for (const { file } of [...told.rows, wanted].filter((row) => row && !pictures.has(row.file))) {
    const missing = (error) => (error.status ? MISSING : Promise.reject(error));
    pictures.set(file, await askPicture(`api/collected/${file}?discarded`).catch(missing));
  }
  if (ticket !== loads) return;
  if (skip && !told.rows.length && !wanted) return page(-1);
  rows = told.rows;
  if (next || !chosen) chosen = wanted ?? rows[0] ?? null;
  if (chosen && !rows.some(({ file }) => file === chosen.file)) rows = [chosen, ...rows];
  for (const file of pictures.keys()) if (!rows.some((row) => row.file === file)) pictures.delete(file);
  for (const button of $("kinds").children) {
    say(button, `${TITLES[button.value]} ${told[button.value]}`);
    press(button, button.value === kind);
  }
  $("lines-back").hidden = !skip;
  $("lines-on").hidden = skip + OFFERED >= told[kind];
  render();
}

function page(by) {
  [skip, chosen] = [Math.max(0, skip + by * OFFERED), null];
  card.show(null);
  return load();
}

async function label(lines, said) {
  const [row, { file, lines: was = null }] = [chosen, chosen];
  const put = (body) => card.send(() => ask(`api/collected/${file}`, "PUT", body));
  const following = rows[rows.findIndex((one) => one.file === file) + 1]?.file;
  const moveOn = () => card.send(() => load((found) => found.find((one) => one.file === following)));
  try {
    lines = (await put({ lines, was })).lines;
  } catch (error) {
    if ([404, 409].includes(error.status)) await moveOn();
    throw error;
  }
  await moveOn();
  async function undo() {
    await put({ lines: was, was: lines });
    [kind, skip] = [kindOf(was), 0];
    await load(() => row);
  }
  return { said, undo };
}

export function start() {
  card = new Card($("line-card"), {
    confirm: (text) => label([text], `Confirmed ${text.trim()}.`),
    step: (by) => choose(rows[rows.findIndex(({ file }) => file === chosen.file) + by]),
    buttons: {
      "No number": () => label([], "Marked as no number."),
      Discard: () => label("discarded", "Discarded."),
    },
  });
  poll($("correct"), 1500, () => card.isBusy || load());
  $("kinds").onclick = ({ target }) => {
    if (!target.value) return;
    [kind, skip] = [target.value, 0];
    page(0);
  };
  $("lines-back").onclick = () => page(-1);
  $("lines-on").onclick = () => page(1);
}
