// One piece of ink and its text, for `review` and for collected lines. Enter confirms, typing corrects.
// Typed text is never dropped: it is stored before the card moves on, or the card says why not.

import { persistently } from "./api.js";
import { $, element, fill, say } from "./dom.js";
import { drawInk } from "./viewer.js";

// Milliseconds. An Enter or a tap so soon after the ink has changed was meant for the last ink.
const UNSEEN = 400;

export class Card {
  #actions;
  #undoing = [];
  #working = null; // The promise of the action that is under way.
  #ahead = []; // Texts that were typed and entered meanwhile, for the values to come.
  #movedAt = -Infinity;
  #lastButton = null;
  #shown = null;
  #offered = ""; // What the field held before any typing.
  #hints = 0;

  // `actions` has confirm(text, { moveOn, number }), step(down, across), and in `buttons` further ones by their
  // titles. Each resolves to { said, undo }, once the card shows what comes next. It may also have
  // meaning(text), which resolves to the texts that may be stored for a typed one, and fill(lines).
  constructor(root, actions) {
    this.#actions = actions;
    this.form = root.appendChild($("card").content.firstElementChild.cloneNode(true));
    this.input = this.form.querySelector("input");
    const { undo, keys, minus } = this.form.elements;
    for (const [textContent, action] of Object.entries(actions.buttons)) {
      const onclick = (event) => this.#isRepeat(event) || this.act(action);
      undo.before(element("button", { type: "button", className: "own", textContent, onclick }));
    }
    this.form.onsubmit = (event) => event.preventDefault();
    this.form.querySelector(".main").onclick = (event) => this.#enter(event);
    undo.onclick = () => this.#undoing.length && this.act(() => this.#undo());
    keys.onclick = () => this.#switchKeys();
    minus.onclick = () => this.#switchSign();
    this.input.oninput = () => this.#showMeaning();
    this.input.onpaste = (event) => {
      const text = event.clipboardData.getData("text");
      if (!this.#shown?.inGrid || !text.trim().includes("\n")) return;
      event.preventDefault();
      this.act(() => actions.fill(text));
    };
    this.form.onmousedown = (event) => {
      if (event.target.matches("button")) event.preventDefault(); // The field keeps the focus.
    };
    this.form.onkeydown = (event) => {
      // Left and right move the caret once the text is being edited.
      const isSelected = !this.isTyped && this.input.selectionEnd - this.input.selectionStart === this.input.value.length;
      const sideways = this.#shown?.inGrid && isSelected ? { ArrowRight: [0, 1], ArrowLeft: [0, -1] } : {};
      const by = { ArrowDown: [1, 0], ArrowUp: [-1, 0], ...sideways }[event.key];
      const undoes = event.key === "z" && (event.ctrlKey || event.metaKey) && !this.isTyped;
      if (by || undoes || (event.key === "Enter" && event.repeat)) event.preventDefault();
      if (by && !this.isBusy) this.leave(() => actions.step(...by));
      if (undoes) undo.click();
    };
    addEventListener("beforeunload", (event) => (this.isTyped || this.isBusy) && event.preventDefault());
    this.show(null);
  }

  get isTyped() {
    return this.#shown !== null && this.input.value !== this.#offered;
  }

  get isBusy() {
    return this.#working !== null;
  }

  // `item` is { key, title, why, text, picture, box, words, inGrid }. What was typed stays while it is the same.
  show(item) {
    const isOther = item?.key !== this.#shown?.key;
    const isNew = isOther || (item?.text !== this.#shown?.text && !this.isTyped);
    if (isOther && this.isTyped && !this.isBusy) {
      this.tell(`${this.input.value} was not stored, since ${this.#shown.title} has changed meanwhile.`, "bad");
    }
    for (const part of this.form.querySelectorAll(".work, .own, .touch")) part.hidden = !item;
    this.form.elements.undo.disabled = !this.#undoing.length;
    this.#shown = item;
    if (!item) return;
    say(this.form.querySelector(".title"), item.title);
    say(this.form.querySelector(".why"), item.why || "");
    drawInk(this.form.querySelector("canvas"), item.picture, item.box);
    if (!isNew) return;
    this.#setKeys(item.words);
    if (!this.isBusy) this.#offer(item.text);
  }

  tell(text, tone) {
    say(this.form.querySelector(".message"), text, `message ${tone}`);
  }

  // Send a change, and wait for as long as the service is away.
  send(request) {
    return persistently(request, (text) => this.tell(text, "bad"));
  }

  // Do something that takes the card elsewhere. A typed text is stored first, or else nothing is done.
  async leave(action) {
    while (this.isBusy) await this.#working;
    if (this.isTyped && !(await this.#confirm({ moveOn: false }))) return;
    return action();
  }

  // Run an action, and resolve to whether it went well. Keys that come meanwhile are for the next value.
  act(action) {
    if (this.isBusy) return Promise.resolve(false);
    return (this.#working = this.#run(action));
  }

  async #run(action) {
    const [before, text, offered] = [this.#shown?.key, this.input.value, this.#offered];
    let typedMeanwhile = false;
    const notice = () => (typedMeanwhile = true);
    this.input.addEventListener("input", notice);
    this.input.select();
    this.#showChoices([]);
    const outcome = await Promise.resolve().then(action).catch((error) => ({ error }));
    this.input.removeEventListener("input", notice);
    this.#working = null;
    const { said, undo, error, offer, tone = "good" } = outcome;
    const ahead = [...this.#ahead.splice(0), typedMeanwhile ? this.input.value : ""];
    const hasMoved = this.#shown?.key !== before;
    if (undo) this.#undoing.push(undo);
    if (hasMoved) this.#movedAt = performance.now();
    this.form.elements.undo.disabled = !this.#undoing.length;
    this.#offer(offer ?? this.#shown?.text ?? "");
    if (error && !hasMoved) this.#offer(offered, text);
    const left = error || !hasMoved || !this.#shown ? ahead.filter(Boolean) : [];
    if (error && hasMoved && text !== offered) left.unshift(text);
    const note = left.length ? ` Not stored: ${left.join(", ")}.` : "";
    this.tell((error?.message ?? said) + note, error || note ? "bad" : tone);
    if (error?.choices) this.#showChoices(error.choices);
    if (!left.length && !error) this.#takeUp(ahead);
    return !error;
  }

  // Go on with what was typed while the card was busy. All but the last text were ended with Enter.
  #takeUp([first, ...rest]) {
    if (first) this.#offer(this.#offered, first);
    if (!rest.length) return;
    this.#confirm({ moveOn: true });
    this.#ahead = rest.slice(0, -1);
    this.input.value = rest.at(-1);
    this.input.dispatchEvent(new Event("input"));
  }

  #confirm(how) {
    const text = this.input.value;
    return this.act(() => this.#actions.confirm(text, how));
  }

  #enter(event) {
    if (!this.isBusy) return (this.#isRepeat(event) && !this.isTyped) || this.#confirm({ moveOn: true });
    // While the last text is still selected, nothing has been typed since.
    if (this.input.value && this.input.selectionStart === this.input.selectionEnd) {
      this.#ahead.push(this.input.value);
      this.input.value = "";
    }
  }

  #isRepeat({ target, timeStamp }) {
    const isRepeat = target === this.#lastButton && timeStamp < this.#movedAt + UNSEEN;
    this.#lastButton = target;
    return isRepeat;
  }

  async #undo() {
    try {
      return { said: "Undone.", offer: await this.#undoing.at(-1)() };
    } finally {
      this.#undoing.pop();
    }
  }

  // Fill the field. An offered text is selected, so that typing replaces it.
  #offer(offered, typed = offered) {
    [this.#offered, this.input.value] = [offered, typed];
    this.#showChoices([]);
    this.#showMeaning();
    // With nothing to show, the card itself takes the focus, so that Enter presses no button.
    (this.#shown ? this.input : this.form).focus({ preventScroll: true });
    if (typed === offered) this.input.select();
    if (this.#shown) this.form.scrollIntoView({ block: "nearest" });
  }

  async #showMeaning() {
    const [ticket, text] = [++this.#hints, this.input.value.trim()];
    const asked = this.#shown && !this.isBusy && this.#actions.meaning?.(text);
    const stored = (await Promise.resolve(asked).catch(() => null)) || [];
    if (ticket !== this.#hints) return;
    const differs = stored.some((one) => one !== text);
    say(this.form.querySelector(".meaning"), differs ? `The sheet gets ${stored.join(" or ")}.` : "");
  }

  #showChoices(choices) {
    const make = ({ text }) => element("button", { type: "button", textContent: text });
    fill(this.form.querySelector(".numbers"), choices, ({ text }) => text, make, (button, { number }) => {
      button.onclick = () => this.#confirm({ moveOn: true, number });
    });
  }

  #setKeys(words) {
    this.input.inputMode = words ? "text" : "decimal";
    this.form.elements.keys.textContent = words ? "123" : "abc";
  }

  // A phone changes its keys only for a field that gets the focus anew. The next key adds to the text.
  #switchKeys() {
    const caret = this.input.selectionStart;
    this.#setKeys(this.input.inputMode === "decimal");
    this.input.blur();
    this.input.focus({ preventScroll: true });
    this.input.setSelectionRange(caret, caret);
  }

  #switchSign() {
    const text = this.input.value.trim();
    this.input.value = text.startsWith("-") ? text.slice(1) : `-${text}`;
    this.input.focus({ preventScroll: true });
    this.input.dispatchEvent(new Event("input"));
  }
}
