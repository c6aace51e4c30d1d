// The view that sets up regions, a reference and checks.

import { ask, askPicture, persistently, poll } from "./api.js";
import { $, element, fill, fillOptions, press, say, toneOf } from "./dom.js";
import { showDials } from "./dials.js";
import { Draft } from "./draft.js";
import { allowDragging } from "./dragging.js";
import { focusName, onRegionInput, showRegion } from "./region_form.js";
import { Viewer } from "./viewer.js";

const AS_FORM =
  "This is read as a form: each sheet once, when it lies still. " +
  "To follow each region by itself, do without the reference, checks, printed boxes and tables.";
const LOST = "This is what the camera sees. It does not match the reference. Aim it again, or take a new reference.";
const DIAL = "Draw a square round the dial's scale, with the axle in its middle. Add the highest dial first.";
const draft = new Draft();
const viewer = new Viewer($("stage"), "The picture that is set up");
let models = [];
let preview = {};
let isLive, refresh, refreshPicture, refreshPreview;
let pictureShown = null;
let saving = null;
let dragStep = null;

const sample = () => new URLSearchParams($("sample").value ? { page: $("sample").value } : {});
const note = (text, tone) => say($("note"), text, tone);

function render() {
  const { rotate, reference, regions, checks } = draft.now;
  const marks = regions.flatMap(({ name, roi, dials }, at) => {
    const mark = (box, dial, caption) => {
      const tone = at === draft.chosen && dial === draft.dial ? "chosen" : "";
      return { key: dial === null ? at : `${at} ${dial}`, box, caption, tone, handles: true };
    };
    return [mark(roi, null, name ?? ""), ...(dials ?? []).map((dial, index) => mark(dial.roi, index, `dial ${index + 1}`))];
  });
  const isLost = reference && viewer.picture?.isAligned === false;
  viewer.mark(isLost ? [] : marks.filter(({ box }) => box?.length === 4));
  const isDrawingDial = draft.dial !== null && !draft.box;
  press($("add-dial"), isDrawingDial);
  showDials(draft.region.dials ?? [], (dials) => {
    draft.dial = null;
    draft.set("dials", dials, {});
    edited();
  });
  const make = () => element("button", {}, element("span"), element("img", { alt: "" }), element("b"));
  fill($("regions"), regions, (_, at) => at, make, (row, { name }, at) => {
    const [title, image, value] = row.children;
    const { text = "", ink } = preview.regions?.[name || "value"] ?? {};
    say(title, name || "The reading");
    say(value, text || "–", toneOf(text));
    image.hidden = !ink;
    if (ink && !image.src.endsWith(ink)) image.src = `data:image/png;base64,${ink}`;
    press(row, at === draft.chosen);
    row.onclick = () => choose(at);
  });
  showRegion(draft.region, draft.chosen, models);
  if ($("checks").value !== checks.join("\n")) $("checks").value = checks.join("\n");
  if (document.activeElement !== $("angle")) $("angle").value = rotate;
  say($("advice"), [...(preview.advice ?? []), ...(isLive && preview.form ? [AS_FORM] : [])].join(" "));
  say($("failing"), (preview.failed_checks ?? []).map((check) => `Here, ${check} fails.`).join(" "));
  const how = `${reference ? "This is the reference. " : ""}Draw the chosen region's box, or drag it or its corners.`;
  say($("hint"), isLost ? LOST : isDrawingDial ? DIAL : how);
  $("drop").hidden = !reference;
  $("save").disabled = $("undo").disabled = $("revert").disabled = !draft.isChanged;
}

function choose(key) {
  [draft.chosen, draft.dial = null] = String(key).split(" ").map(Number);
  render();
}

function edited() {
  saving = null;
  $("force").hidden = true;
  note(draft.isChanged ? "Not saved yet." : "", "doubt");
  render();
  refreshPicture();
  refreshPreview();
}

// Ask the service for a change that needs the picture.
async function transform(route, body) {
  try {
    const told = await ask(`api/setup/${route}?${sample()}`, "POST", { draft: draft.now, ...body });
    draft.change((now) => Object.assign(now, told.draft));
    edited();
  } catch (error) {
    note(error.message, "bad");
  }
}

async function save(insist) {
  const [attempt, sent, base] = [(saving = {}), draft.now, draft.base];
  try {
    const request = () => ask(`api/setup?${sample()}`, "PUT", { base, draft: sent, insist });
    const told = await persistently(request, (text) => note(text, "bad"), () => saving === attempt);
    if (draft.now !== sent) return;
    draft.load(told.draft);
    edited();
    const flags = told.overriding.join(" and ");
    if (flags) note(`Saved, but ${flags} will override ${told.config} at the next start. Start without it.`, "doubt");
    else if (told.draft.reference && !sent.reference) note("Saved. This page is now the reference, which others are aligned to.", "good");
    else if (told.form && !told.draft.reference && !isLive) note("Saved, with no reference. Each page must lie just as this one does.", "doubt");
    else if (told.config) note("Saved.", "good");
    else note("In use until the next start. To keep it, start with --config and a new file's name.", "doubt");
  } catch (error) {
    if (saving !== attempt) return;
    $("force").hidden = error.status !== 409;
    note(`Not saved. ${error.message}`, "bad");
  }
}

async function load() {
  if (!isLive) {
    const { pages } = await ask("api/review");
    const chosen = pages.find(({ id }) => id === $("sample").value) ?? pages[0];
    fillOptions($("sample"), pages.map(({ id, name }) => [id, name]), chosen?.id ?? "");
  }
  const before = draft.base;
  const told = await ask(`api/setup?${sample()}`);
  models = told.models;
  if (!draft.isChanged && draft.base === before) draft.load(told.draft);
  render();
}

async function loadPicture() {
  if (!draft.now) return;
  const { rotate, reference } = draft.now;
  const path = `api/setup/picture?${reference ? `reference=${encodeURIComponent(reference)}` : `rotate=${rotate}&${sample()}`}`;
  const mayBeLost = isLive && (preview.error || viewer.picture?.isAligned === false);
  if (path === pictureShown && (reference || !isLive) && !mayBeLost) return;
  viewer.show(await askPicture(path));
  pictureShown = path;
  render();
}

function previewer() {
  let known = null;
  return async () => {
    const asked = JSON.stringify([draft.now, $("sample").value]);
    if (!draft.now || (!isLive && asked === known)) return;
    try {
      preview = await ask(`api/setup/preview?${sample()}`, "POST", { draft: draft.now });
    } catch (error) {
      preview = { error: error.status === 503 && !isLive ? "Add a page under Review first." : error.message };
    }
    known = preview.error && !viewer.picture ? null : asked;
    say($("trouble"), preview.error ?? "");
    render();
  };
}

function armDrawing(armed) {
  $("stage").classList.toggle("drawing", armed);
  press($("draw"), armed);
}

export function start({ views }) {
  isLive = views.includes("follow");
  $("samples").hidden = isLive;
  refresh = poll($("setup"), 1000, load);
  refreshPicture = poll($("setup"), 300, loadPicture);
  refreshPreview = poll($("setup"), 700, previewer());
  allowDragging(viewer, {
    choose,
    box: () => draft.box,
    setBox(box, isNewStep) {
      draft.setBox(box, (dragStep = isNewStep ? {} : dragStep));
      note("Not saved yet.", "doubt");
      render();
    },
    done() {
      armDrawing(false);
      edited();
    },
  });
  const editing = (edit) => (...given) => {
    if (!draft.now) return;
    edit(...given);
    edited();
  };
  onRegionInput(editing((key, value) => draft.set(key, value)));
  $("checks").oninput = editing(() => draft.change((now) => (now.checks = $("checks").value.split("\n")), "checks"));
  $("whole").onclick = editing(() => draft.set("roi", null, {}));
  $("remove").onclick = editing(() => draft.remove());
  $("undo").onclick = editing(() => draft.undo());
  $("revert").onclick = editing(() => {
    draft.load(draft.base);
    refresh();
  });
  $("add").onclick = () => {
    if (!viewer.picture) return;
    draft.add([viewer.picture.width, viewer.picture.height]);
    edited();
    focusName();
  };
  $("add-dial").onclick = () => {
    if (!viewer.picture) return;
    draft.dial = draft.region.dials?.length ?? 0;
    armDrawing(true);
    render();
  };
  $("turn").onclick = () => transform("turn", { rotate: draft.now.rotate + 90 });
  $("angle").onchange = () => transform("turn", { rotate: Number($("angle").value.replace(",", ".")) || 0 });
  $("take").onclick = () => transform("reference", { wanted: true });
  $("drop").onclick = () => transform("reference", { wanted: false });
  $("draw").onclick = () => armDrawing(!$("stage").classList.contains("drawing"));
  $("zoom").onclick = () => {
    if (!viewer.picture) return;
    viewer.zoom = viewer.zoom < 4 ? 2 * viewer.zoom : 1;
    $("stage").querySelector(".chosen")?.scrollIntoView({ block: "nearest", inline: "center" });
  };
  $("sample").onchange = () => [refreshPicture(), refreshPreview()];
  $("save").onclick = () => save(false);
  $("force").onclick = () => save(true);
  addEventListener("beforeunload", (event) => draft.isChanged && event.preventDefault());
}
