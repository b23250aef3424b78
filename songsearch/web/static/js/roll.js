// Piano rolls. A note is [onset, offset, pitch, instrument], and a point [second, pitch].

import { clock, h } from "./dom.js";
import { noteName } from "./keyboard.js";

const LEFT = 30, BOTTOM = 18, EDGE = 8;

export function roll({ notes = [], marks = [], points = [] }, label, { tall = false, onpick } = {}) {
  const canvas = h(tall ? "canvas.tall" : "canvas", { role: "img", ariaLabel: label });
  const all = [...notes, ...marks];
  if (!all.length) return null;
  const range = (values) => values.reduce(([a, b], v) => [Math.min(a, v), Math.max(b, v)], [Infinity, -Infinity]);
  const [start, end] = range(all.flatMap(([onset, offset]) => [onset, offset + 0.01]));
  const [low, high] = range(all.flatMap(([, , pitch]) => [pitch - 1.5, pitch + 1.5]));

  function draw() {
    const { clientWidth: width, clientHeight: height } = canvas, pen = canvas.getContext("2d");
    if (width <= LEFT + EDGE) return; // folded away
    const colour = (name) => getComputedStyle(canvas).getPropertyValue(`--${name}`);
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    const x = (time) => LEFT + ((time - start) / (end - start)) * (width - LEFT - EDGE);
    const y = (pitch) => (height - BOTTOM) * (1 - (pitch - low) / (high - low));
    const thickness = Math.max(marks.length ? 7 : 2, Math.min(10, 1.3 * (y(0) - y(1))));
    const bar = ([onset, offset, pitch], size) => {
      pen.beginPath();
      pen.roundRect(x(onset), y(pitch) - size / 2, Math.max(1.5, x(offset) - x(onset) - 1), size, 2);
      pen.fill();
    };
    pen.font = "10px system-ui, sans-serif";
    for (let pitch = Math.ceil(low); pitch <= high; pitch += 1) {
      if (pitch % 12 && (high - low > 24 || pitch % 12 !== 7)) continue;
      pen.fillStyle = colour("line");
      pen.fillRect(LEFT, y(pitch), width, 1);
      pen.fillStyle = colour("soft");
      pen.fillText(noteName(pitch), 6, Math.max(10, y(pitch) + 3));
    }
    const step = [1, 2, 5, 10, 30, 60, 120].find((size) => x(size) - x(0) > 55) ?? 300;
    pen.fillStyle = colour("soft");
    for (let time = Math.ceil(start / step) * step; x(time) < width - 28; time += step) pen.fillText(clock(time), x(time), height - 5);
    for (const note of notes) {
      pen.fillStyle = note[3] ? `hsl(${175 + 67 * note[3]} 38% 55%)` : colour("note");
      bar(note, thickness);
    }
    pen.fillStyle = pen.strokeStyle = colour("query");
    for (const mark of marks) bar(mark, 2.5);
    pen.lineWidth = 2;
    pen.lineJoin = "round";
    pen.beginPath();
    points.forEach(([time, pitch], i) => pen[i && time - points[i - 1][0] < 0.12 ? "lineTo" : "moveTo"](x(time), y(pitch)));
    pen.stroke();
  }

  new ResizeObserver(draw).observe(canvas);
  if (onpick) {
    canvas.style.cursor = "pointer";
    canvas.onclick = (event) => onpick(Math.max(0, start + ((event.offsetX - LEFT) / (canvas.clientWidth - LEFT - EDGE)) * (end - start)));
  }
  return canvas;
}

// The track's notes, and the query's moved to their time and key.
export function overlay(hit) {
  const lengthened = (points, longest) => points.sort((a, b) => a[0] - b[0]).map(([onset, pitch]) =>
    [onset, Math.min(points.find(([later]) => later > onset + 0.05)?.[0] ?? Infinity, onset + longest), pitch]);
  const steps = hit.alignment ?? [], moved = [], tempo = hit.tempo_ratio ?? 1;
  let anchor = steps.find((step) => step.query.length && step.track.length);
  if (!anchor) return null;
  const key = hit.transposition ?? anchor.query[0][1] - anchor.track[0][1];
  for (const step of steps) {
    if (step.query.length && step.track.length) anchor = step;
    for (const [second, pitch] of step.query) {
      const lowered = hit.matcher === "harmony" ? 60 + ((pitch - key) % 12) : pitch - key;
      moved.push([anchor.track[0][0] + (second - anchor.query[0][0]) * tempo, lowered]);
    }
  }
  const longest = hit.matcher === "melody" ? 0.9 : 0.3;
  const layers = { notes: lengthened(steps.flatMap((step) => step.track), longest), marks: lengthened(moved, longest) };
  return roll(layers, "Your query laid over the notes that it matched");
}
