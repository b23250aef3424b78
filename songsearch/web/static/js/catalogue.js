// Browsing and adding.

import { about, request, runJob } from "./api.js";
import { button, clock, counted, dropZone, failure, fill, form, h, load, table, trackLink } from "./dom.js";

const PAGE = 50;
const uploads = h("div"); // outlives the view, as its jobs do
let refresh, queue = Promise.resolve();

export function catalogueView(query) {
  const where = query.get("where") ?? "", page = Math.max(1, parseInt(query.get("page")) || 1);
  const go = (changed) => (location.hash = `#/tracks?${new URLSearchParams({ where, page, ...changed })}`);
  const filter = h("input.grow", { type: "search", value: where, ariaLabel: "Filter", placeholder: "Any word, or like genre:jazz year>=1960" });
  const listing = h("section.card");

  (refresh = () => load(listing, "Loading…", async () => {
    const { tracks, total } = await request(`tracks?${new URLSearchParams({ where, skip: (page - 1) * PAGE, limit: PAGE })}`);
    const pages = Math.ceil(total / PAGE);
    if (!total) return h("p.empty", {}, where ? "No track fits that filter." : "There is nothing here yet.");
    if (page > pages) return void go({ page: pages });
    const number = h("input", { type: "number", min: 1, max: pages, value: page, ariaLabel: "Page", onchange: () => go({ page: number.value }) });
    const turn = (text, to) => Object.assign(button(text, () => go({ page: to })), { disabled: to < 1 || to > pages });
    return [
      h("p.soft", {}, counted(total, "track")),
      table(["Title", "Artist", "Kind.wide", "Length.number"], tracks.map((track) =>
        [trackLink(track), track.artist, track.type === "audio" ? "Recording" : "Score", clock(track.duration)])),
      pages > 1 && h("div.row.apart", {}, turn("Previous", page - 1),
        h("span.row", {}, number, `of ${pages.toLocaleString()}`), turn("Next", page + 1)),
    ];
  }))();

  return h("div", {}, h("h1", {}, "Catalogue"),
    form(".row", () => go({ where: filter.value.trim(), page: 1 }), filter, h("button.main", {}, "Filter")),
    about.uploads && dropZone("or drop recordings and scores here to add them", (files) => files.forEach(add), true),
    uploads, listing);
}

function add(file) {
  const state = h("div", {}, h("p.soft", {}, "Waiting…"));
  uploads.append(h("div.card", {}, h("strong", {}, file.name), state));
  queue = queue.then(async () => {
    const { result } = await runJob("tracks", { files: file }, state, "Listening to it…");
    fill(state, result.errors.map(failure), result.warnings.map((warning) => h("p", { role: "status" }, warning)), h("p", { role: "status" },
      result.added > 0 && ["Added ", trackLink({ id: result.ids[0], title: counted(result.added, "track") }), ". "],
      result.moved > 0 && "The catalogue has this already. ",
      result.duplicates.map(({ same_as: id }) => ["It is the same recording as ", trackLink({ id, title: "another track" }), "."])));
    about.tracks += result.added;
    refresh();
  }).catch((error) => fill(state, failure(error)));
}
