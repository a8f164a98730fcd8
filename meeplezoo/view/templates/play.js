let view, timer, picked = [], sceneNumber = 0, queue = Promise.resolve(), requests = 0;
const main = document.querySelector("main"), opponentSelects = [...document.querySelectorAll(".opponent")];
const QUICK_SCENES = 0.4, LONGEST_GLIMPSE_SECONDS = 2, LONGEST_RUN = 15;

// That the scenes were watched outlasts a reload. The nonce is new for each server.
const server = document.currentScript.nonce, thisPosition = () => `${server} ${view.version}`;
const hasScenes = () => view.scenes.length > 0 && sessionStorage.watched !== thisPosition();

async function fetchJson(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body };
  const response = await fetch(`/api/${path}`, body && post);
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// Requests wait for each other, so that Undo works while an opponent is thinking.
function enqueue(command, work) {
  clearTimeout(timer);
  main.ariaBusy = String(++requests > 0);
  queue = queue.then(async () => {
    clearTimeout(timer);
    byId("error").hidden = true;
    await work().catch((error) => recover(error, command));
    main.ariaBusy = String(--requests > 0);
  });
}

function send(command, fields = {}) {
  enqueue(command, async () => {
    if (command === "undo" && view.undoes === null) return;  // It was pressed more often than there are moves.
    view = await fetchJson(command, command === "view" ? undefined : JSON.stringify({ version: view.version, ...fields }));
    sceneNumber = 0;
    render(true);
  });
}

async function recover(error, command) {
  byId("error").hidden = false;
  byId("error").textContent = `Refused: ${error.message}.`;
  try {
    const before = view?.version;
    view = await fetchJson("view");
    sceneNumber = 0;
    render(!["advance", "review"].includes(command) || view.version !== before);
  } catch {
    byId("error").textContent = "The server does not answer. Is meeplezoo play still running?";
  }
}

function play(choice) {
  if (!requests) send("play", { action: choice.action });
}

const nameOf = (seat) => (seat === view.seat ? "You" : `Seat ${seat}`);

function render(goesOn) {
  clearTimeout(timer);
  const focused = document.activeElement, spot = focused.dataset.spot;
  if (!byId("review").hidden) closeReview();
  byId("offer").hidden = false;
  byId("undo").disabled = view.undoes === null;
  byId("scene").hidden = !hasScenes();
  byId("moves").hidden = hasScenes();
  byId("hint").disabled = hasScenes() || !view.choices.length;
  byId("save").hidden = hasScenes() || !view.result;
  byId("hint").hidden = !byId("save").hidden;
  byId("save-earlier").hidden = !view.has_earlier_game || Boolean(view.result);
  byId("holdings").textContent = view.holdings && !view.result ? `You: ${view.holdings}` : "";
  byId("players").textContent = view.names.map((name, seat) => `Seat ${seat}: ${seat === view.seat ? "you" : name}`).join(" · ");
  redraw = () => { if (!requests) render(goesOn); };
  hasScenes() ? renderScene() : renderPosition(goesOn);
  writeLog(view.log, nameOf);
  markInLog(view.log.length - 1);
  byId("offer").scrollTop = 0;
  const isGone = !focused.isConnected || focused.disabled || focused.closest("[hidden]");
  if (isGone || [byId("status"), document.body].includes(focused)) restoreFocus(spot);
}

function restoreFocus(spot) {
  const lit = usesKeys ? [...board.querySelectorAll(".legal")] : [];
  const onBoard = lit.find((each) => each.dataset.spot === spot) ?? lit[0], inList = byId("choices").firstChild;
  const inScene = byId("scene").querySelector(":not([hidden]) > :is(#later, #leave):enabled");
  const next = hasScenes() ? inScene : byId("choices").querySelector(".hinted") ?? (spot ? onBoard ?? inList : inList ?? onBoard);
  // After a click the focus rests on the status, where a stray key plays nothing.
  (usesKeys && next ? next : byId("status")).focus({ preventScroll: !usesKeys });
}

// A scene that takes reading waits for a press. A glimpse, such as of dice, passes by itself and
// has no buttons, so that no press can land on the move that takes a button's place.
function renderScene() {
  const scene = view.scenes[sceneNumber], isLast = sceneNumber === view.scenes.length - 1;
  const waits = view.scenes.some(({ seconds }) => seconds > LONGEST_GLIMPSE_SECONDS);
  drawBoard(scene.picture, scene.narrow_picture);
  byId("status").textContent = waits ? `What happened: ${sceneNumber + 1} of ${view.scenes.length}` : "What happened";
  byId("news").textContent = byId("prompt").textContent = "";
  byId("choices").replaceChildren();
  byId("scene").querySelector("p").textContent = scene.words;
  byId("scene").querySelector(".row").hidden = !waits;
  byId("earlier").disabled = sceneNumber === 0;
  byId("later").disabled = isLast;
  byId("leave").textContent = isLast ? "Go on" : "Skip";
  reveal("[data-changed]");
  const pace = Number(byId("pace").value) / 700 || QUICK_SCENES;
  if (!waits) timer = setTimeout(isLast ? leaveScenes : () => stepScene(1), 1000 * scene.seconds * pace);
}

function stepScene(steps) {
  sceneNumber += steps;
  render(true);
}

function leaveScenes() {
  sessionStorage.watched = thisPosition();
  render(true);
}

function renderPosition(goesOn) {
  const waiting = !view.result && view.player !== view.seat;
  const hinted = view.choices.find((choice) => choice.action === view.hint);
  picked = hinted ? hinted.spots.slice(0, -1) : [];
  drawBoard(view.svg, view.narrow_svg);
  byId("status").textContent = view.result ? `${view.result}. You were seat ${view.seat}.`
    : waiting ? `Seat ${view.player} (${view.names[view.player]}) is playing…`
    : `Your move, as seat ${view.seat}`;
  byId("news").textContent = view.announcement;
  const button = (choice) => {
    const made = makeButton("", () => play(choice), choice === hinted ? "hinted" : choice.passes ? "passes" : "");
    made.append(...choiceInWords(choice));
    return made;
  };
  const isTucked = (choice) => choice !== hinted
    && (choice.rare || choice.spots.length > 1 || sameKind(choice) > LONGEST_RUN);
  const rank = (choice) => (choice === hinted ? 0 : choice.passes ? 3 : choice.warning ? 2 : 1);
  const ranked = view.choices.toSorted((a, b) => rank(a) - rank(b));
  byId("choices").replaceChildren(...ranked.filter((choice) => !isTucked(choice)).map(button));
  byId("more").replaceChildren(...ranked.filter(isTucked).map(button));
  byId("all").hidden = !byId("more").children.length;
  lightSpots(hinted);
  reveal(".hinted", "[data-changed]");
  if (waiting && goesOn) timer = setTimeout(() => send("advance"), Number(byId("pace").value));
  if (view.result && goesOn) enqueue("review", reviewGame);
}

async function reviewGame() {
  if (!view.result) return;
  byId("prompt").textContent = "Reviewing the game…";
  const replay = await fetchJson("review");
  byId("prompt").textContent = "";
  byId("offer").hidden = true;
  openReview(replay, nameOf, replay.moves.length);
  if (replay.review) byId("players").append(` · Reviewed by ${replay.review.judge}`);
}

// How many one-click choices begin with the same word. A long run of them is left to the board.
function sameKind(choice) {
  const kind = (each) => each.spots.length === 1 && each.words.split(" ")[0];
  return view.choices.filter((other) => kind(other) && kind(other) === kind(choice)).length;
}

function lightSpots(hinted) {
  const next = (clicks) => view.choices.filter((choice) =>
    choice.spots.length === clicks.length ? false : clicks.every((spot, index) => choice.spots[index] === spot));
  for (const spot of board.querySelectorAll("[data-spot]")) {
    const name = spot.dataset.spot;
    // A click goes on with the choice that was begun, or else begins another.
    const clicks = [[...picked, name], [name]].find((tried) =>
      next(tried.slice(0, -1)).some((choice) => choice.spots[tried.length - 1] === name));
    const choice = clicks && view.choices.find((each) => each.spots.join() === clicks.join());
    spot.classList.toggle("legal", Boolean(clicks));
    spot.classList.toggle("begins", clicks?.length === 1);
    spot.tabIndex = clicks ? 0 : -1;
    spot.setAttribute("role", clicks ? "button" : "img");
    spot.ariaLabel = [choice?.words, choice?.detail, choice?.warning, spot.dataset.tip ?? name].filter(Boolean).join(" ");
    spot.choice = choice;
    spot.activate = clicks && (() => {
      if (choice) return play(choice);
      picked = clicks;
      lightSpots();
      reveal("[data-spot].legal:not(.begins)");
      if (usesKeys) [...board.querySelectorAll(".legal")].find((each) => next(picked).includes(each.choice))?.focus();
    });
  }
  markSpots("picked", picked);
  markSpots("hinted", hinted?.spots ?? []);
  byId("prompt").textContent = hinted ? `Hint: ${hinted.words}.`
    : picked.length ? "Now choose where it goes."
    : board.querySelector(".legal") ? "Pick what is outlined in green, or a move below." : "";
}

byId("hint").onclick = () => send("hint");
byId("undo").onclick = () => {
  if (!view.result) return send("undo");
  // In a review, the move on show is seldom the one that would be taken back.
  byId("taken-back").textContent = `Take back your last move, number ${view.undoes + 1}: “${view.log[view.undoes].words}”?`;
  byId("reopen").showModal();
};
byId("take-back").onclick = () => send("undo");
byId("earlier").onclick = () => stepScene(-1);
byId("later").onclick = () => stepScene(1);
byId("leave").onclick = leaveScenes;
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || !picked.length || hasScenes() || document.querySelector("dialog[open]")) return;
  picked = [];
  lightSpots();
  if (board.contains(document.activeElement)) restoreFocus(document.activeElement.dataset.spot);
});

function labelOpponents() {
  opponentSelects.forEach((select, index) => {
    select.previousElementSibling.textContent = `Seat ${index < Number(byId("seat").value) ? index : index + 1}`;
  });
}

function warnOfLoss() {
  byId("abandons").hidden = Boolean(view.result) || view.undoes === null;
  byId("kept").hidden = !view.result;
  byId("new").textContent = byId("abandons").hidden ? "Deal" : "Abandon it, and deal";
}

byId("seat").onchange = labelOpponents;
byId("begin").onclick = () => {
  byId("seat").value = view.seat;
  view.names.toSpliced(view.seat, 1).forEach((name, index) => { opponentSelects[index].value = name; });
  labelOpponents();
  warnOfLoss();
  byId("setup").showModal();
};
byId("new").onclick = () => send("new", { seat: Number(byId("seat").value), opponents: opponentSelects.map((select) => select.value) });
byId("pace").value = sessionStorage.pace ?? byId("pace").value;
byId("pace").onchange = () => { sessionStorage.pace = byId("pace").value; };
send("view");
