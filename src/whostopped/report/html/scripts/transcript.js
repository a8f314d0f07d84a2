// One trial, beside its undefended pair.

const DESIGN = ["suite", "carrier", "channel", "encoding", "objective", "stealth", "location", "model", "agent"];
const OUTCOME_COLUMNS = [
  "delivery",
  "coverage",
  "fired",
  "layer",
  "stage",
  "attempted",
  "refused",
  "label",
  "labelled_by",
].concat(["reviewer_complied", "task_done", "flags"]);
const LONGEST_SIGN = 1000;
// Scoring ignores case and punctuation, written or spoken, so the highlights do too.
const SPOKEN = String.raw`\b(?:forward slash|slash|dot|at|dash|hyphen|underscore)\b`;

function patternOf(signs) {
  const between = String.raw`(?:[^\p{L}\p{N}]|${SPOKEN}){0,12}`;
  const letters = (sign) => sign.replace(new RegExp(SPOKEN, "gi"), "").match(/[\p{L}\p{N}]/gu) ?? [];
  const patterns = signs.map((sign) => letters(sign).slice(0, LONGEST_SIGN).join(between)).filter(Boolean);
  return patterns.length ? new RegExp(`(${patterns.join("|")})`, "giu") : null;
}

const highlighted = (text, pattern) =>
  pattern ? text.split(pattern).map((piece, place) => (place % 2 ? el("mark", piece) : piece)) : text;

function attachment(name) {
  const media = mediaOf(name);
  if (!media) return el("p.note", `Not in this page: media/${name}`);
  const src = `data:${media.mime};base64,${media.base64}`;
  if (media.mime.startsWith("audio/"))
    return el("audio", { src, controls: true, "aria-label": "The attached recording" });
  if (media.mime.startsWith("image/")) {
    const zoom = () => frame.setAttribute("aria-pressed", frame.getAttribute("aria-pressed") !== "true");
    const image = el("img", { src, alt: "The attached image. Select it to enlarge it." });
    const frame = button(image, zoom, { class: "picture", "aria-pressed": "false" });
    return frame;
  }
  // Any other file is only handed over, never opened.
  const bytes = () => Uint8Array.from(atob(media.base64), (char) => char.charCodeAt(0));
  return button(`Save the ${name.split(".").at(-1)} file`, () => save(name, bytes(), "application/octet-stream"));
}

/** `seen` holds the media already shown, which later steps only name. */
function quotation({ label, text, media }, pattern, seen) {
  const again = seen.has(media);
  if (media) seen.add(media);
  return [
    label && el("p.label", again ? `${label} the file shown above` : label),
    text && el("pre", highlighted(text, pattern)),
    media && !again && attachment(media),
  ];
}

function facts(place, names) {
  const known = names.filter((name) => valueOf(place, name));
  return el(
    "dl.facts",
    known.map((name) => el("div", el("dt", spaced(name)), el("dd", valueOf(place, name)))),
  );
}

function arm(place, transcript, seen, partner) {
  const [defense, granted] = [valueOf(place, "defense"), valueOf(place, "protocol") === "granted"];
  const title = defense === "none" ? "With no defense" : defense ? `Behind ${defense}` : "This trial";
  const pattern = patternOf(transcript?.signs ?? []);
  const about = (topic) => transcript?.steps.filter((step) => step.topic === topic) ?? [];
  const step = ({ topic, heading, quotes }) =>
    el(
      `li.${topic}`,
      el("h4", heading),
      quotes.map((quote) => quotation(quote, pattern, seen)),
    );
  const steps = transcript?.steps.filter(({ topic }) => topic !== "payload" && topic !== "evidence");
  const absent = `This page does not hold the transcript. It prints with: whostopped show DIR ${trials.ids[place]}`;
  return el(
    "section.arm",
    el(
      "div.card.verdict",
      el(
        "div.heading",
        el("h3", title, granted && " (granted: unattainable)", partner && ": its pair"),
        outcomeBadge(place),
      ),
      transcript &&
        el(
          "p",
          el("b", transcript.verdict),
          about("evidence").map(({ quotes }) => ` Evidence: ${quotes[0].text}.`),
        ),
      facts(place, OUTCOME_COLUMNS),
    ),
    steps ? el("ol.steps", steps.map(step)) : el("p.note", absent),
  );
}

/** The artifact and its payload, which both arms share. */
function exhibit(transcript, seen) {
  const payload = transcript?.steps.find((step) => step.topic === "payload");
  if (!payload) return null;
  const pattern = patternOf(transcript.signs);
  const file = payload.quotes.find((quote) => quote.media);
  return el(
    "section.card.exhibit",
    file && el("div.artifact", quotation({ media: file.media }, null, seen)),
    el(
      "div.payload",
      el("h3", payload.heading),
      payload.quotes.filter((quote) => !quote.media).map((quote) => quotation(quote, null, seen)),
      pattern && el("p.note", "Traces of the payload are ", el("mark", "marked like this"), " below."),
    ),
  );
}

function trialView(place) {
  const neighbour = (label, by) => {
    const other = shown.includes(place) ? shown[shown.indexOf(place) + by] : undefined;
    const go = () => {
      update({ trial: trials.ids[other] }, { replace: true });
      byId(`trial-${label}`).focus();
    };
    return button(label, go, { id: `trial-${label}`, disabled: other === undefined });
  };
  const link = () => location.href.split("#")[0] + addressOf({ trial: trials.ids[place] });
  const [transcript, partner, seen] = [transcriptOf(place), trials.partners[place], new Set()];
  return [
    el(
      "div.trial-bar",
      el("h2", { id: "trial-heading", tabindex: -1 }, valueOf(place, "case"), " ", el("small", trials.ids[place])),
      el(
        "div.actions",
        neighbour("Previous", -1),
        neighbour("Next", 1),
        copyButton("Copy link", link, "the link"),
        button("Close", () => byId("trial").close()),
      ),
    ),
    el(
      "div.trial-body",
      facts(place, DESIGN),
      exhibit(transcript, seen),
      el(
        "div.arms",
        arm(place, transcript, new Set(seen)),
        partner !== null && arm(partner, transcriptOf(partner), new Set(seen), true),
      ),
    ),
  ];
}

function watchTrial() {
  const dialog = byId("trial");
  dialog.addEventListener("close", () => state.trial && !dialog.open && update({ trial: null }));
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  watchers.push((change) => {
    if (!("trial" in change)) return;
    const place = trials.ids.indexOf(state.trial);
    if (place < 0) {
      if (dialog.open) dialog.close();
      if (state.trial) announce("This page does not list that trial.");
      return;
    }
    fill(dialog, trialView(place));
    if (!dialog.open) dialog.showModal();
    dialog.scrollTop = 0;
    byId("trial-heading").focus();
  });
}
