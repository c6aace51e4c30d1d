// The page is polled, so nothing is written unless it differs. That keeps selections and focus.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function say(target, text, className) {
  if (target.textContent !== text) target.textContent = text;
  if (className !== undefined) target.className = className;
}

export function press(button, pressed) {
  button.setAttribute("aria-pressed", pressed);
}

// Keep one child for each item. `make` builds it, and `update` gets it with its item.
export function fill(parent, items, keyOf, make, update) {
  const old = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  const children = items.map((item, at) => {
    const key = String(keyOf(item, at));
    const child = old.get(key) ?? make(item);
    old.delete(key);
    child.dataset.key = key;
    update(child, item, at);
    return child;
  });
  for (const child of old.values()) child.remove();
  children.forEach((child, at) => {
    if (parent.children[at] !== child) parent.insertBefore(child, parent.children[at] ?? null);
  });
}

// Rows of [left, right, class].
export function fillPairs(parent, rows, keyOf = (row) => row[0]) {
  const make = () => element("div", {}, element("span"), element("span"));
  fill(parent, rows, keyOf, make, (row, [left, right, tone = ""]) => {
    say(row.firstChild, left);
    say(row.lastChild, String(right), tone);
  });
}

// Options of [value, text].
export function fillOptions(select, options, chosen) {
  fill(select, options, ([value]) => value, ([value]) => new Option("", value), (option, [, text]) => say(option, text));
  if (select.value !== chosen) select.value = chosen;
}

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const toneOf = (text) => (text.includes("?") ? "doubt" : text ? "good" : "faint");
