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
let after = null; // The first row of the next lot.
let loads = 0;
let turning = 0; // Loads under way that choose another line. A refresh must not cancel them.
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
    button.onclick = () => card.leave(() => choose(row));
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
  const wanted = next?.(told.rows, told.after);
  for (const { file } of [...told.rows, wanted].filter((row) => row && !pictures.has(row.file))) {
    const missing = (error) => (error.status ? MISSING : Promise.reject(error));
    pictures.set(file, await askPicture(`api/collected/${file}?discarded`).catch(missing));
  }
  if (ticket !== loads) return;
  if (skip && !told.rows.length && !wanted) return page(-1);
  const at = rows.findIndex(({ file }) => file === chosen?.file);
  [rows, after] = [told.rows, told.after];
  if (next || !chosen) chosen = wanted ?? rows[0] ?? null;
  if (chosen && !rows.some(({ file }) => file === chosen.file)) rows.splice(Math.max(at, 0), 0, chosen);
  for (const file of pictures.keys()) if (!rows.some((row) => row.file === file)) pictures.delete(file);
  for (const button of $("kinds").children) {
    say(button, `${TITLES[button.value]} ${told[button.value]}`);
    press(button, button.value === kind);
  }
  $("lines-back").hidden = !skip;
  $("lines-on").hidden = skip + OFFERED >= told[kind];
  render();
}

// `pick` chooses among the new rows.
function page(by, pick = (found) => found[0]) {
  skip = Math.max(0, skip + by * OFFERED);
  turning++;
  return load(pick).finally(() => turning--);
}

function step(by) {
  const next = rows[rows.findIndex(({ file }) => file === chosen?.file) + by];
  if (next) return choose(next);
  if (by > 0 && after) return moveTo(after.file);
  if (by < 0 && skip) return page(-1, (found) => found.at(-1));
}

// The line that followed may now be in this lot or in the next.
async function moveTo(file) {
  const find = (found) => found.find((one) => one.file === file);
  await page(0, (found, next) => find(found) ?? (file && next?.file === file ? chosen : undefined));
  if (file && after?.file === file) await page(1, find);
}

async function label(lines, said, moveOn = true) {
  const [row, { file, lines: was = null }] = [chosen, chosen];
  const put = (body) => card.send(() => ask(`api/collected/${file}`, "PUT", body));
  const following = (rows[rows.findIndex((one) => one.file === file) + 1] ?? after)?.file;
  const goOn = () => card.send(() => moveTo(following));
  try {
    lines = (await put({ lines, was })).lines;
  } catch (error) {
    if ([404, 409].includes(error.status)) await goOn();
    throw error;
  }
  if (moveOn) await goOn();
  else choose({ ...row, lines });
  async function undo() {
    await put({ lines: was, was: lines });
    [kind, skip] = [kindOf(was), 0];
    await load(() => row);
    return Array.isArray(lines) && lines.length ? lines.join(" ") : undefined;
  }
  return { said, undo };
}

export function start() {
  card = new Card($("line-card"), {
    confirm: (text, { moveOn }) => label([text], `Confirmed ${text.trim()}.`, moveOn),
    step,
    buttons: {
      "No number": () => label([], "Marked as no number."),
      Discard: () => label("discarded", "Discarded."),
    },
  });
  poll($("correct"), 1500, () => card.isBusy || turning || load());
  $("kinds").onclick = ({ target }) => {
    if (!target.value) return;
    card.leave(() => {
      [kind, skip] = [target.value, 0];
      return page(0);
    });
  };
  $("lines-back").onclick = () => card.leave(() => page(-1));
  $("lines-on").onclick = () => card.leave(() => page(1));
  return { leave: (action) => card.leave(action) };
}
