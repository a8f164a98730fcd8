// The table, and the tips that explain whatever is hovered over, focused or touched.
const board = byId("board"), phone = matchMedia("(max-width: 599px), (max-height: 499px)");
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const DOUBLE_TAP_MILLISECONDS = 350;
let redraw = () => {}, usesKeys = false, lastTap = { time: -Infinity }, lastPressed = null;

function drawBoard(wide, narrow) {
  const hadFocus = board.contains(document.activeElement);
  hideTip();
  board.innerHTML = phone.matches ? narrow : wide;
  board.firstElementChild.setAttribute("role", "group");
  for (const thing of board.querySelectorAll("[data-tip], [data-spot]")) {
    thing.tabIndex = -1;
    thing.setAttribute("role", "img");
    thing.ariaLabel = thing.dataset.tip ?? thing.dataset.spot;
  }
  if (hadFocus) board.focus({ preventScroll: true });
}

// Where the table scrolls under the controls, brings the first of these selectors that matches
// into view: all of its parts if they fit, and otherwise the last.
function reveal(...selectors) {
  if (getComputedStyle(byId("dock")).position !== "fixed") return;
  const parts = selectors.map((selector) => [...board.querySelectorAll(selector)]).find((found) => found.length);
  if (!parts) return;
  const MARGIN = 14, dock = byId("dock").getBoundingClientRect();
  const from = byId("banner").offsetHeight + MARGIN, to = (dock.left > 0 ? innerHeight : dock.top) - MARGIN;
  const boxes = parts.map((part) => part.getBoundingClientRect());
  let top = Math.min(...boxes.map((box) => box.top)), bottom = Math.max(...boxes.map((box) => box.bottom));
  if (bottom - top > to - from) ({ top, bottom } = boxes.at(-1));
  scrollBy(0, Math.min(top - from, Math.max(0, bottom - to)));
}

function markSpots(className, names) {
  for (const spot of board.querySelectorAll("[data-spot]")) {
    spot.classList.toggle(className, names.includes(spot.dataset.spot));
  }
}

function choiceInWords({ words, detail, warning }) {
  return [make("b", words), detail && make("small", detail), warning && make("small", `⚠ ${warning}`, "warning")].filter(Boolean);
}

// A spot that would make a move has that move as its `choice`.
function showTip(thing, advice) {
  const tip = byId("tip"), box = thing.getBoundingClientRect();
  const isSaid = (line) => thing.choice?.detail.includes(line.split(": ").at(-1));
  const meaning = (thing.dataset.tip ?? "").split("\n").filter((line) => !isSaid(line)).join("\n");
  const lines = [...(thing.choice ? choiceInWords(thing.choice) : []), meaning && make("span", meaning), advice && make("b", advice)];
  tip.replaceChildren(...lines.filter(Boolean));
  tip.hidden = !tip.children.length;
  const left = Math.min(box.left + (box.width - tip.offsetWidth) / 2, document.documentElement.clientWidth - tip.offsetWidth - 8);
  const above = box.top - tip.offsetHeight - 6;
  tip.style.left = `${Math.max(8, left)}px`;
  tip.style.top = `${above >= 4 ? above : Math.min(box.bottom + 6, innerHeight - tip.offsetHeight - 4)}px`;
}

function hideTip() {
  byId("tip").hidden = true;
}

function neighbour(from, [across, down]) {
  const middle = (thing) => {
    const box = thing.getBoundingClientRect();
    return [box.left + box.width / 2, box.top + box.height / 2];
  };
  const things = [...board.querySelectorAll("[data-tip], [data-spot]")];
  if (from === board) return board.querySelector(".legal") ?? things[0];
  const [x, y] = middle(from);
  const distance = (thing) => {
    const [dx, dy] = middle(thing).map((at, axis) => at - [x, y][axis]), ahead = dx * across + dy * down;
    return ahead > 4 ? ahead + 3 * Math.abs(dx * down + dy * across) : Infinity;
  };
  return things.filter((thing) => distance(thing) < Infinity).sort((a, b) => distance(a) - distance(b))[0];
}

function countTheRest(list) {
  const bottom = list.getBoundingClientRect().bottom + 1;
  const isBelow = (entry) => entry.checkVisibility() && entry.getBoundingClientRect().bottom > bottom;
  const below = [...list.querySelectorAll("button, summary")].filter(isBelow).length;
  if (below) list.dataset.below = `▾ ${below} more below`;
  else delete list.dataset.below;
}

for (const list of document.querySelectorAll(".counts-the-rest")) {
  list.onscroll = () => countTheRest(list);
  new ResizeObserver(list.onscroll).observe(list);
  new MutationObserver(list.onscroll).observe(list, { childList: true, subtree: true, attributeFilter: ["hidden", "open"] });
}

const thingAt = (event) => event.target.closest("[data-tip], [data-spot]");

board.onpointermove = (event) => {
  if (event.pointerType !== "touch") thingAt(event) ? showTip(thingAt(event)) : hideTip();
};
board.onpointerleave = (event) => { if (event.pointerType !== "touch") hideTip(); };
board.onmousedown = (event) => event.preventDefault();  // So that a click leaves the focus alone.
board.addEventListener("focusin", (event) => { if (thingAt(event)) showTip(thingAt(event)); });
board.addEventListener("focusout", hideTip);

// A finger cannot hover, so its first tap explains a move and its second makes it.
let armed = null;
board.onclick = (event) => {
  const thing = thingAt(event), byTouch = event.pointerType === "touch";
  const needsSecondTap = byTouch && thing?.choice && armed !== thing;
  armed = needsSecondTap ? thing : null;
  if (!thing) return hideTip();
  if (!needsSecondTap) {
    if (thing.choice) noteTap(event);
    thing.activate?.();
  }
  if (byTouch && thing.isConnected) showTip(thing, needsSecondTap && "Tap again to play it.");
};

board.onkeydown = (event) => {
  if (event.key in ARROWS && !event.altKey && !event.metaKey) neighbour(event.target, ARROWS[event.key])?.focus();
  else if (["Enter", " "].includes(event.key)) event.target.activate?.();
  else return;
  event.preventDefault();
  event.stopPropagation();
};

function noteTap({ timeStamp, clientX, clientY }) {
  lastTap = { time: timeStamp, x: clientX, y: clientY };
}

// A double click is one choice, and so is a key that is held down.
function isRepeat(event) {
  if (event.pointerType !== "touch") return event.detail > 1;
  return event.timeStamp - lastTap.time < DOUBLE_TAP_MILLISECONDS && Math.hypot(event.clientX - lastTap.x, event.clientY - lastTap.y) < 30;
}

document.addEventListener("click", (event) => {
  // A button such as Undo counts every press, but not the rest of a double click on something else.
  const isPressedAgain = event.target === lastPressed && event.target.matches(".repeats");
  lastPressed = event.target;
  if (isRepeat(event) && !isPressedAgain) {
    event.preventDefault();
    event.stopPropagation();
  } else if (!board.contains(event.target)) {
    noteTap(event);
    hideTip();
  }
}, true);
document.addEventListener("keydown", (event) => {
  usesKeys = true;
  if (event.key === "Escape") {
    hideTip();
    armed = null;
  }
  if (event.repeat && ["Enter", " "].includes(event.key)) {
    event.preventDefault();
    event.stopPropagation();
  }
}, true);
document.addEventListener("pointerdown", () => { usesKeys = false; }, true);
document.addEventListener("scroll", () => (board.querySelector(":focus") ? showTip(document.activeElement) : hideTip()));
for (const query of [phone, matchMedia("(orientation: portrait)")]) query.onchange = () => redraw();
byId("explain").onclick = () => byId("rules").showModal();
