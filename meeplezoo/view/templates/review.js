// Steps through a whole game, with an agent's review of it if there is one.
const percent = (share) => `${Math.round(100 * share)}%`;
const fallOf = ({ fall: [before, after] }) => `from ${percent(before)} to ${percent(after)}`;

function closeReview() {
  for (const id of ["review", "charts", "banner"]) byId(id).hidden = true;
  document.onkeydown = window.onhashchange = null;
  if (location.hash) history.replaceState(null, "", location.pathname);
}

function openReview(replay, nameOf, usualMove) {
  const { frames, moves, review } = replay, last = moves.length;
  const frameOf = (move) => frames.findLastIndex((frame) => frame.move === Math.max(0, Math.min(last, move)));
  const opinionOf = (move) => review?.opinions[move - 1];
  // `option` is the place, among the agent's favourites, of the one that the table shows.
  let shown = 0, option = null, cursor, plot;

  function show(index, preferred = null) {
    shown = Math.max(0, Math.min(frames.length - 1, index));
    const { move } = frames[shown], opinion = opinionOf(move), wanted = opinion?.options[preferred];
    option = wanted ? preferred : null;
    const drawn = wanted ? frames[frameOf(move - 1)] : frames[shown];
    drawBoard(...drawn.pictures.map((lines) => lines.map((line) => replay.lines[line]).join("")));
    byId("banner").hidden = !wanted;
    if (wanted) {
      const played = opinion.options.find((each) => each.played);
      markSpots("played", played.spots);
      markSpots("hinted", wanted.spots);
      const role = option === 0 ? `${review.judge} prefers` : wanted.spots.length ? "In orange" : "Another move";
      byId("banner").textContent = `Before move ${move}. ${role}: ${wanted.words}.\nPlayed${played.spots.length ? ", dashed" : ""}: ${played.words}.`;
    }
    byId("slider").value = move;
    byId("count").textContent = `${move} / ${last}`;
    cursor.x.baseVal.value = xOf(move) - 1;
    showOpinion(move, opinion);
    markInLog(move - 1);
    for (const button of byId("mistakes").children) button.classList.toggle("current", button.move === move);
    reveal(".hinted", ".played", "[data-changed]", "svg");
    history.replaceState(null, "", linkTo(move, option));
  }

  function linkTo(move, option = null) {
    const link = new URLSearchParams({ move });
    if (review) link.set("seat", byId("whose").value);
    if (option !== null) link.set("option", option);
    return `#${link}`;
  }

  function showOpinion(move, opinion) {
    const panel = byId("opinion"), { scene } = frames[shown];
    const focused = [...panel.children].indexOf(document.activeElement);
    if (!opinion) {
      const told = moves[move - 1], words = told ? `${nameOf(told.seat)}: ${told.words}. ${told.notes.join(" ")}` : "The start.";
      return panel.replaceChildren(make("p", scene ?? words));
    }
    const hasFallen = opinion.loss > 0 && percent(opinion.fall[0]) !== percent(opinion.fall[1]);
    const luck = opinion.has_luck ? ", luck included" : "";
    const heading = make("p", hasFallen ? `its chance fell ${fallOf(opinion)}${luck}. ` : `its chance was ${percent(opinion.fall[0])}. `);
    heading.prepend(make("b", `Move ${move}, seat ${opinion.seat}: `));
    heading.append(opinion.by_search ? "Chance after each move:" : `How often ${review.judge} plays:`);
    panel.replaceChildren(heading, ...opinion.options.map((each, place) => {
      const figure = each.share === null ? "Not tried:" : percent(each.share);
      const row = makeButton(`${figure} ${each.words}`, () => show(shown, place === option ? null : place), place === option ? "hinted" : "");
      row.style.setProperty("--share", percent(each.share ?? 0));
      if (each.played) row.prepend(make("b", "Played: "));
      return row;
    }));
    panel.children[focused]?.focus();
  }

  const xOf = (move) => plot.x.baseVal.value + plot.width.baseVal.value * move / (last || 1);
  const showMistake = (move) => show(frameOf(move), 0);
  const chosenSeat = () => review?.seats.find((each) => String(each.seat) === byId("whose").value);
  const mistakesOf = (seat) => (seat?.mistakes ?? []).map((index) => index + 1);

  function drawChart() {
    const seat = chosenSeat(), mistakes = mistakesOf(seat);
    byId("chart").innerHTML = seat?.chart ?? replay.scores;
    plot = byId("chart").querySelector("[data-plot]");
    const mark = (x, y, width, height, attributes) => {
      const rect = plot.cloneNode();
      rect.removeAttribute("data-plot");
      Object.entries({ x, y, width, height, ...attributes }).forEach((pair) => rect.setAttribute(...pair));
      return plot.parentNode.appendChild(rect);
    };
    const top = plot.y.baseVal.value, height = plot.height.baseVal.value;
    cursor = mark(0, top, 2, height, { fill: "#d4148c" });
    for (const move of mistakes) {
      const dot = mark(xOf(move - 1) - 5, top + height * (1 - opinionOf(move).fall[0]) - 5, 10, 10, { rx: 5, fill: "#c2123f", stroke: "white" });
      dot.onclick = (event) => { event.stopPropagation(); showMistake(move); };
    }
    byId("verdict").textContent = !seat ? "" : mistakes.length ? "Its costliest moves, the worst first:" : `${review.judge} finds no costly move.`;
    byId("mistakes").replaceChildren(...mistakes.map((move) => {
      const button = Object.assign(makeButton("", () => showMistake(move)), { move });
      button.append(make("span", `${move}. ${moves[move - 1].words}`), make("b", opinionOf(move).fall.map(percent).join(" → ")));
      return button;
    }));
    [...byId("log").children].forEach((item, index) => {
      item.classList.toggle("mistake", mistakes.includes(index + 1));
      item.firstChild.href = linkTo(index + 1);
    });
  }

  function followLink() {
    const link = new URLSearchParams(location.hash.slice(1)), number = (name) => (/^\d+$/.test(link.get(name)) ? Number(link.get(name)) : null);
    const isOffered = [...byId("whose").options].some(({ value }) => value === link.get("seat"));
    if (isOffered) byId("whose").value = link.get("seat");
    drawChart();
    const [worst] = mistakesOf(chosenSeat());
    if (number("move") === null && worst) showMistake(worst);
    else show(frameOf(number("move") ?? usualMove), number("option"));
  }

  byId("review").hidden = byId("charts").hidden = false;
  byId("opinion").classList.toggle("brief", !review);
  byId("slider").max = last;
  byId("whose").replaceChildren(...(review?.seats ?? []).map(({ seat }) => new Option(`Seat ${seat}`, seat)), new Option("Scores", "scores"));
  byId("whose").value = review?.first_seat ?? "scores";
  byId("whose").onchange = () => {
    const readingAt = scrollY;  // The chart is what changed, so it stays in view.
    drawChart();
    redraw();
    scrollTo(0, readingAt);
  };
  byId("chart").onclick = (event) => {
    const box = plot.getBoundingClientRect();
    show(frameOf(Math.round(last * (event.clientX - box.left) / box.width)));
  };
  writeLog(moves, nameOf, true);
  [...byId("log").children].forEach((item, index) => {
    item.onclick = (event) => { event.preventDefault(); show(frames.findIndex((frame) => frame.move === index + 1)); };
  });
  byId("slider").oninput = (event) => show(frameOf(Number(event.target.value)));
  byId("back").onclick = () => show(shown - 1);
  byId("on").onclick = () => show(shown + 1);
  document.onkeydown = (event) => {
    const frame = { ArrowLeft: shown - 1, ArrowRight: shown + 1, Home: 0, End: Infinity }[event.key];
    if (frame === undefined || event.altKey || event.metaKey || event.target.closest("select, dialog")) return;
    event.preventDefault();
    show(frame);
  };
  window.onhashchange = followLink;
  redraw = () => show(shown, option);
  followLink();
}
