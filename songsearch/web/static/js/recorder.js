// The microphone button.

import { failure, fill, h } from "./dom.js";
import { stop as stopPlaying } from "./player.js";

const SECONDS = 12, PROMPT = "Press, then hum, sing or play the music";
// Made for calls, these would take a held note for noise.
const RAW = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const REASONS = {
  NotAllowedError: "The browser may not use the microphone. Allow it beside the address bar.",
  NotFoundError: "No microphone was found.",
};

export function recorder(take) {
  const hint = h("p.soft", { role: "status" }, PROMPT);
  const mic = h("button.main.mic", { type: "button", ariaLabel: "Record", ariaPressed: "false" }, icon());
  let recording;

  async function start() {
    if (!navigator.mediaDevices) throw new Error("Browsers lend the microphone only over HTTPS. Choose a file instead.");
    stopPlaying();
    const stream = await navigator.mediaDevices.getUserMedia({ audio: RAW });
    const context = new AudioContext(), meter = context.createAnalyser(), samples = new Float32Array(512);
    const parts = [], started = performance.now();
    context.createMediaStreamSource(stream).connect(meter);
    recording = new MediaRecorder(stream);
    const ticking = setInterval(() => {
      meter.getFloatTimeDomainData(samples);
      mic.style.setProperty("--level", Math.min(1, 2 * Math.max(...samples)));
      if (performance.now() - started > 1000 * SECONDS) recording.stop();
    }, 60);
    recording.ondataavailable = (event) => parts.push(event.data);
    recording.onstop = () => {
      clearInterval(ticking);
      stream.getTracks().forEach((track) => track.stop());
      context.close();
      recording = null;
      mic.ariaPressed = "false";
      mic.style.removeProperty("--level");
      if (performance.now() - started < 1000) return fill(hint, "That was too short. Hum for five seconds or more.");
      fill(hint, PROMPT);
      take(new File(parts, "microphone"));
    };
    recording.start();
    mic.ariaPressed = "true";
    fill(hint, `Listening for ${SECONDS} seconds. Press again to search sooner.`);
  }

  let starting;
  mic.onclick = () => {
    if (recording) return recording.stop();
    starting ??= start().catch((error) => fill(hint, failure(REASONS[error.name] ?? error))).finally(() => (starting = null));
  };
  addEventListener("hashchange", () => recording?.stop());
  return h("div.listen", {}, mic, hint);
}

function icon() {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  path.setAttribute("d", "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.500 11a6.500 6.500 0 0 0 13 0M12 18v3");
  svg.append(path);
  return svg;
}
