// A stock InstantSearch page. Only the call to connectFloorwalker knows that Algolia is not behind it.
const given = new URLSearchParams(location.search); // A real shop writes these two into its page.
const server = given.get("server") ?? "http://127.0.0.1:7800";
const key = given.get("key") ?? "no key given";
const liteClient = window["algoliasearch/lite"]?.liteClient ?? window.algoliasearch; // v5 or v4
const { searchClient, insights, userToken } = connectFloorwalker(liteClient, aa, server, key);

const search = instantsearch({
  indexName: "products",
  searchClient,
  insights,
  future: { preserveSharedStateOnUnmount: true },
});
const { widgets } = instantsearch;
const money = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });

function card(hit, { html, components, sendEvent }) {
  const addToCart = (event) => {
    event.stopPropagation();
    const objectData = [{ price: hit.price, quantity: 1 }];
    sendEvent("conversion", hit, "Added to cart", { eventSubtype: "addToCart", objectData, currency: "USD" });
    event.target.textContent = "Added";
  };
  return html`<article data-id=${hit.objectID}>
    <div class="picture">${hit.image && html`<img src=${new URL(hit.image, server).href} alt="" />`}</div>
    <p class="brand">${components.Highlight({ hit, attribute: "brand" })}</p>
    <h3>${components.Highlight({ hit, attribute: "title" })}</h3>
    <p class="description">${components.Snippet({ hit, attribute: "description" })}</p>
    <footer>
      <span class="price">${hit.price === undefined ? "" : money.format(hit.price)}</span>
      <button disabled=${!hit.in_stock} onClick=${addToCart}>${hit.in_stock ? "Add to cart" : "Sold out"}</button>
    </footer>
  </article>`;
}

search.addWidgets([
  widgets.configure({ hitsPerPage: 8, attributesToSnippet: ["description:12"] }),
  widgets.searchBox({ container: "#search-box", placeholder: "Search for products", showSubmit: false }),
  widgets.hierarchicalMenu({ container: "#categories", attributes: [0, 1, 2].map((level) => `category.lvl${level}`) }),
  widgets.refinementList({ container: "#brands", attribute: "brand", searchable: true, limit: 6, showMore: true }),
  widgets.rangeInput({ container: "#price", attribute: "price" }),
  widgets.toggleRefinement({
    container: "#in-stock",
    attribute: "in_stock",
    templates: { labelText: () => "In stock" },
  }),
  widgets.clearRefinements({ container: "#clear" }),
  widgets.stats({ container: "#stats" }),
  widgets.sortBy({
    container: "#sort",
    items: [
      { label: "Best match", value: "products" },
      { label: "Cheapest first", value: "products_price_asc" },
      { label: "Dearest first", value: "products_price_desc" },
    ],
  }),
  widgets.hits({ container: "#hits", templates: { item: card } }),
  widgets.pagination({ container: "#pages" }),
  widgets.trendingItems({
    container: "#trending",
    limit: 4,
    queryParameters: { userToken },
    templates: { header: (_, { html }) => html`<h2>Trending now</h2>`, item: card },
  }),
]);

search.on("error", ({ message }) => {
  Object.assign(document.querySelector("#error"), { textContent: message, hidden: false });
});
search.start();

// A rule's redirect waits for Enter, or it would carry off a shopper who is still typing.
function followRedirect() {
  const url = search.renderState.products.hits.results?.renderingContent.redirect?.url;
  if (url) location.assign(url);
}
document.querySelector("#search-box").addEventListener("submit", followRedirect, { capture: true });
