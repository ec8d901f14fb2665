// Requests to the server. Addresses are relative, so each carries the run's token.
//
// While the server is away a request waits, and is sent again once the tab has rejoined it.

import { state, update } from "./state.js";

const RETRY_MILLISECONDS = 1000;
const FORBIDDEN = 403;
export const CONFLICT = 409;

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const pause = (milliseconds = RETRY_MILLISECONDS) => new Promise((resume) => setTimeout(resume, milliseconds));

/** `query` values may be lists, and null is left out. A `body` that is a file goes as it is, and any other as JSON. */
export async function request(path, { query = {}, body, method = body ? "POST" : "GET" } = {}) {
  const pairs = Object.entries(query).flatMap(([key, value]) => [value ?? []].flat().map((v) => [key, v]));
  const isFile = body instanceof Blob;
  const sent = {
    method,
    body: isFile ? body : JSON.stringify(body),
    headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json" },
  };
  for (;;) {
    const response = await fetch(`api/${path}?${new URLSearchParams(pairs)}`, sent).catch(() => null);
    if (response?.ok) return response;
    if (response && response.status !== FORBIDDEN) {
      const { detail } = await response.json().catch(() => ({ detail: "It failed through a fault in cutline." }));
      throw new Refusal(detail, response.status);
    }
    await (rejoining ??= rejoin().finally(() => (rejoining = null)));
  }
}

export const json = async (...args) => (await request(...args)).json();
export const post = (path, options) => json(path, { method: "POST", ...options });
export const picture = async (response) => createImageBitmap(await response.blob());

let rejoining = null;

async function rejoin() {
  update({ offline: true });
  let token;
  while (!token) {
    await pause();
    token = await askForToken().catch(() => null);
  }
  history.replaceState(null, "", `/${token}/${location.hash}`);
  update({ offline: false });
}

/** Prove that this tab knows the folder's key, without sending it. */
async function askForToken() {
  const ask = async (proof) => (await fetch("/rejoin", { method: "POST", headers: { "X-Proof": proof } })).json();
  const bytes = (text) => new TextEncoder().encode(text);
  const { challenge } = await ask("");
  const key = await crypto.subtle.importKey("raw", bytes(state.folder.key), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  const signature = new Uint8Array(await crypto.subtle.sign("HMAC", key, bytes(`${challenge} ${location.host}`)));
  return (await ask(Array.from(signature, (byte) => byte.toString(16).padStart(2, "0")).join(""))).token;
}
