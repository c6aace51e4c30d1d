// One piece of ink and its text, for `review` and for collected lines. Enter confirms, typing corrects.

import { persistently } from "./api.js";
import { $, element, say } from "./dom.js";
import { drawInk } from "./viewer.js";

const DOUBLE_TAP = 450; // Milliseconds. A tap so soon after the ink has changed was meant for the last.

export class Card {
  #undoing = [];
  #busy = false;
  #tapped = {};
  #shown = null;

  // `actions` has confirm(text), step(by), and in `buttons` further ones by their titles.
  // Each resolves to { said, undo }, once the card shows what comes next.
  constructor(root, { confirm, step, buttons }) {
    this.form = root.appendChild($("card").content.firstElementChild.cloneNode(true));
    this.input = this.form.querySelector("input");
    const { undo, keys } = this.form.elements;
    for (const [textContent, action] of Object.entries(buttons)) {
      undo.before(element("button", { type: "button", className: "own", textContent, onclick: (event) => this.#act(event, action) }));
    }
    this.form.onsubmit = (event) => event.preventDefault();
    this.form.querySelector(".main").onclick = (event) => this.#act(event, () => confirm(this.input.value));
    undo.onclick = (event) => this.#undoing.length && this.#act(event, () => this.#undo());
    keys.onclick = () => this.#setKeys(this.input.inputMode === "decimal");
    this.form.onmousedown = (event) => event.target.matches("button") && event.preventDefault(); // Focus stays.
    this.form.onkeydown = (event) => {
      const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      const undoes = event.key === "z" && (event.ctrlKey || event.metaKey) && !this.isTyped;
      if (by || undoes || (event.key === "Enter" && event.repeat)) event.preventDefault();
      if (by && !this.#busy) step(by);
      if (undoes) undo.click();
    };
    this.show(null);
  }

  get isTyped() {
    return this.#shown !== null && this.input.value !== this.#shown.text;
  }

  get isBusy() {
    return this.#busy;
  }

  // `item` is { key, title, text, picture, box, words }. What was typed stays while it is the same.
  show(item, whenNone = "") {
    const isNew = item?.key !== this.#shown?.key || (item?.text !== this.#shown?.text && !this.isTyped);
    this.form.querySelector(".work").hidden = !item;
    for (const button of this.form.querySelectorAll(".own")) button.hidden = !item;
    this.form.elements.keys.hidden = !item;
    this.form.elements.undo.disabled = !this.#undoing.length;
    this.#shown = item;
    if (!item) return whenNone && this.tell(whenNone, "good");
    say(this.form.querySelector(".title"), item.title);
    drawInk(this.form.querySelector("canvas"), item.picture, item.box);
    if (!isNew) return;
    this.input.value = item.text;
    this.#setKeys(item.words);
  }

  tell(text, tone) {
    say(this.form.querySelector(".message"), text, `message ${tone}`);
  }

  // Send a change, and wait for as long as the service is away.
  send(request) {
    return persistently(request, (text) => this.tell(text, "bad"));
  }

  #setKeys(words) {
    this.input.inputMode = words ? "text" : "decimal";
    this.form.elements.keys.textContent = words ? "123" : "abc";
    this.input.focus({ preventScroll: true });
    this.input.select();
  }

  async #undo() {
    try {
      await this.#undoing.at(-1)();
    } finally {
      this.#undoing.pop();
    }
    return { said: "Undone." };
  }

  async #act(event, action) {
    const isTap = event.detail > 0;
    if (this.#busy || (isTap && event.target === this.#tapped.button && event.timeStamp < this.#tapped.until)) return;
    this.#busy = true;
    this.input.onbeforeinput = (typed) => typed.preventDefault();
    try {
      const { said, undo, tone = "good" } = await action();
      if (undo) this.#undoing.push(undo);
      this.#tapped = isTap ? { button: event.target, until: performance.now() + DOUBLE_TAP } : {};
      this.tell(said, tone);
    } catch (error) {
      this.tell(error.message, "bad");
    }
    this.#busy = false;
    this.input.onbeforeinput = null;
    this.form.elements.undo.disabled = !this.#undoing.length;
    (this.#shown ? this.input : this.form.elements.undo).focus({ preventScroll: true });
    this.input.select();
  }
}
