// A track's page.

import { about, request } from "./api.js";
import { button, card, clock, failure, field, fill, form, h, load, loaded, table } from "./dom.js";
import { downloads, sheetMusic } from "./notes.js";
import { play } from "./player.js";
import { roll } from "./roll.js";
import { hitView } from "./search.js";

const USUAL_FIELDS = { title: "", artist: "", year: "" }, ROLL_SECONDS = 600;

export function trackView(id) {
  return loaded("Loading…", async () => {
    if (!/^[0-9a-f]{12}$/.test(id)) throw new Error("There is no such track.");
    const source = `tracks/${id}`, track = await request(source), heading = h("h1", {}, track.title);
    const from = (second) => play(source, track.title, second);
    const letters = [...new Set(track.sections.map(({ label }) => label.replaceAll("'", "")))];
    const section = ({ start, label, name }) => h("button",
      { onclick: () => from(start), style: { "--hue": 175 + 67 * letters.indexOf(label.replaceAll("'", "")) } },
      h("strong", {}, /[a-z]$/.test(name) ? name : label), ` ${clock(start)}`);
    return [
      heading,
      h("p.soft", {}, [track.artist, track.type === "audio" ? "Recording" : "Score", clock(track.duration)].filter(Boolean).join(" · ")),
      h("div.row", {}, button("Play", () => from(0), ".main"), downloads(source, track.title)),
      card("Notes and sections", pianoRoll(source, track.duration, from), h("div.sections", {}, track.sections.map(section))),
      track.ranges.length > 0 && card("Parts", table(["Title", "Artist", "From.number"],
        track.ranges.map((part) => [part.title, part.artist, button(clock(part.start), () => from(part.start))]))),
      card("Other versions", loaded("Looking…", async () => {
        const likely = (await request(`${source}/versions`)).results.filter((hit) => hit.confidence >= 0.25);
        return likely.length ? h("ol.results", {}, likely.map((hit) => hitView(hit))) : h("p.soft", {}, "None was found.");
      })),
      sheetMusic(source, track.duration),
      card("Details", about.read_only ? table(["Field", "Value"], Object.entries(track.metadata)) : editor(source, track, heading)),
    ];
  });
}

function pianoRoll(source, duration, onpick) {
  const picture = h("div"), starts = Array.from({ length: Math.ceil(duration / ROLL_SECONDS) }, (_, i) => i * ROLL_SECONDS);
  const show = (start) => load(picture, "Loading…", async () =>
    roll(await request(`${source}/roll?start=${start}`), "Piano roll", { tall: true, onpick }) ?? h("p.soft", {}, "No notes are known here."));
  show(0);
  return [starts.length > 1 && h("select", { ariaLabel: "From", onchange: (event) => show(event.target.value) },
    starts.map((value) => h("option", { value }, `From ${clock(value)}`))), picture];
}

function editor(source, track, heading) {
  const entry = (name, value) => field(name.replaceAll("_", " "), h("input", { name, value }));
  const fields = h("div.grid", {}, Object.entries({ ...USUAL_FIELDS, ...track.metadata }).map(([name, value]) => entry(name, value)));
  const extra = h("input", { placeholder: "Another field", ariaLabel: "The name of another field" }), status = h("div", { role: "status" });
  const addField = () => {
    if (!extra.value.trim()) return extra.focus();
    fields.appendChild(entry(extra.value.trim(), "")).lastChild.focus();
    extra.value = "";
  };
  // Only what was typed in becomes an edit, which then outranks the file's tags.
  fields.oninput = (event) => (event.target.edited = true);
  const save = () => load(status, "Saving…", async () => {
    const edited = [...fields.querySelectorAll("input")].filter((input) => input.edited);
    const saved = await request(source, { method: "PATCH", body: Object.fromEntries(edited.map(({ name, value }) => [name, value])) });
    fill(heading, saved.title);
    return h("p", {}, "Saved.");
  });
  const remove = () => confirm(`Remove “${track.title}” and its edits from the catalogue? The file stays.`)
    && request(source, { method: "DELETE" }).then(() => (location.hash = "#/tracks"), (error) => fill(status, failure(error)));
  return form("", save, fields, h("p.soft", {}, track.path),
    h("div.row.apart", {}, h("span.row", {}, h("button.main", {}, "Save"), extra, button("Add field", addField)), button("Remove", remove, ".danger")), status);
}
