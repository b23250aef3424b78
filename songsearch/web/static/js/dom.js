// Elements are only ever built here, so that a title or a file name can be nothing but text.

export function h(kind, properties = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") for (const [key, rule] of Object.entries(value)) element.style.setProperty(key, rule);
    else element[name] = value;
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(3).filter((child) => child || child === 0));
  return element;
}

export const button = (text, onclick, kind = "") => h(`button${kind}`, { type: "button", onclick }, text);
export const field = (text, input) => h("label.field", {}, text, input);
export const card = (title, ...children) => h("section.card", {}, h("h2", {}, title), children);
export const busy = (text) => h("p.busy.soft", { role: "status" }, text);
export const failure = (error) => h("p.error", { role: "alert" }, sentence(error.message ?? error));
export const trackLink = (track) => h("a", { href: `#/tracks/${track.id}` }, track.title || "Untitled");
export const percent = (share) => (share === null ? "–" : `${Math.round(100 * share)}%`);
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
const sentence = (text) => (/^[a-z]+ /.test(text) ? text[0].toUpperCase() + text.slice(1) : text);

export function select(options, properties = {}) {
  const choices = Object.entries(options).map(([value, text]) => h("option", { value }, text));
  return h("select", properties, choices);
}

export function form(kind, submit, ...children) {
  return h(`form${kind}`, { onsubmit: (event) => (event.preventDefault(), submit()) }, children);
}

// A heading may end in classes for its column, as in "Length.number".
export function table(headings, rows) {
  const columns = headings.map((heading) => heading.split("."));
  const cell = (tag, i, content) => h([tag, ...columns[i].slice(1)].join("."), {}, content);
  return h("table", {},
    h("thead", {}, h("tr", {}, columns.map(([text], i) => cell("th", i, text)))),
    h("tbody", {}, rows.map((row) => h("tr", {}, row.map((content, i) => cell("td", i, content))))));
}

// Shows that `work` is under way, then what it returns or why it failed. The latest call wins.
export async function load(element, text, work) {
  const turn = (element.turn = Symbol());
  fill(element, busy(text));
  const content = await work().catch(failure);
  if (element.turn === turn) fill(element, content);
}

export function loaded(text, work) {
  const element = h("div");
  load(element, text, work);
  return element;
}

export function dropZone(text, take, multiple = false) {
  const input = h("input", { type: "file", multiple, hidden: true });
  input.onchange = () => (input.files.length && take([...input.files]), (input.value = ""));
  const zone = h("div.drop.row", {}, button(multiple ? "Choose files" : "Choose a file", () => input.click()),
    h("span.soft.grow", {}, text), input);
  zone.ondragover = (event) => (event.preventDefault(), zone.classList.add("over"));
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => {
    zone.classList.remove("over");
    if (event.dataTransfer.files.length) take([...event.dataTransfer.files]);
  };
  return zone;
}

export function clock(seconds) {
  const whole = Math.floor(seconds + 0.05), two = (n) => String(n % 60).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  return minutes < 60 ? `${minutes}:${two(whole)}` : `${Math.floor(minutes / 60)}:${two(minutes)}:${two(whole)}`;
}

export function changes({ transposition, tempo_ratio: tempo }) {
  const steps = Math.round(Math.abs(transposition ?? 0) * 10) / 10, pace = Math.round(100 * ((tempo ?? 1) - 1));
  return [
    steps >= 0.2 && `${counted(steps < 2 ? steps : Math.round(steps), "semitone")} ${transposition > 0 ? "higher" : "lower"}`,
    Math.abs(pace) >= 2 && `${Math.abs(pace)}% ${pace > 0 ? "faster" : "slower"}`,
  ].filter(Boolean).join(", ");
}
