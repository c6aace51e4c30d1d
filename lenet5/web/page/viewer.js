// A picture with boxes on it.

import { element, fill, say } from "./dom.js";

const TALLEST = 74; // Percent of the window's height.

export class Viewer {
  picture = null;
  #boxes = [];
  #zoom = 1;

  constructor(root, label) {
    this.root = root;
    this.canvas = element("canvas", { ariaLabel: label });
    this.layer = element("div");
    this.frame = element("div", { hidden: true }, this.canvas, this.layer);
    root.append(this.frame);
  }

  show(picture) {
    this.picture?.bitmap.close();
    this.picture = picture;
    this.frame.hidden = !picture;
    if (!picture) return;
    Object.assign(this.canvas, { width: picture.bitmap.width, height: picture.bitmap.height });
    this.canvas.getContext("2d").drawImage(picture.bitmap, 0, 0);
    this.zoom = this.#zoom;
    this.mark(this.#boxes);
  }

  get zoom() {
    return this.#zoom;
  }

  set zoom(zoom) {
    this.#zoom = zoom;
    const widest = (TALLEST * this.picture.width) / this.picture.height;
    this.frame.style.width = `calc(${zoom} * min(100%, ${widest}vh))`;
    this.root.classList.toggle("zoomed", zoom > 1);
  }

  // Each is { key, box, tone, caption }, and with `handles` it can be grabbed.
  mark(boxes) {
    this.#boxes = boxes;
    if (!this.picture) return;
    const make = ({ handles }) => {
      const grips = handles ? ["start", "end", "move"].map((className) => element("i", { className })) : [];
      return element("div", { tabIndex: handles ? 0 : -1 }, element("span"), ...grips);
    };
    fill(this.layer, boxes, ({ key }, at) => key ?? at, make, (mark, { box, tone = "", caption = "" }) => {
      const [x, y, width, height] = this.inside(box);
      const across = (value) => `${(100 * value) / this.picture.width}%`;
      const down = (value) => `${(100 * value) / this.picture.height}%`;
      Object.assign(mark.style, { left: across(x), top: down(y), width: across(width), height: down(height) });
      mark.className = `box ${tone}`;
      say(mark.firstChild, caption);
    });
  }

  // While it is zoomed, bring a box to the middle.
  centre([x, y, width, height]) {
    const { clientWidth, clientHeight } = this.root;
    const zoom = this.frame.clientWidth / this.picture.width;
    this.root.scrollTo((x + width / 2) * zoom - clientWidth / 2, (y + height / 2) * zoom - clientHeight / 2);
  }

  // Return the nearest box that lies within the picture.
  inside([x, y, width, height]) {
    const [wide, high] = [Math.min(width, this.picture.width), Math.min(height, this.picture.height)];
    const held = (value, most) => Math.min(Math.max(value, 0), most);
    return [held(x, this.picture.width - wide), held(y, this.picture.height - high), wide, high];
  }
}

// Draw a picture, or one box of it with some margin, on a canvas of this many rows.
export function drawInk(canvas, { bitmap, width, height }, box, rows = 224, share = 0.3) {
  const [x, y, wide, high] = box ?? [0, 0, width, height];
  const [margin, zoom] = [box ? share * Math.min(wide, high) : 0, bitmap.width / width];
  const part = [x - margin, y - margin, wide + 2 * margin, high + 2 * margin].map((value) => value * zoom);
  const fine = rows / part[3];
  Object.assign(canvas, { width: Math.min(4000, Math.round(part[2] * fine)), height: rows });
  const pen = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high", fillStyle: "#8886" });
  pen.drawImage(bitmap, ...part, 0, 0, canvas.width, canvas.height);
  const edge = margin * zoom * fine; // The margin is dimmed, since it may hold a neighbour's ink.
  pen.rect(0, 0, canvas.width, canvas.height);
  pen.rect(edge, edge, canvas.width - 2 * edge, canvas.height - 2 * edge);
  pen.fill("evenodd");
}
