// The view that leads from doubt to doubt through a pile.

import { ask, askPicture, download, poll } from "./api.js";
import { Card } from "./card.js";
import { allowNaming, readAsTables } from "./columns.js";
import { $, counted, element, fill, fillOptions, say } from "./dom.js";
import { allowLearning } from "./learning.js";
import { auditOf, captionOf, progressOf, waits } from "./pile_status.js";
import { allowUploads } from "./uploads.js";
import { beside, showValues, textOf, toneOf } from "./values.js";
import { Viewer } from "./viewer.js";

const SHEETS = { xlsx: "sheet.xlsx", csv: "sheet.csv", commas: "sheet.csv?decimal_comma" };
const ZOOMS = [1, 2, 4];
const viewer = new Viewer($("paper"), "The page");
let pile = { pages: [] };
let page = null; // The one that is shown, with its values.
let chosen = null; // A value's key.
let leading = true; // Until the user chooses a page or a value, each new doubt is shown.
let auditing = false; // After the doubts, the least certain of the sure values follow.
let opening = null;
let known = 0; // The version of the pile that is shown.
let card;

const route = (id) => `api/review/pages/${id}`;
const valueOf = (key) => page?.values.find((value) => value.key === key);

function render() {
  $("desk").hidden = !page;
  $("dropzone").hidden = Boolean(page);
  for (const kind in SHEETS) $(`sheet-${kind}`).disabled = !page;
  $("table-offer").hidden = !pile.has_grid;
  say($("progress"), ...progressOf(pile));
  say($("out-problem"), pile.problem ?? "");
  if (!page) return card.show(null);
  fillOptions($("pages"), pile.pages.map((one) => [one.id, captionOf(one)]), page.id);
  const none = page.read && !page.error && !page.values.length && "No number was found.";
  say($("page-note"), [page.error, none, ...page.notes, ...page.failed_checks.map((check) => `Fails ${check}.`)].filter(Boolean).join(" "));
  say($("leave-out"), page.left_out ? "Put this page back" : "Leave this page out");
  $("next-doubt").disabled = !pile.pages.some(waits);
  $("delete-uploads").hidden = !pile.uploads;
  $("learning").hidden = !pile.learnable;
  say($("learning").querySelector("summary"), `Learn from ${counted(pile.learnable, "confirmed value")}`);
  showUnplaced();
  showValues(page.values, chosen, choose, viewer.picture);
  showTools();
  viewer.mark(page.values.map((one) => ({ ...one, tone: one.key === chosen ? "chosen" : toneOf(one) })));
  const value = viewer.picture && valueOf(chosen);
  const words = value && (value.words || /\p{L}/u.test(textOf(value)));
  const note = value && (value.earlier === null ? value.warning : `You typed ${value.earlier || "nothing"}, but its place has changed.`);
  const title = note ? `${value.key}: ${note}` : value?.key;
  const { picture } = viewer;
  const shown = value && { key: `${page.id} ${chosen}`, title, words, text: textOf(value), picture, box: value.box };
  card.show(value ? { ...shown, why: value.doubt, inGrid: Boolean(value.place) } : null);
}

function showTools() {
  const value = valueOf(chosen);
  $("row-tools").hidden = !value?.place;
  say($("remove-row"), value?.removed ? "Put this row back" : "Remove this row");
  $("naming").hidden = !(pile.names_columns && page.values.some(({ place }) => place));
  $("turn-page").hidden = !pile.turns && !page.error;
  $("audit").hidden = !pile.least_certain || pile.pages.some((one) => waits(one) || !one.read);
  say($("audit").firstChild, auditOf(pile));
  $("audit").lastChild.hidden = auditing && Boolean(value);
}

// Corrections whose field or line is gone. They wait until it is back, or until they are forgotten.
function showUnplaced() {
  const make = () => element("div", { className: "row spread doubt" }, element("span"), element("button", {}, "Forget"));
  fill($("unplaced"), page.unplaced, ({ id }) => id, make, (row, { id, key, typed }) => {
    say(row.firstChild, `You typed ${typed || "nothing"} for ${key}, which is no longer on this page.`);
    row.lastChild.onclick = leaving(async () => {
      page = await put(page.id, { forget: id });
      render();
    });
  });
}

const choose = (key) => key !== undefined && card.leave(() => show(key));

function show(key) {
  [chosen, leading, auditing] = [key ?? chosen, false, false];
  render();
  follow();
}

let followed = null;

// Keep the chosen value in sight, in the zoomed picture and in the grid.
function follow() {
  const [value, place] = [valueOf(chosen), `${page?.id} ${chosen} ${viewer.zoom}`];
  if (!value || !viewer.picture || place === followed) return;
  followed = place;
  viewer.centre(value.box);
  const [cell, frame] = [$("grids").querySelector("[aria-pressed=true]"), $("grids")].map((one) => one?.getBoundingClientRect());
  if (cell) $("grids").scrollBy(cell.x - frame.x - frame.width / 2, cell.y - frame.y - frame.height / 2);
}

async function fetched(id) {
  const told = await ask(route(id));
  const look = (one) => JSON.stringify([one?.id, one?.read, one?.turn, one?.values.map(({ box }) => box)]);
  const missing = (error) => (error.status ? null : Promise.reject(error));
  return [told, look(told) === look(page) ? viewer.picture : await askPicture(`${route(id)}/picture`).catch(missing)];
}

// Without a `key`, what is chosen on it stays so, or else its first doubt is. The last call wins.
async function open(id, key) {
  const [own, before] = [(opening = fetched(id)), chosen];
  try {
    const [told, picture] = await own;
    if (own !== opening) return;
    // A value that the user has chosen meanwhile stays chosen.
    if (id === page?.id && (key == null || chosen !== before)) key = chosen;
    if (picture !== viewer.picture) viewer.show(picture);
    page = told;
    chosen = (valueOf(key) ?? page.values.find((value) => value.open && !page.left_out))?.key ?? null;
    render();
    follow();
  } finally {
    if (own === opening) opening = null;
  }
}

async function goOn() {
  const at = page ? page.values.findIndex(({ key }) => key === chosen) : -1;
  const here = page && waits(page) && [...page.values.slice(at + 1), ...page.values].find((value) => value.open);
  const index = pile.pages.findIndex(({ id }) => id === page?.id);
  const next = here ? page : [...pile.pages.slice(index + 1), ...pile.pages].find(waits);
  const id = (next ?? pile.pages[Math.max(index, 0)])?.id;
  leading = !next;
  if (!next && auditing && pile.least_certain) return open(pile.least_certain.page, pile.least_certain.key);
  if (id) return open(id, here?.key ?? "");
  page = null;
  render();
}

async function load() {
  const told = await ask(`api/review?known=${known}`);
  if (!told.pages || card.isBusy || opening) return;
  [pile, known] = [told, 0];
  if (!pile.pages.some(({ id }) => id === page?.id)) page = null;
  if (!page || (leading && !chosen)) await goOn();
  else await reopen();
  known = told.version;
}

async function reopen() {
  // What is being looked at stays as it was seen, so that another's change to it is noticed.
  const seen = valueOf(chosen);
  await open(page.id);
  if (seen && !chosen) return goOn(); // New settings have taken it away.
  if (seen && card.isTyped && valueOf(seen.key)) valueOf(seen.key).typed = seen.typed;
}

async function put(id, body) {
  try {
    return await card.send(() => ask(route(id), "PUT", body));
  } catch (error) {
    if (error.status === 409) await open(id, body.key);
    throw error;
  } finally {
    pile = await card.send(() => ask("api/review"));
  }
}

async function correct(text, { moveOn = true, number } = {}) {
  const { id } = page;
  const { key, box, typed: was, number: numberWas } = valueOf(chosen);
  page = await put(id, { key, box, was, typed: text, number });
  const { typed, stored, warning } = valueOf(key);
  await card.send(() => (moveOn ? goOn() : open(id, key)));
  async function undo() {
    await put(id, { key, box, was: typed, typed: was, number: numberWas });
    await open(id, key);
    return typed || undefined; // It is offered again, since it may have needed only a small change.
  }
  const said = typed === null ? `${key} is as it was read.` : `${key} is ${stored || "empty"}.`;
  return { said: warning ? `${said} ${warning}` : said, tone: warning ? "doubt" : "good", undo };
}

async function leaveOut() {
  const { id, name, left_out: was } = page;
  page = await put(id, { left_out: !was });
  await (was ? open(id) : goOn());
  async function undo() {
    await put(id, { left_out: was });
    await open(id);
  }
  return { said: `${name} is ${was ? "back in the sheet" : "left out"}.`, undo };
}

async function changeRow(row) {
  const [{ id }, key, { removed }] = [page, chosen, valueOf(chosen)];
  page = await put(id, { key, row });
  const target = row === "add" ? beside(page.values, key, 1, 0) : key;
  await open(id, target);
  async function undo() {
    await put(id, { key: target, row: "remove" });
    await open(id, key);
  }
  return { said: row === "add" ? "A row is added." : removed ? "The row is back." : "The row is removed.", undo };
}

async function fillDown(list) {
  page = await put(page.id, { key: chosen, list });
  await open(page.id, chosen);
  return { said: `${counted(list.trimEnd().split("\n").length, "cell")} filled.` };
}

async function meaning(typed) {
  const query = new URLSearchParams({ key: chosen, typed });
  return (await ask(`${route(page.id)}/meaning?${query}`)).stored;
}

// Wrap what takes the card elsewhere, or needs all that was typed.
const leaving = (action) => async () => {
  try {
    await card.leave(action);
  } catch (error) {
    say($("uploading"), error.message, "bad");
  }
  render();
};

function turnPage(id) {
  leading = false;
  return id && open(id);
}

export function start({ largest_upload: largest }) {
  card = new Card($("value-card"), {
    confirm: correct,
    meaning,
    fill: fillDown,
    step: (down, across) => page && show(beside(page.values, chosen, down, across)),
    buttons: { Empty: () => correct(""), "As read": () => correct(null, { moveOn: false }) },
  });
  const refresh = poll($("review"), 700, load);
  allowUploads(largest, refresh);
  allowLearning(() => pile.learnable);
  allowNaming(() => ({ values: page.values, columns: pile.columns, picture: viewer.picture }), refresh);
  $("table-offer").lastChild.onclick = leaving(() => readAsTables().then(refresh));
  $("audit").lastChild.onclick = leaving(() => {
    auditing = true;
    return goOn();
  });
  $("add-row").onclick = leaving(() => card.act(() => changeRow("add")));
  $("remove-row").onclick = leaving(() => card.act(() => changeRow("remove")));
  $("turn-page").onclick = leaving(() => put(page.id, { turn: true }).then(refresh));
  $("paper-zoom").onclick = () => {
    if (!viewer.picture) return;
    viewer.zoom = ZOOMS[(ZOOMS.indexOf(viewer.zoom) + 1) % ZOOMS.length];
    say($("paper-zoom"), viewer.zoom === ZOOMS.at(-1) ? "Zoom out" : "Zoom in");
    follow();
  };
  viewer.layer.onclick = ({ target }) => choose(target.dataset.key);
  const neighbour = (by) => pile.pages[pile.pages.findIndex(({ id }) => id === page.id) + by]?.id;
  $("next-doubt").onclick = leaving(goOn);
  $("pages").onchange = ({ target: { value } }) => leaving(() => turnPage(value))();
  $("page-back").onclick = leaving(() => turnPage(neighbour(-1)));
  $("page-on").onclick = leaving(() => turnPage(neighbour(1)));
  $("leave-out").onclick = leaving(() => card.act(leaveOut));
  $("delete-uploads").onclick = leaving(async () => {
    if (!confirm(`Delete ${counted(pile.uploads, "uploaded file")}? Download the sheet first.`)) return;
    await ask("api/review/uploads", "DELETE");
    refresh();
  });
  for (const [kind, file] of Object.entries(SHEETS)) {
    $(`sheet-${kind}`).onclick = leaving(() => download(`api/review/${file}`, `results.${kind === "xlsx" ? kind : "csv"}`));
  }
  return { leave: (action) => card.leave(action) };
}
