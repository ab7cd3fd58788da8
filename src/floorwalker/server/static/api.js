// The HTTP API client. A request that may not have arrived is retried, which its idempotency key makes safe.

import { translate } from "./i18n.js";

const RETRY_DELAY_MS = 400;
const TIMEOUT_MS = 15_000;

export class ApiError extends Error {
  /** `status` is the HTTP status, or 0 if there was no response. */
  constructor(status, message, options) {
    super(message, options);
    this.status = status;
  }

  get isTransient() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

// crypto.randomUUID is unavailable on pages that are not served over HTTPS.
export const generateIdempotencyKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Returns a client of the server at `baseUrl`. */
export function createApiClient(baseUrl) {
  async function sendRequest(path, { body, key, keepalive } = {}) {
    const headers = { ...(body && { "Content-Type": "application/json" }), ...(key && { "Idempotency-Key": key }) };
    let response, content;
    try {
      response = await fetch(new URL(`v1/${path}`, baseUrl), {
        method: body ? "POST" : "GET",
        body: JSON.stringify(body),
        headers,
        keepalive,
        cache: "no-store",
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      content = response.status === 204 ? null : await response.json();
    } catch (error) {
      // The network failed, or a proxy responded with an HTML error page.
      throw new ApiError(0, error.message, { cause: error });
    }
    if (!response.ok)
      throw new ApiError(response.status, content?.error?.message ?? translate("Something went wrong."));
    return content;
  }

  async function sendWithRetry(path, options) {
    try {
      return await sendRequest(path, options);
    } catch (error) {
      if (!error.isTransient || error.status === 429 || error.cause?.name === "TimeoutError") throw error;
      await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
      return sendRequest(path, options);
    }
  }

  return {
    getShop: () => sendWithRetry("shop"),
    getProduct: (id, conversation) =>
      sendWithRetry(`product?${new URLSearchParams({ id, ...(conversation && { conversation }) })}`),
    startConversation: (filters, token) => sendWithRetry("conversations", { body: { filters, shopper_token: token } }),
    getTranscript: (id) => sendWithRetry(`conversations/${id}`),
    sendTurn: (id, { action, value, key, product, options, quantity }) =>
      action === "say"
        ? sendWithRetry(`conversations/${id}/messages`, { body: { text: value, product }, key })
        : sendWithRetry(`conversations/${id}/actions`, { body: { action, value, options, quantity }, key }),
    requestHandoff: (id, body) => sendRequest(`conversations/${id}/handoff`, { body }),
    findProducts: (body) => sendWithRetry("products/search", { body }),
    suggestQueries: (prefix) => sendRequest(`suggestions?${new URLSearchParams({ prefix })}`),
    // `keepalive` lets it outlive the page. A failure is not shown to the shopper.
    reportClick: (id, product) =>
      sendRequest(`conversations/${id}/clicks`, { body: { product }, keepalive: true }).catch(console.warn),
  };
}
