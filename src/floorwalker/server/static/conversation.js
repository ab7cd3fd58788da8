// The conversation's state in the browser. It calls the API, and renders nothing.
// A turn is stored in the outbox before it is sent, and stays there until the server has answered or refused it.

import { ApiError, createApiClient, generateIdempotencyKey } from "./api.js";
import { setLanguage, translate } from "./i18n.js";
import { NOTICES, SLOW_RESPONSE_MS, reportAttributeError } from "./notices.js";
import { Session } from "./session.js";

const MIN_RETRY_DELAY_MS = 3000;
const MAX_RETRY_DELAY_MS = 60_000;
const PAGE_INDEPENDENT_ACTIONS = ["say", "select"]; // these mean the same in any conversation

const isSameRequest = (a, b) => JSON.stringify({ ...a, key: null }) === JSON.stringify({ ...b, key: null });

export class Conversation {
  shop = null;
  id = null;
  history = [];
  wishes = [];
  reply = null;
  notice = null; // why the last turn was refused or skipped
  connectionNotice = null;
  isBusy = false;
  session;

  #api;
  #options;
  #onChange;
  #language;
  #task;
  #isStale = false;
  #retryTimer;
  #failureCount = 0;

  /**
   * Options: `baseUrl`, `filters`, `shopperToken`, `product`, the id of the page's product, and `language`, that of
   * the interface until there is a reply.
   * `onChange` is called after every change, with `{ queuedTurn }`, `{ answeredTurn }`, `{ refusedTurn }` or `{}`.
   */
  constructor(options, onChange) {
    this.#options = { ...options };
    this.#language = options.language;
    this.#onChange = onChange;
    this.#api = createApiClient(options.baseUrl);
    this.session = new Session(options.baseUrl, options.filters, options.shopperToken);
    this.session.addChangeListener(() => this.#handleOtherTabChange());
    if (!options.product && this.session.getValue("productId")) this.session.setValues({ productId: null });
  }

  get pendingTurns() {
    return this.session.getValue("outbox");
  }

  get selections() {
    return this.reply?.selections ?? [];
  }

  get isUnavailable() {
    return this.notice === NOTICES.unavailable;
  }

  /** The id of the page's product until a message has told the server of it, and otherwise null. */
  get unsentProductId() {
    const { product } = this.#options;
    return product && product !== this.session.getValue("productId") ? product : null;
  }

  /** Loads what has changed elsewhere, and sends the outbox. Resolves when that has ended, with or without success. */
  synchronizeState({ isStale = false } = {}) {
    this.#isStale ||= isStale;
    if (!this.isBusy && !this.isUnavailable) this.#task = this.#runSynchronization();
    return this.#task;
  }

  async startOver() {
    if (this.isBusy) await this.#task;
    this.session.clearValues();
    this.notice = this.connectionNotice = null;
    this.#setTranscript({});
    await this.synchronizeState();
  }

  /** Queues `action` with `value`. `details`: `said`, its text in the history, and a selection's other arguments. */
  takeTurn(action, value = "", details = {}) {
    const product = (action === "say" && this.unsentProductId) || undefined;
    const turn = { action, value, said: value, product, turnCount: this.history.length, ...details };
    const outbox = [...this.pendingTurns];
    if (!isSameRequest(turn, outbox.at(-1))) outbox.push({ ...turn, key: generateIdempotencyKey() });
    this.session.setValues({ outbox, ...(product && { productId: product }) });
    if (!this.isUnavailable) this.notice = null;
    this.#onChange({ queuedTurn: turn });
    return this.synchronizeState();
  }

  fetchProduct(productId) {
    return this.#api.getProduct(productId, this.id);
  }

  requestHandoff(body) {
    return this.#api.requestHandoff(this.id, body);
  }

  reportClick(productId) {
    if (this.id) this.#api.reportClick(this.id, productId);
  }

  // The tab that has queued a turn sends it, so this one only shows it.
  #handleOtherTabChange() {
    const { session } = this;
    const isStale = session.getValue("id") !== this.id || session.getValue("turnCount") > this.history.length;
    if (!this.pendingTurns.length && isStale && !document.hidden) this.synchronizeState({ isStale });
    else this.#onChange({});
  }

  async #runSynchronization() {
    clearTimeout(this.#retryTimer);
    this.isBusy = true;
    this.#onChange({});
    try {
      for (let step; (step = this.#findNextStep());) await this.#runStep(step);
      this.connectionNotice = null;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      this.#handleFailure(error);
    } finally {
      this.isBusy = false;
      this.#onChange({});
    }
  }

  #findNextStep() {
    const [turn] = this.pendingTurns;
    const { filters, shopperToken } = this.#options;
    if (this.isUnavailable) return null;
    if (!this.shop) return async () => void (this.shop = await this.#api.getShop());
    if (this.#isStale || this.session.getValue("id") !== this.id) return () => this.#reloadTranscript();
    // Filters are checked, and a returning shopper's preferences are shown, before the first message.
    if (!this.id && (turn || filters || shopperToken)) return () => this.#startConversation();
    return turn && (() => this.#sendTurn(turn));
  }

  async #runStep(step) {
    const timer = setTimeout(() => {
      this.connectionNotice ??= NOTICES.slow;
      this.#onChange({});
    }, SLOW_RESPONSE_MS);
    const change = await step().finally(() => clearTimeout(timer));
    this.#failureCount = 0;
    this.#language = this.reply?.language ?? this.#language ?? this.shop?.language;
    await setLanguage(this.#language);
    if (!change) return;
    this.connectionNotice = null;
    this.#onChange(change);
  }

  #handleFailure(error) {
    const unreachableNotice = this.pendingTurns.length ? NOTICES.unsent : NOTICES.unreachable;
    this.connectionNotice = error.status === 429 ? NOTICES.rateLimited : unreachableNotice;
    if (!error.isTransient) return console.error(`Floorwalker: the server answered ${error.status}. ${error.message}`);
    const delay = Math.min(MIN_RETRY_DELAY_MS * 2 ** this.#failureCount++, MAX_RETRY_DELAY_MS);
    this.#retryTimer = setTimeout(() => this.synchronizeState(), delay);
  }

  async #sendTurn(turn) {
    let reply;
    try {
      reply = await this.#api.sendTurn(this.id, turn);
    } catch (error) {
      // A turn that makes the server fail would otherwise block every later one.
      if (error.isTransient && error.status !== 500) throw error;
      return this.#handleRefusal(turn, error);
    }
    if (reply.turn === (this.reply?.turn ?? 0) + 1) {
      const { message, question, reasoning, wishes } = reply;
      const exchange = { ...turn, message, question: question?.text, candidates: reasoning?.candidates };
      this.#setTranscript({ id: this.id, history: [...this.history, exchange], wishes, reply });
    } else {
      await this.#reloadTranscript(); // the server has a turn whose reply this client did not receive
    }
    this.session.setValues({ turnCount: this.history.length });
    this.#replaceTurn(turn, null);
    return { answeredTurn: turn };
  }

  async #handleRefusal(turn, error) {
    await this.#reloadTranscript();
    if (!this.id) return {}; // it has expired, and the outbox goes to a new conversation
    const isOutdated = error.status === 422 && turn.turnCount !== this.history.length;
    if (isOutdated && turn.action === "choose") {
      // The option's question has been replaced, but the option still says what the shopper wants.
      const value = turn.attribute === "size" ? translate("size {value}", turn) : turn.value;
      this.#replaceTurn(turn, { action: "say", value, said: value, key: `${turn.key}-say` });
      return {};
    }
    this.notice = isOutdated && turn.action !== "say" ? NOTICES.outdated : { text: error.message };
    this.#replaceTurn(turn, null);
    return { refusedTurn: turn };
  }

  #replaceTurn(turn, replacement) {
    const outbox = this.pendingTurns.map((each) => (each.key === turn.key ? replacement : each));
    this.session.setValues({ outbox: outbox.filter(Boolean) });
  }

  async #startConversation() {
    const { filters, shopperToken } = this.#options;
    let transcript;
    try {
      transcript = await this.#api.startConversation(filters, shopperToken);
    } catch (error) {
      if (error.status === 401 && shopperToken) {
        console.warn(`Floorwalker continues without the shopper's token. ${error.message}`);
        this.#options.shopperToken = undefined;
        return;
      }
      if (error.status !== 422 || !filters) throw error;
      transcript = { filter_report: { product_count: 0, problems: [error.message] } };
    }
    for (const problem of transcript.filter_report?.problems ?? []) reportAttributeError("filters", problem);
    if (transcript.filter_report?.product_count === 0) {
      this.notice = NOTICES.unavailable;
    } else if (!this.session.getValue("id")) {
      // Otherwise another tab has just started one, which the next step loads.
      this.session.setValues({ id: transcript.id, turnCount: 0, cartQuantities: null });
      this.#setTranscript(transcript);
    }
  }

  async #reloadTranscript() {
    const id = this.session.getValue("id");
    this.#isStale = false; // another tab may set it again during the request
    try {
      this.#setTranscript(id ? await this.#api.getTranscript(id) : {});
    } catch (error) {
      this.#isStale ||= error.status !== 404;
      if (error.status !== 404) throw error;
      const outbox = this.pendingTurns.filter(({ action }) => PAGE_INDEPENDENT_ACTIONS.includes(action));
      this.session.setValues({ id: null, productId: null, outbox });
      this.#setTranscript({});
      this.notice = NOTICES.expired;
    }
  }

  #setTranscript({ id = null, history = [], wishes = [], reply = null }) {
    // The views compare by identity, so an unchanged reply keeps its elements, with their focus and images.
    const isUnchanged = reply && JSON.stringify(reply) === JSON.stringify(this.reply);
    Object.assign(this, { id, history }, !isUnchanged && { wishes, reply });
  }
}
