// The sheet music and the downloads of a track or a transcription.

import { download, picture } from "./api.js";
import { button, card, clock, h, load } from "./dom.js";

const SHEET_SECONDS = 40;

export function downloads(source, title) {
  const status = h("div");
  const offer = (text, suffix) => button(text, () => load(status, "Writing…", () => download(`${source}/notes.${suffix}`, `${title}.${suffix}`)));
  return [offer("Download MIDI", "mid"), offer("Download MusicXML", "musicxml"), offer("Download PDF", "pdf"), offer("Download ABC", "abc"), status];
}

export function sheetMusic(source, duration) {
  const page = h("div.pages", { tabIndex: 0 }), place = h("span.soft"), width = innerWidth < 640 ? 1500 : 2800;
  const earlier = button("Earlier", () => turn(-SHEET_SECONDS)), later = button("Later", () => turn(SHEET_SECONDS));
  let start = 0;

  function turn(seconds) {
    start += seconds;
    [earlier.disabled, later.disabled] = [start <= 0, start + SHEET_SECONDS >= duration];
    place.textContent = `${clock(start)} to ${clock(Math.min(start + SHEET_SECONDS, duration))}`;
    load(page, "Engraving…", () => picture(`${source}/sheet?start=${start}&width=${width}`, ".sheet", "Sheet music"));
  }

  turn(0);
  return card("Sheet music", duration > SHEET_SECONDS && h("div.row.apart", {}, earlier, place, later), page);
}
