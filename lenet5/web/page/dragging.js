// Drawing, moving and resizing a viewer's boxes. A finger scrolls, but on a handle or after "Draw box".

const SMALLEST = 8; // Pixels of the picture.
const SLIP = 4; // Pixels of the screen that a click may move.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// `regions` has choose(key), box() and setBox(box, isNewStep) for the chosen one, and done().
export function allowDragging(viewer, regions) {
  let drag = null;

  // A drag keeps the picture's first `place`, so that a message which moves the page changes no box.
  function pointOf({ clientX, clientY }, { left, top, width, height }) {
    return [((clientX - left) / width) * viewer.picture.width, ((clientY - top) / height) * viewer.picture.height];
  }

  function between(one, other) {
    const size = [viewer.picture.width, viewer.picture.height];
    const [[x0, y0], [x1, y1]] = [one, other].map((point) =>
      point.map((value, axis) => Math.round(Math.min(Math.max(value, 0), size[axis]))),
    );
    return [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
  }

  function changed(grip, old, [right, down]) {
    const [x, y, width, height] = viewer.inside(old);
    if (grip === "start") return between([x + right, y + down], [x + width, y + height]);
    if (grip === "end") return between([x, y], [x + width + right, y + height + down]);
    return viewer.inside([Math.round(x + right), Math.round(y + down), width, height]);
  }

  const isLarge = (box) => Math.min(box[2], box[3]) >= SMALLEST;

  viewer.frame.onpointerdown = (event) => {
    const drawing = viewer.root.classList.contains("drawing");
    const mark = drawing ? null : event.target.closest(".box");
    const grip = event.target.matches("i") ? event.target.className : mark && "move";
    if (event.button || (event.pointerType === "touch" && !drawing && !event.target.matches("i"))) return;
    if (mark) regions.choose(mark.dataset.key);
    const place = viewer.canvas.getBoundingClientRect();
    drag = { grip, old: regions.box(), place, from: pointOf(event, place), x: event.clientX, y: event.clientY, moved: false };
    viewer.frame.setPointerCapture(event.pointerId);
  };
  viewer.frame.onpointermove = (event) => {
    if (!drag || (!drag.moved && Math.hypot(event.clientX - drag.x, event.clientY - drag.y) < SLIP)) return;
    const to = pointOf(event, drag.place);
    const shift = to.map((value, axis) => value - drag.from[axis]);
    const box = drag.grip ? changed(drag.grip, drag.old, shift) : between(drag.from, to);
    if (!isLarge(box)) return;
    regions.setBox(box, !drag.moved);
    drag.moved = true;
  };
  viewer.frame.onpointerup = viewer.frame.onpointercancel = () => {
    if (drag?.moved) regions.done();
    drag = null;
  };
  viewer.layer.onclick = (event) => event.target.matches(".box") && regions.choose(event.target.dataset.key);
  viewer.layer.onkeydown = (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    regions.choose(event.target.dataset.key);
    const box = changed(event.shiftKey ? "end" : "move", regions.box(), ARROWS[event.key]);
    if (isLarge(box)) regions.setBox(box, !event.repeat);
  };
}
