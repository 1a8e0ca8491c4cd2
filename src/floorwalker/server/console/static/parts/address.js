// Where the user is, kept in the fragment: "#/playground?q=kettle". A fragment is never sent to a server.

export function here() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { path, params: new URLSearchParams(query.join("?")) };
}

export function addressOf(path, params = {}) {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value)));
  return `#/${path}${query && "?"}${query}`;
}

/** So that a reload or a copied link comes back to this. */
export function remember(path, params) {
  if ((here().path || path) === path) history.replaceState(null, "", addressOf(path, params));
}
