const replay = JSON.parse(byId("replay").textContent);
const last = replay.moves.length;
const plot = document.querySelector("[data-plot]");
const cursor = plot.cloneNode();
let shown = 0;

function show(frame) {
  shown = Math.max(0, Math.min(last, frame));
  byId("board").innerHTML = replay.frames[shown].map((line) => replay.lines[line]).join("");
  byId("slider").value = shown;
  byId("count").textContent = `${shown} / ${last}`;
  cursor.x.baseVal.value = plot.x.baseVal.value + plot.width.baseVal.value * shown / (last || 1) - 1;
  if (replay.opinions) showOpinion(replay.opinions[shown]);
  markInLog(shown - 1);
}

function showOpinion(opinion) {
  byId("opinion").replaceChildren();
  if (!opinion) return;
  const signed = (value) => `${value < 0 ? "" : "+"}${value.toFixed(2)}`;
  byId("opinion").append(make("b", `Value for seat ${opinion.seat}: ${signed(opinion.value)}`), ". Favourite next moves:");
  for (const [words, figure] of opinion.favourites) {
    const row = make("div", `${opinion.by_value ? signed(figure) : `${Math.round(100 * figure)}%`} ${words}`);
    row.style.setProperty("--share", `${opinion.by_value ? 0 : 100 * figure}%`);
    byId("opinion").append(row);
  }
}

cursor.setAttribute("width", 2);
cursor.setAttribute("fill", "#d4148c");
plot.parentNode.append(cursor);
byId("chart").onclick = (event) => {
  const box = plot.getBoundingClientRect();
  show(Math.round(last * (event.clientX - box.left) / box.width));
};
writeLog(replay.moves, (seat) => `Seat ${seat}`);
[...byId("log").children].forEach((item, index) => { item.onclick = () => show(index + 1); });
byId("slider").oninput = (event) => show(Number(event.target.value));
byId("back").onclick = () => show(shown - 1);
byId("on").onclick = () => show(shown + 1);
document.onkeydown = (event) => {
  const frame = { ArrowLeft: shown - 1, ArrowRight: shown + 1, Home: 0, End: last }[event.key];
  if (frame === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  show(frame);
};
show(0);
