// "Add to cart": offers each selection to the page's own code, then to the platform's cart, then links to its page.

import { CartError, findCart } from "./carts.js";
import { parseWebUrl } from "./dom.js";
import { translate } from "./i18n.js";

const getLineKey = ({ id, options }) => JSON.stringify([id, options]);
const hasNumericId = ({ variant }) => /^\d+$/.test(variant?.id ?? "");

export class Checkout {
  isBusy = false;
  #outcome = null;
  #conversation;
  #options;

  /**
   * Options: `cart`, which overrides the catalog's platform; `eventTarget`; `openDetails(selection)`; `onChange()`;
   * and `runWhileClosed(callback)`, which closes the widget for `callback`, and reopens it unless that returns true.
   */
  constructor(conversation, options) {
    this.#conversation = conversation;
    this.#options = options;
  }

  get cart() {
    return findCart(this.#options.cart ?? this.#conversation.shop?.platform);
  }

  /** `{ texts, links }` of the last attempt, until the next reply. `links` are selections to add from their pages. */
  get outcome() {
    return this.#outcome?.reply === this.#conversation.reply ? this.#outcome : null;
  }

  getAddedQuantity(selection) {
    return this.#conversation.session.getValue("cartQuantities")[getLineKey(selection)] ?? 0;
  }

  async addSelections() {
    if (this.isBusy) return;
    const conversation = this.#conversation;
    this.isBusy = true;
    this.#outcome = null;
    this.#options.onChange();
    try {
      await conversation.synchronizeState(); // a change of size or quantity may still be pending
      const outcome = conversation.pendingTurns.length ? null : await this.#addLines(this.#listLines());
      this.#outcome = outcome && { links: [], ...outcome, reply: conversation.reply };
    } finally {
      this.isBusy = false;
      this.#options.onChange();
    }
  }

  /** Returns each selection with the quantity that has not been added yet, or all of them if that leaves none. */
  #listLines() {
    const { selections } = this.#conversation;
    const missing = selections
      .map((selection) => ({ selection, quantity: selection.quantity - this.getAddedQuantity(selection) }))
      .filter(({ quantity }) => quantity > 0);
    return missing.length ? missing : selections.map((selection) => ({ selection, quantity: selection.quantity }));
  }

  async #addLines(lines) {
    const selections = lines.map(({ selection }) => selection);
    const soldOut = selections.find(({ in_stock }) => in_stock === false);
    if (soldOut) return { texts: [translate("{title} has sold out. Change or remove it first.", soldOut)] };
    const incomplete = selections.find(({ is_complete }) => !is_complete);
    if (incomplete) return void this.#options.openDetails(incomplete);

    const remaining = this.#offerToPage(lines);
    const { cart } = this;
    const supported = cart ? remaining.filter(({ selection }) => hasNumericId(selection)) : [];
    const texts = [];
    for (const line of supported) texts.push(await this.#addToCart(cart, line));
    const unsupported = remaining.filter((line) => !supported.includes(line)).map(({ selection }) => selection);
    const links = unsupported.filter(({ url }) => parseWebUrl(url));
    if (lines.length === 1 && links.length === 1) return void this.#openProductPage(links[0]);
    if (unsupported.length)
      texts.push(translate("I can't add everything from here. Please add it on the shop's own page."));
    return { texts: texts.some(Boolean) ? texts.filter(Boolean) : [translate("Added to your cart.")], links };
  }

  /** Fires `floorwalker:choose` for each of `lines`, and returns those whose event was not cancelled. */
  #offerToPage(lines) {
    const { id, reply } = this.#conversation;
    const { eventTarget, runWhileClosed = (callback) => callback() } = this.#options;
    const remaining = [];
    runWhileClosed(() => {
      for (const line of lines) {
        const { selection, quantity } = line;
        const product = structuredClone({ ...reply.products.find((each) => each.id === selection.id), ...selection });
        const detail = { conversation: id, product, quantity, url: parseWebUrl(selection.url) };
        const options = { detail, bubbles: true, composed: true, cancelable: true };
        if (eventTarget.dispatchEvent(new CustomEvent("floorwalker:choose", options))) remaining.push(line);
        else this.#recordAddition(selection);
      }
      return !remaining.length;
    });
    return remaining;
  }

  /** Returns null on success, or a message for the shopper. */
  async #addToCart(cart, { selection, quantity }) {
    try {
      await cart.addItem(selection.variant, quantity);
    } catch (error) {
      const isRefusal = error instanceof CartError && error.message;
      return `${selection.title}: ${isRefusal ? error.message : translate("the cart didn't answer. Check it, then try again.")}`;
    }
    this.#recordAddition(selection);
    const detail = { conversation: this.#conversation.id, product: structuredClone(selection), quantity };
    document.dispatchEvent(new CustomEvent("floorwalker:added", { detail }));
    return null;
  }

  #recordAddition(selection) {
    const { session } = this.#conversation;
    const cartQuantities = { ...session.getValue("cartQuantities"), [getLineKey(selection)]: selection.quantity };
    session.setValues({ cartQuantities });
  }

  #openProductPage({ id, url }) {
    this.#conversation.reportClick(id);
    location.assign(parseWebUrl(url));
  }
}
