let view, timer, picked = [], queue = Promise.resolve();
const main = document.querySelector("main");

async function fetchView(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body };
  const response = await fetch(`/api/${path}`, body && post);
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// Requests wait for each other, so that Undo works while an opponent is thinking.
function send(command, fields = {}) {
  clearTimeout(timer);
  main.ariaBusy = "true";
  queue = queue.then(async () => {
    clearTimeout(timer);
    byId("error").hidden = true;
    try {
      const body = command === "view" ? undefined : JSON.stringify({ version: view.version, ...fields });
      view = await fetchView(command, body);
      render(true);
    } catch (error) {
      await recover(error, command);
    }
    main.ariaBusy = "false";
  });
}

async function recover(error, command) {
  byId("error").hidden = false;
  byId("error").textContent = `Refused: ${error.message}.`;
  try {
    const before = view?.version;
    view = await fetchView("view");
    render(command !== "advance" || view.version !== before);
  } catch {
    byId("error").textContent = "The server does not answer. Is meeplezoo play still running?";
  }
}

function play(choice) {
  if (main.ariaBusy === "false") send("play", { action: choice.action });
}

const nameOf = (seat) => (seat === view.seat ? "You" : `Seat ${seat}`);

function render(goesOn) {
  const waiting = !view.result && view.player !== view.seat;
  const hinted = view.choices.find((choice) => choice.action === view.hint);
  picked = hinted ? hinted.spots.slice(0, -1) : [];
  byId("board").innerHTML = view.svg;
  byId("status").textContent = view.result ? `${view.result}. You were seat ${view.seat}.`
    : waiting ? `Seat ${view.player} (${view.names[view.player]}) is playing…`
    : `Your move, as seat ${view.seat}`;
  const button = (choice) => {
    const made = make("button", choice.words, choice === hinted ? "hinted" : "");
    made.onclick = () => play(choice);
    return made;
  };
  const isTucked = (choice) => choice !== hinted
    && (choice.rare || choice.spots.length > 1 || (choice.spots.length && view.choices.length > 4 && sameKind(choice) > 3));
  byId("choices").replaceChildren(...view.choices.filter((choice) => !isTucked(choice)).map(button));
  byId("more").replaceChildren(...view.choices.filter(isTucked).map(button));
  byId("all").hidden = !byId("more").children.length;
  byId("hint").disabled = !view.choices.length;
  byId("undo").disabled = !view.can_undo;
  byId("save").hidden = !view.result;
  lightSpots(hinted);
  writeLog(view.log, nameOf);
  markInLog(view.log.length - 1);
  if (waiting && goesOn) timer = setTimeout(() => send("advance"), Number(byId("pace").value));
}

// How many one-click choices begin with the same word. A long run of them is left to the board.
function sameKind(choice) {
  const kind = (each) => each.spots.length === 1 && each.words.split(" ")[0];
  return view.choices.filter((other) => kind(other) === kind(choice)).length;
}

function lightSpots(hinted) {
  const next = (clicks) => view.choices.filter((choice) =>
    choice.spots.length === clicks.length ? false : clicks.every((spot, index) => choice.spots[index] === spot));
  for (const spot of document.querySelectorAll("[data-spot]")) {
    const name = spot.dataset.spot;
    // A click goes on with the choice that was begun, or else begins another.
    const clicks = [[...picked, name], [name]].find((tried) =>
      next(tried.slice(0, -1)).some((choice) => choice.spots[tried.length - 1] === name));
    const choice = clicks && view.choices.find((each) => each.spots.join() === clicks.join());
    spot.classList.toggle("legal", Boolean(clicks));
    spot.classList.toggle("picked", picked.includes(name));
    spot.classList.toggle("hinted", Boolean(hinted?.spots.includes(name)));
    spot.innerHTML = choice ? "<title></title>" : "";
    if (choice) spot.firstChild.textContent = choice.words;
    spot.onclick = clicks && (() => {
      if (choice) return play(choice);
      picked = clicks;
      lightSpots();
    });
  }
  byId("prompt").textContent = hinted ? `Hint: ${hinted.words}.`
    : picked.length ? "Now click where it goes."
    : document.querySelector(".legal") ? "Click what is outlined in green, or choose here." : "";
}

byId("hint").onclick = () => send("hint");
byId("undo").onclick = () => send("undo");
byId("new").onclick = () => {
  const opponents = [...document.querySelectorAll(".opponent")].map((select) => select.value);
  byId("setup").open = false;
  send("new", { seat: Number(byId("seat").value), opponents });
};
send("view");
