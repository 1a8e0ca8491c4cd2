// Points Algolia's search client (v4 or v5) and search-insights at a Floorwalker server.
function connectFloorwalker(algoliasearch, aa, server, key) {
  const { protocol, host, origin } = new URL(server);
  const accept = algoliasearch.version?.startsWith("4.") ? undefined : "readWrite";
  const address = { url: host, protocol: protocol.slice(0, -1), accept };

  // History follows this token, so it must last from page to page and be impossible to guess.
  let userToken = "anonymous-" + crypto.getRandomValues(new Uint32Array(4)).join("-");
  try {
    userToken = localStorage.floorwalkerVisitor ??= userToken;
  } catch {} // Storage is blocked, so the token lasts for this page.
  const insightsInitParams = { appId: "floorwalker", apiKey: key, host: origin, userToken };
  aa("init", insightsInitParams);

  const done = () => Promise.resolve();
  const searchClient = algoliasearch("floorwalker", key, {
    hosts: [address, address, address], // three tries
    // No cache: after a click, the same search has a new answer.
    responsesCache: { get: (_, fetch) => fetch(), set: done, delete: done, clear: done },
  });
  return { searchClient, insights: { insightsClient: aa, insightsInitParams }, userToken };
}
