// An on-screen keyboard, and any MIDI one. Both write note names into the search box.

import { button, failure, fill, h } from "./dom.js";

const NAMES = ["C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B"];
const LOWEST = 55, HIGHEST = 79, CHORD_MS = 40, LONGEST_MS = 2500;
export const noteName = (pitch) => NAMES[pitch % 12] + (Math.floor(pitch / 12) - 1);
let context;

function sound(pitch) {
  context ??= new AudioContext();
  const tone = new OscillatorNode(context, { type: "triangle", frequency: 440 * 2 ** ((pitch - 69) / 12) });
  const level = new GainNode(context, { gain: 0.3 });
  level.gain.setTargetAtTime(0, context.currentTime, 0.15);
  tone.connect(level).connect(context.destination);
  tone.start();
  tone.stop(context.currentTime + 1);
}

export function keyboard(input) {
  const timed = h("input", { type: "checkbox" }), status = h("span.soft", { role: "status" });
  let last = { time: -Infinity };

  function press(pitch, time = performance.now(), chords = false) {
    sound(pitch);
    const words = input.value.split(/\s+/).filter(Boolean), gap = time - last.time;
    const follows = words.at(-1) === noteName(last.pitch);
    if (chords && follows && gap < CHORD_MS) { // of a chord, the top note
      if (pitch < last.pitch) return;
      words.pop();
    } else if (follows && timed.checked) {
      words.push(`${words.pop()}:${(Math.min(gap, LONGEST_MS) / 500).toFixed(2)}`);
    }
    input.value = [...words, noteName(pitch)].join(" ");
    last = { pitch, time };
  }

  async function connect() {
    if (!navigator.requestMIDIAccess) throw new Error("This browser cannot use MIDI keyboards.");
    const midi = await navigator.requestMIDIAccess();
    (midi.onstatechange = () => {
      const ports = [...midi.inputs.values()];
      for (const port of ports) {
        port.onmidimessage = ({ data: [kind, pitch, force], timeStamp }) => kind >> 4 === 9 && force && press(pitch, timeStamp, true);
      }
      fill(status, ports.map((port) => port.name).join(", ") || "None is plugged in.");
    })();
    timed.checked = true;
  }

  const keys = [];
  for (let pitch = LOWEST; pitch <= HIGHEST; pitch += 1) {
    const name = noteName(pitch), black = name.includes("#");
    keys.push(h(black ? "button.black" : "button",
      { type: "button", ariaLabel: name, tabIndex: pitch === 60 ? 0 : -1, onclick: () => press(pitch) }, !black && name));
  }
  const walk = (event) => keys[keys.indexOf(event.target) + ({ ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? NaN)]?.focus();
  return h("details", {}, h("summary", {}, "Play it on a keyboard"),
    h("div.keys", { role: "toolbar", ariaLabel: "Piano keys; the arrow keys move along them", onkeydown: walk }, keys),
    h("div.row", {},
      button("Undo", () => (input.value = input.value.trim().replace(/\s*\S+$/, ""))),
      button("Use a MIDI keyboard", () => connect().catch((error) => fill(status, failure(error)))),
      h("label.row", {}, timed, "Keep my rhythm"), status));
}
