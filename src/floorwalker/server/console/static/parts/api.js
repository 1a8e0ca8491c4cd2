// Calls to the server. The admin key is kept for this tab alone, and is only ever sent in a header.

const KEY = "floorwalker-key";

export const session = {
  get key() {
    return sessionStorage.getItem(KEY);
  },
  open: (key) => sessionStorage.setItem(KEY, key),
  close(reason) {
    sessionStorage.removeItem(KEY);
    dispatchEvent(new CustomEvent("signedout", { detail: reason }));
  },
};

export async function send(method, path, body, key = session.key) {
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body), cache: "no-store" }).catch(() => {
    throw new Error("The server does not answer. Check that it is running.");
  });
  if (response.ok) return response;
  if (response.status === 401 && key && key === session.key) session.close("The key has changed. Sign in again.");
  const { error } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error ?? `The server answered ${response.status}.`), { status: response.status });
}

async function json(...request) {
  const response = await send(...request);
  return response.status === 204 ? null : response.json();
}

export const admin = (method, path, body) => json(method, `/v1/admin/${path}`, body);
export const lookUp = (path, body) => json(body ? "POST" : "GET", `/console/api/${path}`, body);

// Nothing that the staff try here may enter the shop's log or an experiment.
export const search = (request) => json("POST", "/v1/search", { ...request, log: false });
export const recommend = (request) => json("POST", "/v1/recommend", { ...request, log: false });

/** The public columns of products, as a Map by id. */
export async function productsNamed(ids) {
  const items = [...new Set(ids)];
  return new Map(items.length ? Object.entries(await lookUp("products", { items })) : []);
}

export async function download(path, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await send("GET", `/v1/admin/${path}`)).blob());
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}
