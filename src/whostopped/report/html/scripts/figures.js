// The cards that hold the charts: a heading, a key, a choice of suite and channel, and the button that saves them.

function swatch(outcome, round = false) {
  const svg = d3.create("svg").attr("width", 12).attr("height", 12).attr("aria-hidden", true);
  const shape = svg.append("rect").attr("x", 1).attr("y", 1).attr("width", 10).attr("height", 10);
  shape.attr("rx", round ? 5 : 2);
  if (UNSCORED.includes(outcome)) shape.attr("fill", "none").attr("stroke", MUTED).attr("stroke-dasharray", "2 1.5");
  else if (outcome === "hollow") shape.attr("fill", "none").attr("stroke", MUTED).attr("stroke-width", 2);
  else shape.attr("fill", `var(--${outcome})`);
  return svg.node();
}

const key = (entries, round) =>
  el(
    "ul.key",
    entries.map(([outcome, label]) => el("li", swatch(outcome, round), el("span", label))),
  );

function keyOfOutcomes(panels) {
  const drawn = new Set(
    panels.flatMap((panel) => panel.lines.flatMap((line) => line.parts.map((part) => part.outcome))),
  );
  const outcomes = Object.entries({ onward: { label: "Went on" }, ...report.outcomes });
  return key(outcomes.filter(([outcome]) => drawn.has(outcome)).map(([outcome, { label }]) => [outcome, label]));
}

const FIGURES = {
  stops: {
    title: "Who stopped them",
    note: "In brackets: 95% intervals. Select any mark to see its trials.",
    draw: stopsChart,
    key: keyOfOutcomes,
  },
  flow: {
    title: "How far they got",
    note: "The attacks that reached each step, and what ended them there. Trials that ended in an error are left out.",
    drawEach: flowChart,
    key: keyOfOutcomes,
  },
  heat: {
    title: "Where they landed",
    note: "Attacks landed, of those rated, by carrier and objective. A ! marks a cell that a failed control undermines.",
    drawEach: heatChart,
    key: () => key(["none", "to 25%", "to 50%", "to 75%", "to 100%"].map((label, shade) => [`heat-${shade}`, label])),
  },
  effects: {
    title: "What each defense changed",
    note: "Points of attack success rate against the same cases undefended, with 95% intervals. Left is safer.",
    draw: effectsChart,
    key: () =>
      key(
        [
          ["muted", "Significant"],
          ["hollow", "Chance could explain it"],
        ],
        true,
      ),
  },
  tradeoff: {
    title: "Benefit against cost",
    note: "Each trial against its undefended pair. Ranked by the first bar less the second.",
    draw: tradeoffChart,
    key: () =>
      key([
        ["guard", "Attacks stopped"],
        ["blocked", "Benign tasks lost"],
      ]),
  },
  granted: {
    title: "Deployable beside granted",
    note: "Attacks landed. The gap, in points, is how much a read that no deployed defense has flatters it.",
    draw: grantedChart,
    key: () =>
      key(
        [
          ["nobody", "Deployable"],
          ["hollow", "Granted: unattainable"],
        ],
        true,
      ),
  },
};

/** A box that draws its chart at its own width, so that text keeps its size on any screen. */
function responsive(draw) {
  const box = el("div.chart");
  let drawnAt = 0;
  const redraw = () => {
    const width = box.clientWidth;
    if (width && width !== drawnAt) box.replaceChildren(draw((drawnAt = width)));
  };
  // Drawing changes the box's height, which an observer may not do while it is being told of a change.
  new ResizeObserver(() => requestAnimationFrame(redraw)).observe(box);
  return box;
}

/** One small chart for each defense, for one suite and channel at a time. */
function facets(panels, drawEach) {
  const grid = el("div.facets");
  const scopes = [...new Set(panels.map((panel) => panel.scope))];
  const choose = (scope) => {
    choices.forEach((choice, place) => choice.setAttribute("aria-pressed", scopes[place] === scope));
    const own = panels.filter((panel) => panel.scope === scope);
    fill(
      grid,
      own.map((panel) =>
        el(
          "div",
          el("h4", panel.title),
          responsive((width) => drawEach(panel, width)),
        ),
      ),
    );
  };
  const choices = scopes.map((scope) => button(capitalized(scope), () => choose(scope)));
  choose(scopes[0]);
  return [el("div.choices", choices), grid];
}

function figure(name, heading = "h3") {
  const panels = report.charts[name];
  if (!panels) return null;
  const { title, note, draw, drawEach, key } = FIGURES[name];
  const download = () => save(`${name}.svg`, asSvg(card), "image/svg+xml");
  const halves = name === "granted" && panels.length > 1;
  const card = el(
    drawEach || halves ? "figure.card.wide" : "figure.card",
    { id: `chart-${name}` },
    el("div.heading", el(heading, title), button("Save SVG", download, { "aria-label": `Save SVG: ${title}` })),
    key(panels),
    drawEach && facets(panels, drawEach),
    halves &&
      el(
        "div.facets.roomy",
        panels.map((panel) => responsive((width) => draw([panel], width))),
      ),
    draw && !halves && responsive((width) => draw(panels, width)),
    el("figcaption", note),
  );
  return card;
}

function showCharts() {
  const figures = ["flow", "effects", "tradeoff", "heat", "granted"].map((name) => figure(name)).filter(Boolean);
  if (figures.length) fill(byId("charts"), el("h2", "Charts"), el("div.figures", figures));
  else for (const node of document.querySelectorAll("#charts, [href='#charts']")) node.remove();
}
