// Long work on the server: upload its files, show its progress, and fetch what it made.

import { Refusal, json, pause, post, request } from "../model/api.js";
import { allSettled } from "../model/works.js";
import { $, element } from "./dom.js";

const PIECE_BYTES = 32 << 20;
const QUIET_MILLISECONDS = 400;

function showProgress(label, { done = 0, total = 0, share = 0 }) {
  $("job-text").textContent = total ? `${label}: ${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : `${label}…`;
  if (total) $("job-bar").value = (done + share) / total;
  else $("job-bar").removeAttribute("value");
}

async function upload(job, file) {
  const name = file.webkitRelativePath || file.name;
  let offset = 0;
  do {
    await request(`jobs/${job}/upload`, { body: file.slice(offset, offset + PIECE_BYTES), query: { name, offset } });
  } while ((offset += PIECE_BYTES) < file.size);
}

/** Run the job `what` once all work is saved. Resolves to its last status, with its `job` id. */
export async function runJob(label, what, query, files = []) {
  let [job, cancelled] = [null, false];
  const timer = setTimeout(() => $("job").showModal(), QUIET_MILLISECONDS);
  $("job").oncancel = $("job-cancel").onclick = (event) => {
    event.preventDefault();
    cancelled = true;
    if (job) post(`jobs/${job}/cancel`);
  };
  try {
    showProgress(label, {});
    await allSettled();
    job = await post("jobs");
    for (const [done, file] of files.entries()) {
      if (cancelled) break;
      showProgress("Reading files", { done, total: files.length });
      await upload(job, file);
    }
    if (cancelled) return { state: "cancelled" };
    await post(`jobs/${job}/${what}`, { query });
    for (let wait = 30; ; wait = Math.min(2 * wait, 300)) {
      await pause(wait);
      const status = await json(`jobs/${job}`);
      if (status.state === "failed") throw new Refusal(status.detail);
      if (status.state !== "running") return { ...status, job, ...(cancelled && { state: "cancelled" }) };
      showProgress(cancelled ? "Stopping" : status.label ?? label, status);
    }
  } finally {
    clearTimeout(timer);
    $("job").close();
  }
}

export function download({ state, job }) {
  if (state === "done") element("a", { href: `api/jobs/${job}/file`, download: "" }).click();
}
