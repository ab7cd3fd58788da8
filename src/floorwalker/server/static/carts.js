// The carts of Shopify and WooCommerce, which a script can use only on a page of the shop itself.

const TIMEOUT_MS = 15_000;
const ENTITIES = { "&quot;": '"', "&#039;": "'", "&amp;": "&", "&mdash;": "—" };

/** A refusal whose message the shop has written for the shopper. */
export class CartError extends Error {}

/** Returns `{ url, addItem(variant, quantity) }` if this page belongs to a shop on `platform`, or else null. */
export function findCart(platform) {
  const shopifyRoot = globalThis.Shopify?.routes?.root;
  const wordpressApiRoot = document.querySelector('link[rel="https://api.w.org/"]')?.href;
  if (platform === "shopify" && shopifyRoot) return createShopifyCart(shopifyRoot);
  return platform === "woocommerce" && wordpressApiRoot ? createWooCommerceCart(wordpressApiRoot) : null;
}

/** The Ajax Cart API. `root` has the shopper's locale, and ends with a slash. */
const createShopifyCart = (root) => ({
  url: `${root}cart`,
  async addItem({ id }, quantity) {
    const failure = await postJson(`${root}cart/add.js`, { items: [{ id: Number(id), quantity }] });
    if (failure) throw new CartError(failure.description ?? failure.message);
  },
});

/** The Store API. `apiRoot` ends with "/wp-json/", or with "?rest_route=/" on a site without permalinks. */
const createWooCommerceCart = (apiRoot) => ({
  url: globalThis.wc_add_to_cart_params?.cart_url ?? globalThis.wcSettings?.storePages?.cart?.permalink,
  async addItem({ id, options }, quantity) {
    const cartUrl = `${apiRoot}wc/store/v1/cart`;
    const { headers } = await fetch(cartUrl, { cache: "no-store", signal: AbortSignal.timeout(TIMEOUT_MS) });
    const postItem = (variation) =>
      postJson(`${cartUrl}/add-item`, { id: Number(id), quantity, variation }, { Nonce: headers.get("Nonce") });
    // The id implies the attributes, whose spelling the catalog may have normalized, unless one of them is "Any".
    let failure = await postItem([]);
    if (failure?.code === "woocommerce_rest_missing_variation_data")
      failure = await postItem(Object.entries(options).map(([attribute, value]) => ({ attribute, value })));
    if (failure) throw new CartError(failure.message?.replace(/<[^>]*>|&#?\w+;/g, (markup) => ENTITIES[markup] ?? ""));
  },
});

/** Returns null on success, or the body of the refusal. Throws unless the response is JSON. */
async function postJson(url, body, headers = {}) {
  const response = await fetch(url, {
    method: "POST",
    body: JSON.stringify(body),
    headers: { "Content-Type": "application/json", ...headers },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const content = await response.json();
  return response.ok ? null : content;
}
