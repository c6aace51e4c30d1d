"use strict";

const $ = (id) => document.getElementById(id);
const COLOURS = { sure: "#1a8a3c", doubt: "#d9730d", region: "#1f6feb" };

let view = null; // As the service has it.
let draft = null; // The user's changes, until they are saved.
let frame = null; // { bitmap, width, height }, with the size in the service's own pixels.
let dragStart = null;

async function ask(path, method = "GET", body) {
  const headers = { "Content-Type": "application/json" };
  if (localStorage.token) {
    headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(localStorage.token))}`;
  }
  const signal = AbortSignal.timeout(8000);
  const response = await fetch(path, { method, headers, signal, body: JSON.stringify(body) });
  $("login").hidden = response.status !== 401;
  document.querySelector("main").hidden = response.status === 401;
  if (response.status === 401) throw new Error(localStorage.token ? "Wrong token" : "Enter the token");
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

const askJson = async (...request) => (await ask(...request)).json();

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function say(id, text, className = "") {
  Object.assign($(id), { textContent: text, className });
}

function fill(table, rows) {
  table.replaceChildren();
  for (const cells of rows) table.insertRow().append(...cells.map((cell) => element("td", cell)));
}

const textOf = (event) => event.lines.map((line) => line.text).join(" ") || "nothing";

// The picture

function draw() {
  if (!frame) return;
  const canvas = Object.assign($("picture"), { width: frame.bitmap.width, height: frame.bitmap.height });
  const pen = canvas.getContext("2d");
  pen.drawImage(frame.bitmap, 0, 0);
  pen.scale(canvas.width / frame.width, canvas.width / frame.width);
  const pixel = frame.width / (canvas.clientWidth || canvas.width);
  Object.assign(pen, { lineWidth: 2 * pixel, font: `bold ${15 * pixel}px sans-serif` });
  const outline = (box, colour, caption) => {
    pen.strokeStyle = pen.fillStyle = colour;
    pen.strokeRect(...box);
    if (caption) pen.fillText(caption, box[0], Math.max(box[1] - 5 * pixel, 15 * pixel));
  };
  const shown = draft ?? view;
  for (const { name, roi } of shown.regions) if (roi) outline(roi, COLOURS.region, name);
  for (const line of shown.rotate === view.rotate ? view.lines : []) {
    for (const { box, sure, label } of line.digits) {
      outline(box, sure ? COLOURS.sure : COLOURS.doubt, sure ? label : "?");
    }
  }
}

async function showPicture() {
  view = await askJson("api/view");
  const { rotate, regions } = draft ?? view;
  if (document.activeElement !== $("angle")) $("angle").value = rotate;
  if (!$("region").length) $("region").append(...regions.map(({ name }) => new Option(name)));
  $("region").hidden = regions.length < 2;
  const response = await ask(`frame.jpg?rotate=${rotate}`);
  const [width, height] = response.headers.get("X-Frame-Size").split("x").map(Number);
  const bitmap = await createImageBitmap(await response.blob());
  frame?.bitmap.close();
  frame = { bitmap, width, height };
  draw();
}

function setDraft(value) {
  draft = value;
  $("save").disabled = $("undo").disabled = !draft;
  draw();
}

function edit(change) {
  const next = draft ?? structuredClone({ rotate: view.rotate, regions: view.regions });
  change(next);
  setDraft(next);
  say("note", "Not saved yet.", "doubt");
}

function setRoi(roi) {
  edit((next) => (next.regions[$("region").selectedIndex].roi = roi));
}

function turnTo(degrees) {
  edit((next) => {
    // After a quarter turn, the old boxes would lie over something else.
    if (Math.round(degrees / 90) % 4 !== Math.round(next.rotate / 90) % 4) {
      for (const region of next.regions) region.roi = null;
    }
    next.rotate = ((degrees % 360) + 360) % 360;
  });
}

function pointOf(event) {
  const { left, top, width, height } = $("picture").getBoundingClientRect();
  const along = (share, size) => Math.round(Math.min(Math.max(share, 0), 1) * size);
  return [along((event.clientX - left) / width, frame.width), along((event.clientY - top) / height, frame.height)];
}

$("picture").onpointerdown = (event) => {
  dragStart = frame && pointOf(event);
  $("picture").setPointerCapture(event.pointerId);
};
$("picture").onpointermove = (event) => {
  if (!dragStart) return;
  const [[x0, y0], [x1, y1]] = [dragStart, pointOf(event)];
  const roi = [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
  if (roi[2] >= 8 && roi[3] >= 8) setRoi(roi);
};
$("picture").onpointerup = $("picture").onpointercancel = () => (dragStart = null);
$("whole").onclick = () => setRoi(null);
$("turn").onclick = () => turnTo((draft ?? view).rotate + 90);
$("angle").onchange = () => turnTo($("angle").valueAsNumber || 0);
$("undo").onclick = () => {
  setDraft(null);
  say("note", "");
};
$("save").onclick = async () => {
  try {
    view = await askJson("api/view", "PUT", draft);
    setDraft(null);
    const { roi } = view.regions[0];
    const flags = `--rotate ${view.rotate}${roi ? ` --roi ${roi}` : ""}`;
    if (view.saves) say("note", "Saved.", "good");
    else say("note", `In use until the next start. To keep it, start with --config, or with ${flags}`);
  } catch (error) {
    say("note", error.message, "bad");
  }
};

// Readings, events and health

async function showStatus() {
  const routes = ["reading", "events", "health"].map((name) => askJson(`api/${name}`));
  const [{ readings }, { events }, { ok, problems, ...figures }] = await Promise.all(routes);
  say("status", ok ? "Running" : Object.values(problems).join(" "), ok ? "good" : "bad");
  const parts = readings.flatMap((event) => {
    const tone = !event.lines.length ? "" : textOf(event).includes("?") ? "doubt" : "good";
    return [event.region ? `${event.region} ` : "", element("b", textOf(event), tone)];
  });
  $("readings").replaceChildren(...(parts.length ? parts : [element("b", "nothing")]));
  const when = (event) => new Date(event.time).toLocaleString();
  fill($("events"), events.slice(0, 10).map((event) => [when(event), event.region ?? "", textOf(event)]));
  fill($("health"), Object.entries(figures).map(([name, value]) => [name.replaceAll("_", " "), value]));
}

// Collected lines

function formFor({ file, guess }) {
  const form = $("line").content.firstElementChild.cloneNode(true);
  const [image, input, path] = [form.querySelector("img"), form.querySelector("input"), `api/collected/${file}`];
  const complain = (error) => (form.querySelector("p").textContent = error.message);
  const send = (...request) => askJson(path, ...request).then(showCollected, complain);
  form.dataset.file = file;
  input.value = guess ?? "";
  image.onload = () => URL.revokeObjectURL(image.src);
  ask(path).then(async (response) => (image.src = URL.createObjectURL(await response.blob())), complain);
  form.onsubmit = (event) => {
    event.preventDefault();
    send("PUT", { lines: [input.value] });
  };
  form.elements.none.onclick = () => send("PUT", { lines: [] });
  form.elements.discard.onclick = () => send("DELETE");
  return form;
}

function showCollected({ collecting, waiting, confirmed, rows }) {
  $("collection").hidden = !collecting;
  $("counts").textContent = `${waiting} to check, ${confirmed} confirmed.`;
  // Forms that stay are left alone, since the user may be typing in one.
  const fresh = new Map(rows.map((row) => [row.file, row]));
  for (const form of [...$("collected").children]) if (!fresh.delete(form.dataset.file)) form.remove();
  $("collected").append(...[...fresh.values()].map(formFor));
}

$("login").onsubmit = (event) => {
  event.preventDefault();
  localStorage.token = $("token").value.trim();
};

async function repeat(task, milliseconds, onError = () => {}) {
  if (!document.hidden) await task().catch(onError);
  setTimeout(repeat, milliseconds, task, milliseconds, onError);
}

repeat(showStatus, 500, (error) => {
  say("status", error.name === "Error" ? error.message : "The service does not answer", "bad");
  $("readings").replaceChildren();
});
repeat(showPicture, 250);
repeat(async () => showCollected(await askJson("api/collected")), 2000);
