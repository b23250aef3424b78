// The search view.

import { about, formData, request } from "./api.js";
import { button, card, changes, clock, counted, dropZone, failure, field, fill, form, h, load, percent, select, trackLink } from "./dom.js";
import { keyboard } from "./keyboard.js";
import { play } from "./player.js";
import { recorder } from "./recorder.js";
import { overlay, roll } from "./roll.js";

const WEIGHTS = { interval: "Size of steps", contour: "Up and down", rhythm: "Rhythm", metre: "Place in the bar", degree: "Degree of the scale", salience: "Prominent notes" };
const MODES = { auto: "Work it out", hum: "A hum or a melody", clip: "A piece of a recording", version: "Another version" };

export function searchView() {
  const notes = h("input.grow", { required: true, ariaLabel: "Notes", placeholder: "Type notes: E E F G G F E D", autocapitalize: "off", spellcheck: false });
  const mode = select(MODES), where = h("input", { placeholder: "genre:jazz year>=1960" });
  const weights = Object.keys(WEIGHTS).map((name) => h("input", { type: "range", name, min: 0, max: 3, step: 0.5, value: 1 }));
  const results = h("div", { id: "results" }), status = h("p.soft", { role: "status" }), summary = h("summary", {}, "Options");
  const changed = () => weights.filter((input) => input.value !== "1");
  let asked;

  function ask(query) {
    asked = query;
    const weighted = changed().map((input) => `${input.name}=${input.value}`).join(",");
    const fields = { ...query, mode: query.notes ? "auto" : mode.value, where: where.value.trim(), weights: weighted, explain: "true" };
    fill(status);
    load(results, "Searching…", async () => {
      const result = await request("search", { method: "POST", body: formData(fields, about.query_bytes) });
      fill(status, result.matched ? `Found ${result.results[0].title}.` : "No confident match.");
      return resultView(result);
    }).then(() => results.getBoundingClientRect().top > innerHeight - 250 && status.scrollIntoView({ behavior: "smooth" }));
  }

  function optionsChanged() {
    fill(summary, mode.value !== "auto" || where.value.trim() || changed().length ? "Options (in use)" : "Options");
    if (asked) ask(asked);
  }

  return h("div", {},
    h("h1", {}, "What is this music?"),
    about.tracks ? h("p.soft", {}, `Among ${counted(about.tracks, "track")}, in any key and at any speed.`)
      : h("p.soft", {}, "The catalogue is empty. ", about.uploads && h("a", { href: "#/tracks" }, "Add some music first.")),
    h("section.card.ask", {}, recorder((file) => ask({ file })),
      h("div", {},
        form(".row", () => ask({ notes: notes.value }), notes, h("button.main", {}, "Search")),
        dropZone("or drop a recording or a score here", ([file]) => ask({ file })),
        keyboard(notes),
        h("details", { onchange: optionsChanged }, summary,
          h("div.grid", {}, field("What a recording is", mode), field("Only tracks like", where),
            weights.map((input) => field(WEIGHTS[input.name], input)))))),
    status, results);
}

function resultView(result) {
  const { notes, pitch } = result.heard, votes = [], thanks = h("span.soft", { role: "status" });
  const vote = (text, id) => {
    if (about.read_only) return null;
    const own = button(text, () => request(`queries/${result.query_id}/feedback`, { method: "POST", body: { track_id: id } }).then(
      () => (votes.forEach((other) => (other.ariaPressed = String(other === own))), fill(thanks, "Thank you. That is noted.")),
      (error) => fill(thanks, failure(error))));
    votes.push(Object.assign(own, { ariaPressed: "false" }));
    return own;
  };
  const items = result.results.map((hit) => hitView(hit, vote("This is it", hit.id)));
  const shown = result.matched ? result.results.filter((hit) => hit.confidence >= 0.1).length : 3;
  const list = (some) => h("ol.results", {}, some);
  return [
    notes.length > 0 && card("What was heard", roll({ notes, points: pitch }, "The notes and the pitch that were heard")),
    !items.length && h("p.empty", {}, "Nothing was found. Try at least five seconds of the tune, close to the microphone."),
    items.length > 0 && h("div.row.apart", {}, h("h2", {}, result.matched ? "Found" : "Not sure. These are the nearest"),
      h("span.soft", {}, h("span.key-query", {}, "━ "), "your query ", h("span.key-track", {}, "█ "), "the track")),
    list(items.slice(0, shown)),
    items.length > shown && h("details", {}, h("summary", {}, `${items.length - shown} less likely`), list(items.slice(shown))),
    result.uncovered > 0 && h("p.soft", {}, `${counted(result.uncovered, "track")} could not be searched in full.`),
    items.length > 0 && h("div.row", {}, vote("None of these", null), thanks),
  ];
}

export function hitView(hit, vote) {
  const from = (place, text) => button(text, () => play(`tracks/${hit.id}`, hit.title, Math.max(0, place.start - 0.1)), place === hit ? ".main.play" : "");
  const facts = [hit.artist, hit.range?.title, hit.kind === "recording" && hit.confidence >= about.confident && "this very recording", hit.section_name?.replace(/\b[A-Z]\d*$/, "section $&"), changes(hit)];
  return h(hit.confidence >= about.confident ? "li.card.sure" : "li.card", {},
    h("div.row.apart.tight", {}, h("h3", {}, trackLink(hit)), h("span.badge", {}, `${percent(hit.confidence)} sure`)),
    h("p.soft", {}, facts.filter(Boolean).join(" · ")),
    overlay(hit),
    h("div.row", {}, from(hit, `Play from ${clock(hit.start)}`),
      hit.elsewhere.slice(0, 4).map((place) => from(place, `Also at ${clock(place.start)}`)), vote));
}
