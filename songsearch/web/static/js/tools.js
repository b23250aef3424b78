// Transcribing and comparing files that are not added.

import { picture, runJob } from "./api.js";
import { button, card, changes, clock, counted, dropZone, failure, field, fill, form, h, loaded, select, table } from "./dom.js";
import { downloads, sheetMusic } from "./notes.js";
import { play } from "./player.js";
import { roll } from "./roll.js";

const MODELS = { auto: "Work it out", mono: "One voice", poly: "All the instruments", melody: "The melody, with chords", drums: "Drums" };
// Each field's label and an example. One that is left empty is worked out from the sound.
const OVERRIDES = {
  metre: ["Metre", "6/8"], key: ["Key", "E dorian"], tempo: ["Beats a minute", "96"],
  transpose: ["Transpose by semitones", "-2"], start: ["From", "0:30"], end: ["To", "1:45"],
};

// Each run gets an element of its own, so that an earlier one cannot overwrite it.
function run(parent, path, fields, doing, view) {
  const output = h("div");
  fill(parent, output);
  runJob(path, fields, output, doing).then(view, failure).then((content) => fill(output, content));
}

export function transcribeView() {
  const model = select(MODELS), output = h("div");
  const inputs = Object.entries(OVERRIDES).map(([name, [, example]]) => h("input", { name, placeholder: `like ${example}` }));
  const again = h("button", { disabled: true }, "Transcribe again");
  let file;
  const take = ([chosen]) => {
    [file, again.disabled] = [chosen, false];
    transcribe();
  };
  const fields = () => ({ file, model: model.value, ...Object.fromEntries(inputs.map(({ name, value }) => [name, value.trim()])) });
  const transcribe = () => run(output, "transcribe", fields(), "Listening to it…", ({ id, result }) => {
    const source = `jobs/${id}`, from = (second) => play(source, result.title, second);
    if (!result.count) return h("p.empty", {}, "No notes were heard in it.");
    return [
      card(result.title, h("p.soft", {}, `${counted(result.count, "note")} in ${clock(result.duration)}`),
        roll(result, "Piano roll", { tall: true, onpick: from }),
        h("div.row", {}, result.notes.length > 0 && button("Play the notes", () => from(0), ".main"), downloads(source, result.title))),
      sheetMusic(source, result.duration),
    ];
  });
  return h("div", {}, h("h1", {}, "Transcribe"), h("p.soft", {}, "Turn a recording into notes. It is not added to the catalogue."),
    h("section.card", {}, field("What to write down", model), dropZone("or drop a recording here", take),
      form("", transcribe, h("p.soft", {}, "To overrule a guess, fill in what you know."),
        h("div.grid", {}, inputs.map((input) => field(OVERRIDES[input.name][0], input))), h("div.row", {}, again))), output);
}

export function compareView() {
  const files = {}, output = h("div"), span = (start, end) => `${clock(start)}–${clock(end)}`;
  const view = ({ id, result }) => card(result.passages.length ? "Shared passages" : "Nothing unusual is shared",
    result.passages.length > 0 && table(["In A.number", "In B.number", "A is", "By chance"], result.passages.map((p) => [
      span(p.a_start, p.a_end), span(p.b_start, p.b_end), changes(p) || (p.kind === "recording" ? "the very same sound" : "in the same key and tempo"), `1 pair in ${Math.round(1 / p.chance).toLocaleString()}${p.chance <= 1e-4 ? " or fewer" : ""}`])),
    h("p.soft", {}, "Dark diagonals are where the two agree. This measures resemblance, and is no legal verdict."),
    loaded("Drawing…", () => picture(`jobs/${id}/picture`, ".sheet.square", "The similarity of every moment of A to every moment of B")));
  const slot = (name) => {
    const title = h("h2", {}, name.toUpperCase());
    return h("div", {}, title, dropZone("or drop it here", ([file]) => {
      files[name] = file;
      fill(title, `${name.toUpperCase()}: ${file.name}`);
      if (files.a && files.b) run(output, "compare", files, "Comparing…", view);
    }));
  };
  return h("div", {}, h("h1", {}, "Compare"), h("p.soft", {}, "Choose two recordings or scores, and see the passages that they share."),
    h("section.card.grid", {}, slot("a"), slot("b")), output);
}
