const byId = (id) => document.getElementById(id);

function make(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function makeButton(text, onclick, className = "") {
  return Object.assign(make("button", text, className), { onclick });
}

function writeLog(moves, nameOf, linked = false) {
  byId("log").replaceChildren(...moves.map((move, index) => {
    const beginsTurn = index > 0 && moves[index - 1].seat !== move.seat;
    const item = make("li", "", beginsTurn ? "turn" : ""), line = make(linked ? "a" : "span");
    if (linked) line.tabIndex = -1;
    line.append(make("b", `${linked ? `${index + 1}. ` : ""}${nameOf(move.seat)}: `), move.words);
    item.append(line, ...move.notes.map((note) => make("div", note, "note")));
    return item;
  }));
}

function markInLog(index) {
  window.onresize = () => markInLog(index);
  const log = byId("log"), item = log.children[index];
  log.querySelector(".current")?.classList.remove("current");
  item?.classList.add("current");
  log.scrollTop = item ? item.offsetTop - Math.max(0, log.clientHeight - item.offsetHeight) / 2 : 0;
}
