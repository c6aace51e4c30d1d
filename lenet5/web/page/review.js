// The view that leads from doubt to doubt through a pile.

import { ask, askPicture, download, poll } from "./api.js";
import { Card } from "./card.js";
import { $, counted, fillOptions, say } from "./dom.js";
import { allowUploads } from "./uploads.js";
import { showValues, textOf, toneOf } from "./values.js";
import { Viewer } from "./viewer.js";

const viewer = new Viewer($("paper"), "The page");
let pile = { pages: [] };
let page = null; // The one that is shown, with its values.
let chosen = null; // A value's key.
let leading = true; // Until the user chooses a page or a value, each new doubt is shown.
let opening = null;
let known = 0; // The version of the pile that is shown.
let card;

const route = (id) => `api/review/pages/${id}`;
const valueOf = (key) => page?.values.find((value) => value.key === key);
const waits = ({ open, left_out }) => open > 0 && !left_out;

function captionOf({ name, read, error, open, failed_checks: failed, left_out }) {
  const state = error ? "not read" : open ? `${open} to check` : failed.length ? "fails a check" : "✓";
  return `${name} – ${left_out ? "left out" : read ? state : "waiting"}`;
}

function progress() {
  const pages = pile.pages.filter(({ left_out }) => !left_out);
  const count = (of) => pages.reduce((sum, one) => sum + of(one), 0);
  const [unread, open, errors] = [count((one) => !one.read), count((one) => one.open), count((one) => !!one.error)];
  const parts = [
    unread ? `Read ${pages.length - unread} of ${pages.length}` : counted(pages.length, "page"),
    open ? `${open} to check` : !unread && "nothing left to check",
    errors && `${errors} not read`,
  ];
  return [pages.length ? `${parts.filter(Boolean).join(", ")}.` : "", errors ? "bad" : open || unread ? "doubt" : "good"];
}

function render() {
  $("desk").hidden = !page;
  $("dropzone").hidden = Boolean(page);
  $("sheet-csv").disabled = $("sheet-xlsx").disabled = !page;
  say($("progress"), ...progress());
  if (!page) return;
  fillOptions($("pages"), pile.pages.map((one) => [one.id, captionOf(one)]), page.id);
  const none = page.read && !page.error && !page.values.length && "No number was found.";
  say($("page-note"), [page.error, none, ...page.failed_checks.map((check) => `Fails ${check}.`)].filter(Boolean).join(" "));
  say($("leave-out"), page.left_out ? "Put this page back" : "Leave this page out");
  $("next-doubt").disabled = !pile.pages.some(waits);
  $("delete-uploads").hidden = !pile.uploads;
  $("learning").hidden = !pile.learnable;
  say($("learning").firstChild, `Learn from ${counted(pile.learnable, "confirmed value")}`);
  const folder = `'${pile.work.replaceAll("'", "'\\''")}'`;
  say($("learning").lastChild, `lenet5 train --recipe camera --init camera --data ${folder} --out runs/mine`);
  showValues(page.values, chosen, choose);
  viewer.mark(page.values.map((one) => ({ ...one, tone: one.key === chosen ? "chosen" : toneOf(one) })));
  const value = viewer.picture && valueOf(chosen);
  const words = value && (value.words || /\p{L}/u.test(textOf(value)));
  const title = value && (value.warning ? `${value.key}: ${value.warning}` : value.key);
  const { picture } = viewer;
  card.show(value ? { key: `${page.id} ${chosen}`, title, words, text: textOf(value), picture, box: value.box } : null);
}

function choose(key) {
  if (key === undefined) return;
  [chosen, leading] = [key, false];
  render();
  card.form.scrollIntoView({ block: "nearest" });
}

async function fetched(id) {
  const told = await ask(route(id));
  const look = (one) => JSON.stringify([one?.id, one?.read, one?.values.map(({ box }) => box)]);
  const missing = (error) => (error.status ? null : Promise.reject(error));
  return [told, look(told) === look(page) ? viewer.picture : await askPicture(`${route(id)}/picture`).catch(missing)];
}

// Without a `key`, what is chosen on it stays so, or else its first doubt is. The last call wins.
async function open(id, key) {
  const own = (opening = fetched(id));
  try {
    const [told, picture] = await own;
    if (own !== opening) return;
    key ??= id === page?.id ? chosen : null;
    if (picture !== viewer.picture) viewer.show(picture);
    page = told;
    chosen = (valueOf(key) ?? page.values.find((value) => value.open && !page.left_out))?.key ?? null;
    render();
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

async function correct(text) {
  const { id } = page;
  const { key, box, typed: was } = valueOf(chosen);
  page = await put(id, { key, box, was, typed: text });
  const { typed, warning } = valueOf(key);
  await card.send(() => (text === null ? open(id, key) : goOn()));
  async function undo() {
    await put(id, { key, box, was: typed, typed: was });
    await open(id, key);
  }
  const said = typed === null ? `${key} is as it was read.` : `${key} is ${typed || "empty"}.`;
  return { said: warning ? `${said} ${warning}` : said, tone: warning ? "doubt" : "good", undo };
}

const reporting = (action) => async () => {
  try {
    await action();
  } catch (error) {
    say($("uploading"), error.message, "bad");
  }
};

function turnPage(id) {
  leading = false;
  return id && open(id);
}

export function start({ largest_upload: largest }) {
  card = new Card($("value-card"), {
    confirm: correct,
    step: (by) => choose(page.values[page.values.findIndex(({ key }) => key === chosen) + by]?.key),
    buttons: { Empty: () => correct(""), "As read": () => correct(null) },
  });
  const refresh = poll($("review"), 700, load);
  allowUploads(largest, refresh);
  viewer.layer.onclick = ({ target }) => choose(target.dataset.key);
  const neighbour = (by) => pile.pages[pile.pages.findIndex(({ id }) => id === page.id) + by]?.id;
  $("next-doubt").onclick = reporting(goOn);
  $("pages").onchange = reporting(() => turnPage($("pages").value));
  $("page-back").onclick = reporting(() => turnPage(neighbour(-1)));
  $("page-on").onclick = reporting(() => turnPage(neighbour(1)));
  $("leave-out").onclick = reporting(async () => {
    page = await put(page.id, { left_out: !page.left_out });
    await (page.left_out ? goOn() : open(page.id));
  });
  $("delete-uploads").onclick = reporting(async () => {
    if (!confirm(`Delete ${counted(pile.uploads, "uploaded file")}? Download the sheet first.`)) return;
    await ask("api/review/uploads", "DELETE");
    refresh();
  });
  for (const kind of ["csv", "xlsx"]) {
    $(`sheet-${kind}`).onclick = reporting(() => download(`api/review/sheet.${kind}`, `results.${kind}`));
  }
}
