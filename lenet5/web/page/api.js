// Talking to the service.

const PATIENCE = 15000; // Milliseconds.
const RETRY = 1500;
const AWAY = [502, 504]; // What a proxy answers for a service that is down.

// `status` is 0 where no answer came.
export class Refusal extends Error {
  constructor(message, status, choices) {
    super(message);
    Object.assign(this, { status, choices });
  }
}

async function exchange(path, method, body, read) {
  const isFile = body instanceof Blob;
  const kind = isFile ? "application/octet-stream" : "application/json";
  const headers = { "Content-Type": kind, "X-Requested-With": "lenet5" };
  if (localStorage.token) {
    headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(localStorage.token))}`;
  }
  const signal = isFile || path.includes(".csv") ? undefined : AbortSignal.timeout(PATIENCE);
  let response;
  try {
    response = await fetch(path, { method, headers, signal, body: isFile ? body : JSON.stringify(body) });
    if (response.ok) return await read(response);
  } catch {
    throw new Refusal("The service does not answer.", 0);
  }
  const told = await response.json().catch(() => ({}));
  if (!told.error && AWAY.includes(response.status)) throw new Refusal("The service does not answer.", 0);
  const said = response.status === 413 ? "A proxy refuses so large a file. Raise its limit." : `${response.statusText}.`;
  throw new Refusal(told.error ?? said, response.status, told.choices);
}

export const ask = (path, method = "GET", body) => exchange(path, method, body, (answer) => answer.json());

// Its width and height are in the pixels that boxes refer to.
export function askPicture(path) {
  return exchange(path, "GET", undefined, async (answer) => {
    const bitmap = await createImageBitmap(await answer.blob());
    const size = answer.headers.get("X-Frame-Size")?.split("x").map(Number);
    const isAligned = answer.headers.get("X-Aligned") !== "no";
    return { bitmap, isAligned, width: size?.[0] ?? bitmap.width, height: size?.[1] ?? bitmap.height };
  });
}

// A plain link would not carry the token.
export async function download(path, name) {
  const href = URL.createObjectURL(await exchange(path, "GET", undefined, (answer) => answer.blob()));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// Try until the service is ready, or `wanted` says no more. It takes each change twice without harm.
export async function persistently(request, tell, wanted = () => true) {
  for (;;) {
    try {
      return await request();
    } catch (error) {
      if (![0, 503].includes(error.status)) throw error;
      tell(`Not saved. ${error.message} Trying again…`);
      await new Promise((go) => setTimeout(go, RETRY));
      if (!wanted()) throw error;
    }
  }
}

// Run a task again and again while its section is in sight. Returns a way to run it at once.
export function poll(section, milliseconds, task, onError = () => {}) {
  let timer, running, again;
  async function run() {
    clearTimeout(timer);
    again = running;
    if (running) return;
    running = true;
    const seen = !document.hidden && !section.closest("[hidden]");
    try {
      if (seen) await task();
    } catch (error) {
      if (error instanceof Refusal) onError(error);
      else reportError(error);
    }
    running = false;
    timer = setTimeout(run, again ? 0 : seen ? milliseconds : 100);
  }
  timer = setTimeout(run);
  return run;
}
