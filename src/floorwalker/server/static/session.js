// What the browser stores of a conversation. All tabs of an origin share it.

const IDLE_TIMEOUT_MS = 24 * 60 * 60 * 1000;
const DEFAULT_VALUES = {
  id: null,
  turnCount: 0, // tells other tabs that the conversation has advanced
  outbox: [], // the turns that the server has not answered, oldest first
  draft: "",
  productId: null, // the page's product that the server was last told of
  cartQuantities: {}, // by selection: how many have been added to the cart
  scrollOffsets: null,
  updateTime: 0,
};

/** Each field has its own storage key, so that two tabs cannot overwrite each other's changes to different fields. */
export class Session {
  #prefix;
  #unsavedValues = new Map(); // while storage is blocked or full

  /** Each combination of `baseUrl`, `filters` and the shopper of `token` has its own session. */
  constructor(baseUrl, filters, token) {
    this.#prefix = `floorwalker ${JSON.stringify([baseUrl, filters, token && getTokenSubject(token)])} `;
    if (Date.now() - this.getValue("updateTime") > IDLE_TIMEOUT_MS) this.clearValues();
    this.#migrateTabId();
  }

  getValue(name) {
    if (this.#unsavedValues.has(name)) return this.#unsavedValues.get(name) ?? DEFAULT_VALUES[name];
    try {
      return JSON.parse(localStorage.getItem(this.#prefix + name)) ?? DEFAULT_VALUES[name];
    } catch {
      return DEFAULT_VALUES[name];
    }
  }

  setValues(values) {
    for (const [name, value] of Object.entries({ ...values, updateTime: Date.now() })) this.#writeValue(name, value);
  }

  clearValues() {
    for (const name of Object.keys(DEFAULT_VALUES)) this.#writeValue(name, null);
  }

  /** Calls `listener` when another tab changes the id, the turn count or the outbox. */
  addChangeListener(listener) {
    const keys = ["id", "turnCount", "outbox"].map((name) => this.#prefix + name);
    addEventListener("storage", ({ key }) => keys.includes(key) && listener());
  }

  /** Earlier releases stored the id in `sessionStorage`. */
  #migrateTabId() {
    try {
      const key = this.#prefix.trimEnd();
      if (sessionStorage.getItem(key) && !this.getValue("id")) this.setValues({ id: sessionStorage.getItem(key) });
      sessionStorage.removeItem(key);
    } catch {
      // Storage is blocked, so it holds no id.
    }
  }

  #writeValue(name, value) {
    try {
      if (value === null) localStorage.removeItem(this.#prefix + name);
      else localStorage.setItem(this.#prefix + name, JSON.stringify(value));
      this.#unsavedValues.delete(name);
    } catch {
      this.#unsavedValues.set(name, value);
    }
  }
}

// A shop may sign a new token for each page, so the token itself does not identify the shopper.
function getTokenSubject(token) {
  try {
    return JSON.parse(atob(token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/"))).sub;
  } catch {
    return null; // the server also refuses such a token
  }
}
