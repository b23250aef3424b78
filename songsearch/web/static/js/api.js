// Every request goes through here, with the token if the server has one.

import { busy, fill, h } from "./dom.js";

export const about = {};

// XMLHttpRequest, because fetch cannot tell how far an upload has come.
export function request(path, { method = "GET", body, type = "json", onprogress } = {}) {
  return new Promise((resolve, reject) => {
    const xhr = new XMLHttpRequest(), token = localStorage.getItem("token");
    xhr.open(method, `api/${path}`);
    xhr.responseType = "blob";
    if (token) xhr.setRequestHeader("Authorization", `Bearer ${token.replace(/[^!-~]/g, "")}`);
    if (body && !(body instanceof FormData)) {
      xhr.setRequestHeader("Content-Type", "application/json");
      body = JSON.stringify(body);
    }
    if (onprogress) xhr.upload.onprogress = (event) => onprogress(event.loaded / event.total);
    xhr.onerror = () => reject(new Error("The server cannot be reached. Is it still running?"));
    xhr.onload = async () => {
      if (xhr.status < 300 && type === "blob") return resolve(xhr.response);
      const value = await xhr.response.text().then(JSON.parse).catch(() => ({}));
      if (xhr.status < 300) return resolve(value);
      reject(Object.assign(new Error(value.error ?? `The server answered ${xhr.status}.`), { status: xhr.status }));
    };
    xhr.send(body);
  });
}

export function formData(fields, mostBytes) {
  const data = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    if (value?.size > mostBytes) throw new Error(`${value.name}: larger than the limit of ${mostBytes / 2 ** 20} MB`);
    if (value) data.append(name, value);
  }
  return data;
}

// Uploads, then waits for the job, and shows both in `element`.
export async function runJob(path, fields, element, doing) {
  const bar = h("progress", { value: 0, ariaLabel: "Progress" });
  fill(element, busy("Uploading…"), bar);
  const body = formData(fields, about.upload_bytes);
  let job = await request(path, { method: "POST", body, onprogress: (share) => (bar.value = share) });
  bar.removeAttribute("value");
  for (let shown; job.state === "waiting" || job.state === "running"; shown = job.state) {
    if (shown !== job.state) fill(element, busy(job.state === "waiting" ? "Waiting for its turn…" : doing), bar);
    await new Promise((resume) => setTimeout(resume, 400));
    job = await request(`jobs/${job.id}`);
  }
  if (job.error) throw new Error(job.error);
  return job;
}

export async function picture(path, kind, alt) {
  const src = URL.createObjectURL(await request(path, { type: "blob" }));
  return h(`img${kind}`, { src, alt });
}

export async function download(path, name) {
  const href = URL.createObjectURL(await request(path, { type: "blob" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
