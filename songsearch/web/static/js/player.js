// Plays from any second, in pieces that the server cuts or synthesises.

import { request } from "./api.js";
import { busy, button, clock, failure, fill, h } from "./dom.js";

const PIECE = 30; // seconds
const audio = document.querySelector("audio"), bar = document.querySelector("#player");
let turn = 0;

export function stop() {
  turn += 1;
  audio.pause();
  bar.hidden = true;
}

export async function play(source, title, start) {
  stop();
  const mine = turn, time = h("time", {}, clock(start));
  const fetchPiece = (at) => request(`${source}/audio?start=${at.toFixed(2)}`, { type: "blob" });
  const pause = button("Pause", () => (audio.paused ? audio.play() : audio.pause()), ".main");
  audio.onplay = audio.onpause = () => (pause.textContent = audio.paused && !audio.ended ? "Play" : "Pause");
  fill(bar, busy("Loading…")).hidden = false;
  try {
    for (let at = start, next = fetchPiece(at); ; at += PIECE) {
      const piece = await next;
      if (mine !== turn) return;
      if (piece.size < 1000) return stop();
      if (at === start) fill(bar, pause, h("span", {}, title), time, button("Close", stop));
      URL.revokeObjectURL(audio.src);
      audio.src = URL.createObjectURL(piece);
      audio.ontimeupdate = () => (time.textContent = clock(at + audio.currentTime));
      const ended = new Promise((resolve) => (audio.onended = resolve));
      // A phone may want a tap of its own before it plays.
      await audio.play().catch(audio.onpause);
      next = audio.duration < PIECE - 0.1 ? new Blob() : fetchPiece(at + PIECE);
      await ended;
    }
  } catch (error) {
    if (mine === turn) fill(bar, failure(error), button("Close", stop));
  }
}
