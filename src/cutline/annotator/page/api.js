// Requests to the server. Addresses are relative, so each carries the run's token.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** `query` values may be lists. A `body` that is a file goes as it is, and any other as JSON. */
export async function request(path, { query = {}, body, method = body ? "POST" : "GET" } = {}) {
  const pairs = Object.entries(query).flatMap(([key, value]) => [value].flat().map((v) => [key, v]));
  const isFile = body instanceof Blob;
  const response = await fetch(`api/${path}?${new URLSearchParams(pairs)}`, {
    method,
    body: isFile ? body : JSON.stringify(body),
    headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json" },
  }).catch(() => {
    throw new Refusal("The server does not answer; is `cutline annotate` still running?", 0);
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: "The server failed." }));
  throw new Refusal(detail, response.status);
}

export const json = async (...args) => (await request(...args)).json();

export async function picture(response) {
  return createImageBitmap(await response.blob());
}

export async function saveAs(response, name) {
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
