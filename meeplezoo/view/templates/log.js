const byId = (id) => document.getElementById(id);

function make(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function writeLog(moves, nameOf) {
  byId("log").replaceChildren(...moves.map((move, index) => {
    const beginsTurn = index > 0 && moves[index - 1].seat !== move.seat;
    const item = make("li", "", beginsTurn ? "turn" : "");
    item.append(make("b", `${nameOf(move.seat)}: `), move.words);
    item.append(...move.notes.map((note) => make("div", note, "note")));
    return item;
  }));
}

function markInLog(index) {
  window.onresize = () => markInLog(index);
  const log = byId("log"), item = log.children[index];
  log.querySelector(".current")?.classList.remove("current");
  item?.classList.add("current");
  log.scrollTop = item ? item.offsetTop - (log.clientHeight - item.offsetHeight) / 2 : 0;
}
