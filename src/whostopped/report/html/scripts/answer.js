// The first screen: the answer, what undermines it, and the next step.

const SECTIONS_SHOWN = 6;

/** A point, with the channel or "Cost" that it starts with set apart. */
function point(text) {
  const [, topic, rest] = /^(Cost(?: on \w+| elsewhere)?|\w+): (.*)$/s.exec(text) ?? [];
  return el("li", topic ? [el("b", `${capitalized(topic)}:`), ` ${rest}`] : text);
}

const section = ({ heading, points }) => el("div.section", el("h2", heading), el("ul", points.map(point)));

function nextStep(text) {
  const [, advice, command] = /^(.*?:) (whostopped .*)$/s.exec(text) ?? [];
  if (!command) return el("li", text);
  const trial = command.split(" ").at(-1);
  if (!trials.ids.includes(trial)) return el("li", advice, commandLine(command));
  return el("li", el("a", { href: addressOf({ trial }) }, advice.slice(0, -1)), ".");
}

function showAnswer() {
  const { headline, answer, caveats, next_steps: steps } = report;
  const listOf = (grave) =>
    caveats.filter(({ kind }) => report.grave.includes(kind) === grave).map(({ text }) => el("li", text));
  const [grave, lesser] = [listOf(true), listOf(false)];
  const first = answer.length > SECTIONS_SHOWN + 2 ? SECTIONS_SHOWN : answer.length;
  const more = answer.slice(first);
  fill(
    byId("answer"),
    el("p.run", report.title),
    headline.failed && el("p.warning.failed", el("b", headline.failed)),
    el("h1", headline.lead, headline.figure && el("strong", headline.figure), headline.rest),
    el(
      "div.deck",
      headline.deck.map((line) => el("p", line)),
    ),
    headline.scope && el("p.note", headline.scope),
    grave.length && el("div.warning", el("h2", "Before you trust this"), el("ul", grave)),
    el(
      "div.lead",
      figure("stops", "h2"),
      el(
        "div.sections",
        answer.slice(0, first).map(section),
        more.length && foldout(`${more.length} more`, () => more.map(section)),
      ),
      el(
        "div.notes",
        lesser.length && el("div.card", el("h2", "Read with care"), el("ul", lesser)),
        steps.length && el("div.card", el("h2", "Next"), el("ol", steps.map(nextStep))),
      ),
    ),
  );
}
