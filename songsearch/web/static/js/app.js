// Shows the view that the address names.

import { about, request } from "./api.js";
import { catalogueView } from "./catalogue.js";
import { button, failure, field, fill, form, h } from "./dom.js";
import { logView } from "./log.js";
import { searchView } from "./search.js";
import { compareView, transcribeView } from "./tools.js";
import { trackView } from "./track.js";

const main = document.querySelector("main"), kept = {};
// These keep their results while another view is open.
const once = (name, view) => () => (kept[name] ??= view());
const VIEWS = {
  search: ["Search", () => true, once("search", searchView)],
  tracks: ["Catalogue", () => true, (id, query) => (id ? trackView(id) : catalogueView(query))],
  transcribe: ["Transcribe", () => !about.read_only, once("transcribe", transcribeView)],
  compare: ["Compare", () => !about.read_only, once("compare", compareView)],
  log: ["Log", () => about.log, logView],
};

function show() {
  const [path, query] = location.hash.slice(2).split("?"), [asked, id] = path.split("/");
  const offered = Object.entries(VIEWS).filter(([, [, allowed]]) => allowed());
  const [name, [title, , view]] = offered.find(([key]) => key === asked) ?? offered[0];
  fill(document.querySelector("nav"), offered.map(([key, [text]]) =>
    h("a", { href: `#/${key}`, ariaCurrent: key === name ? "page" : null }, text)));
  document.title = `${title} – songsearch`;
  fill(main, view(id && encodeURIComponent(id), new URLSearchParams(query)));
}

async function start() {
  try {
    Object.assign(about, await request("about"));
  } catch (error) {
    fill(main, error.status === 401 ? tokenForm() : [failure(error), button("Try again", start)]);
    return main.querySelector("input, button").focus();
  }
  window.onhashchange = () => (show(), main.focus(), scrollTo(0, 0));
  show();
}

function tokenForm() {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  return form(".card", () => (localStorage.setItem("token", input.value), start()),
    h("h1", {}, "This catalogue needs a token"),
    localStorage.getItem("token") && failure("That token was not accepted."),
    field("Ask whoever runs it for the token", input), h("button.main", {}, "Open"));
}

// A file that misses a drop zone must not replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
start();
