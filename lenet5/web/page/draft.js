// The set-up as the service has it, and the user's changes until they are saved.

const WORD = /[\w-]+/g;

export class Draft {
  base = null;
  now = null;
  chosen = 0;
  dial = null; // Which of the chosen region's dials is chosen. One past the last is about to be drawn.
  #steps = [];
  #step = null;

  get isChanged() {
    return this.#steps.length > 0;
  }

  get region() {
    return this.now.regions[this.chosen];
  }

  get box() {
    return this.dial === null ? this.region.roi : this.region.dials?.[this.dial]?.roi;
  }

  setBox(roi, step) {
    if (this.dial === null) return this.set("roi", roi, step);
    const dials = [...(this.region.dials ?? [])];
    this.dial = Math.min(this.dial, dials.length);
    dials[this.dial] = { ...dials[this.dial], roi };
    this.set("dials", dials, step);
  }

  // The same region stays chosen, wherever it now stands.
  load(told) {
    const name = this.now && this.region.name;
    const at = told.regions.findIndex((region) => region.name === name);
    this.chosen = at < 0 ? 0 : at;
    this.base = told;
    this.now = structuredClone(told);
    this.#steps = [];
    this.#step = null;
  }

  // Changes in a row that name the same `step` are undone together.
  change(edit, step = {}) {
    if (step !== this.#step) this.#steps.push({ now: this.now, chosen: this.chosen });
    this.#step = step;
    this.now = structuredClone(this.now);
    edit(this.now);
  }

  undo() {
    Object.assign(this, this.#steps.pop());
    this.#step = null;
  }

  set(key, value, step = `${this.chosen} ${key}`) {
    this.change((draft) => {
      const region = draft.regions[this.chosen];
      if (key === "name") this.#renameInChecks(draft, region, value ?? "");
      region[key] = value ?? null;
    }, step);
  }

  // A new one is like the chosen one, since a form's fields mostly are.
  add([width, height]) {
    this.change(({ regions }) => {
      const { roi, model, boxes } = this.region;
      const [, , wide, high] = roi ?? [0, 0, width / 3, height / 8];
      const box = [(width - wide) / 2, (height - high) / 2, wide, high].map((value) => Math.max(0, Math.round(value)));
      let number = 1;
      while (regions.some(({ name }) => name === `region${number}`)) number++;
      const first = regions[0];
      if (!first.name && !first.roi) return Object.assign(first, { name: `region${number}`, roi: box });
      first.name ||= "reading"; // Its topics and its sensor stay the same.
      this.dial = null;
      this.chosen = regions.push({ name: `region${number}`, roi: box, model, boxes }) - 1;
    });
  }

  remove() {
    this.change(({ regions }) => {
      const [{ model }] = regions.splice(this.chosen, 1);
      if (!regions.length) regions.push({ name: null, model });
    });
    this.dial = null;
    this.chosen = Math.min(this.chosen, this.now.regions.length - 1);
  }

  // While a name is typed it may be empty or another region's, and the checks then wait.
  #renameInChecks(draft, region, name) {
    const old = (region.checkedAs ??= region.name);
    if (draft.regions.some((other) => other !== region && other.name === name) || !/^[a-z][\w-]*$/i.test(name)) return;
    draft.checks = draft.checks.map((check) => check.replace(WORD, (word) => (word === old ? name : word)));
    for (const other of draft.regions.filter(({ when }) => when && old in when)) other.when = { [name]: other.when[old] };
    region.checkedAs = name;
  }
}
