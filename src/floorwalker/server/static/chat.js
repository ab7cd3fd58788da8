// Connects the conversation to its views. The web chat and the widget both mount this.

import { Checkout } from "./checkout.js";
import { Conversation } from "./conversation.js";
import { html, renderButton, setChildren } from "./dom.js";
import { createTreeTranslator, language, translate } from "./i18n.js";
import { NOTICES, reportAttributeError } from "./notices.js";
import { renderComparison, renderHandoff, renderSources } from "./views/answers.js";
import { DetailsDialog } from "./views/details.js";
import {
  renderComplements,
  renderConstraints,
  renderExamples,
  renderHistory,
  renderQuestion,
} from "./views/dialogue.js";
import { MAX_MESSAGE_LENGTH, renderLayout } from "./views/layout.js";
import { renderPanel } from "./views/panel.js";
import { renderPageProduct, renderProduct } from "./views/product.js";
import {
  renderCartOutcome,
  renderSelectionActions,
  renderSelections,
  renderSelectionSummary,
} from "./views/selections.js";

const BASE_URL = new URL("..", import.meta.url).href;
const STALE_SOURCE = Symbol("stale"); // unequal to any source, so the part is rendered again
const SCROLL_CONTAINERS = ["body", "results"];

const hasTouchScreen = () => matchMedia("(pointer: coarse)").matches;
const keepsScrollOffset = ({ action, isEdit }) => isEdit || action === "reject" || action === "deselect";

export class Chat {
  #conversation;
  #checkout;
  #details;
  #parts;
  #handlers;
  #translateLayout;
  #onRender;
  #renderedSources = {};
  #pageProduct = null;
  #acceptedProduct = null; // its details, which name its complements
  #confirmation = null;
  #scrollOffsets = {};

  /**
   * Options: `filters`, `shopperToken`, `product`, `cart`, and `onRender(name)`, which gets the assistant's name; in the
   * widget also `language`, `close` and `runWhileClosed`.
   */
  constructor(container, options = {}) {
    const conversation = new Conversation({ baseUrl: BASE_URL, ...options }, (change) => this.#handleChange(change));
    this.#conversation = conversation;
    this.#handlers = {
      takeTurn: (...turn) => conversation.takeTurn(...turn),
      reportClick: (productId) => conversation.reportClick(productId),
      requestHandoff: (body) => conversation.requestHandoff(body),
      openDetails: (product) => this.#details.openProduct(product),
    };
    this.#parts = renderLayout({
      ...this.#handlers,
      submit: (event) => this.#submitDraft(event),
      saveDraft: ({ target }) => conversation.session.setValues({ draft: target.value }),
      startOver: () => this.#confirmStartOver(),
      close: options.close,
    });
    const { chat, input } = this.#parts;
    this.#translateLayout = createTreeTranslator(chat);
    this.#onRender = options.onRender;
    const onChange = () => this.#handleChange({});
    this.#checkout = new Checkout(conversation, { ...options, ...this.#handlers, eventTarget: chat, onChange });
    this.#details = new DetailsDialog(conversation);
    chat.append(this.#details.element);
    container.append(chat);
    input.value = conversation.session.getValue("draft");
    this.#addPageListeners();
    this.ready = conversation.synchronizeState().then(() => this.#restoreScrollOffsets());
    if (options.product) this.#loadPageProduct(options.product);
  }

  /** On a touch screen, focusing the input would cover the products with the keyboard. */
  focusInput() {
    const { input, log } = this.#parts;
    const answer = hasTouchScreen() && log.querySelector("[tabindex]");
    (answer || input).focus({ preventScroll: true });
  }

  async sendMessage(text) {
    if (text.trim()) await this.#conversation.takeTurn("say", text.trim().slice(0, MAX_MESSAGE_LENGTH));
  }

  /** Loads what other tabs have done, and current prices and stock. */
  refreshState() {
    this.#parts.input.value = this.#conversation.session.getValue("draft");
    this.#conversation.synchronizeState({ isStale: true });
  }

  /** Returns whether the details of a product were open. */
  closeDetails() {
    const wasOpen = this.#details.element.open;
    this.#details.element.close();
    return wasOpen;
  }

  #addPageListeners() {
    const conversation = this.#conversation;
    addEventListener("online", () => conversation.synchronizeState());
    // This also fires when the page is left, and when it is restored from the back/forward cache.
    document.addEventListener("visibilitychange", () => {
      const scrollOffsets = { ...this.#scrollOffsets, turnCount: conversation.history.length };
      if (document.hidden && conversation.id) conversation.session.setValues({ scrollOffsets });
      else if (!document.hidden && this.#parts.chat.checkVisibility()) this.refreshState();
    });
    // The newest message stays in view when a phone is rotated or a notice appears.
    new ResizeObserver(([{ target }]) => (target.scrollTop = target.scrollHeight)).observe(this.#parts.log);
    for (const name of SCROLL_CONTAINERS)
      this.#parts[name].addEventListener("scroll", ({ target }) => (this.#scrollOffsets[name] = target.scrollTop));
  }

  #restoreScrollOffsets() {
    const offsets = this.#conversation.session.getValue("scrollOffsets");
    if (offsets?.turnCount !== this.#conversation.history.length) return;
    for (const name of SCROLL_CONTAINERS) this.#parts[name].scrollTop = offsets[name] ?? 0;
  }

  async #loadPageProduct(productId) {
    try {
      this.#pageProduct = await this.#conversation.fetchProduct(productId);
    } catch (error) {
      if (!error.isTransient) reportAttributeError("product", error.message);
    }
    this.#handleChange({});
  }

  async #loadAcceptedProduct(productId) {
    this.#acceptedProduct = { id: productId };
    const product = await this.#conversation.fetchProduct(productId).catch(console.warn);
    if (product?.id !== this.#acceptedProduct.id) return;
    this.#acceptedProduct = product;
    this.#handleChange({});
  }

  async #submitDraft(event) {
    event.preventDefault();
    const { input } = this.#parts;
    const text = input.value;
    const delivery = this.sendMessage(text);
    this.#setDraft("");
    await delivery;
    if (text && !input.value && !this.#conversation.pendingTurns.length && hasTouchScreen()) this.focusInput();
  }

  #setDraft(draft) {
    this.#parts.input.value = draft;
    this.#conversation.session.setValues({ draft });
  }

  #confirmStartOver() {
    const { selections, pendingTurns } = this.#conversation;
    if (!selections.length && !pendingTurns.length) return this.#startOver();
    this.#confirmation = selections.length ? NOTICES.clearsChoices : NOTICES.clearsMessages;
    this.#handleChange({});
  }

  async #startOver() {
    this.#confirmation = null;
    await this.#conversation.startOver();
    this.#setDraft(this.#parts.input.value);
    this.#parts.status.textContent = translate("Started over.");
    this.focusInput();
  }

  #handleChange({ queuedTurn, answeredTurn, refusedTurn }) {
    const { chat, input, earlier, status } = this.#parts;
    const { reply } = this.#conversation;
    const focused = chat.getRootNode().activeElement;
    const hadFocus = chat.contains(focused);
    const turn = queuedTurn ?? answeredTurn;
    if (turn) this.#confirmation = null;
    if (refusedTurn?.action === "say") this.#setDraft(`${input.value} ${refusedTurn.value}`.trim());
    if (reply?.accepted && reply.accepted !== this.#acceptedProduct?.id) this.#loadAcceptedProduct(reply.accepted);
    this.#renderParts();
    if (turn && !keepsScrollOffset(turn)) {
      earlier.setAttribute("aria-expanded", false); // on a phone, this puts the new reply at the top
      for (const name of SCROLL_CONTAINERS) this.#parts[name].scrollTop = 0;
    }

    const hasLostFocus = hadFocus && (!focused.checkVisibility() || answeredTurn?.action === "more");
    const focusTarget = hasLostFocus ? this.#findFocusTarget(focused) : null;
    focusTarget?.focus({ preventScroll: true });
    // A screen reader reads the focused element, so the status does not repeat it.
    const message = focusTarget?.matches(".answer") ? null : reply?.message;
    if (turn) status.textContent = answeredTurn ? [message, reply?.question?.text].join(" ").trim() : "";
  }

  /** Returns the element to focus after `control` is removed: the one at its position, or the newest reply. */
  #findFocusTarget(control) {
    const { chat, input, log } = this.#parts;
    const successor = chat.querySelector(`[data-focus-key="${control.dataset.focusKey}"]`);
    return successor ?? log.querySelector("[tabindex]") ?? (log.hidden ? input : log);
  }

  #renderParts() {
    const { shop, reply, pendingTurns, isBusy, isUnavailable } = this.#conversation;
    const parts = this.#parts;
    if (parts.chat.lang !== language) this.#applyLanguage();
    const hasStarted = Boolean(reply || pendingTurns.length);
    parts.chat.dataset.stage = hasStarted ? "talking" : isBusy && !shop ? "loading" : "welcome";
    parts.results.setAttribute("aria-busy", isBusy);
    parts.input.placeholder = hasStarted ? translate("Tell me more") : translate("Describe what you want");
    parts.body.hidden = isUnavailable;
    parts.welcome.hidden = parts.examples.hidden = hasStarted;
    parts.log.hidden = parts.restart.hidden = !hasStarted;
    parts.undo.hidden = !reply?.can_undo;
    parts.explain.hidden = !reply?.reasoning;
    this.#renderIfChanged("title", shop, () => translate(shop.name));
    this.#renderNotice();
    this.#renderDialogue();
    this.#renderResults();
    this.#renderSelections();
    this.#onRender?.(parts.title.textContent);
  }

  #applyLanguage() {
    this.#parts.chat.lang = language;
    this.#translateLayout();
    for (const name of Object.keys(this.#renderedSources)) this.#renderedSources[name] = STALE_SOURCE;
  }

  #renderNotice() {
    const conversation = this.#conversation;
    const notice = this.#confirmation ?? conversation.connectionNotice ?? conversation.notice;
    const renderAction = (label, click) => renderButton({ class: "pill", click }, label);
    const cancel = () => ((this.#confirmation = null), this.#handleChange({}));
    this.#renderIfChanged("notice", notice, () => [
      html("p", {}, translate(notice.text)),
      notice.canRetry && renderAction(translate("Try again"), () => conversation.synchronizeState()),
      this.#confirmation && [
        renderAction(translate("Clear and restart"), () => this.#startOver()),
        renderAction(translate("Cancel"), cancel),
      ],
    ]);
  }

  #renderDialogue() {
    const conversation = this.#conversation;
    const { id, shop, history, reply, pendingTurns, isBusy, unsentProductId } = conversation;
    const { takeTurn } = this.#handlers;
    const { earlier, log } = this.#parts;
    earlier.hidden = history.length + Math.min(pendingTurns.length, 1) < 2;
    const logVersion = JSON.stringify([id, history.length, pendingTurns, pendingTurns.length && isBusy]);
    const hasLogChanged = this.#renderIfChanged("log", logVersion, () => renderHistory(conversation));
    const isChoiceComplete = reply?.accepted && !reply.question && !reply.answers.length && !reply.handoff;
    const complements = isChoiceComplete && this.#acceptedProduct.complements;
    log.classList.toggle("has-comparison", Boolean(reply?.comparison) && reply.answers.length === 1);
    this.#renderIfChanged("sources", reply?.answers, () => renderSources(reply));
    const haveComplementsChanged = this.#renderIfChanged("complements", complements, () =>
      renderComplements(complements, takeTurn),
    );
    this.#renderIfChanged("question", reply?.question, () => renderQuestion(reply, takeTurn));
    this.#renderIfChanged("examples", shop, () => renderExamples(shop.examples, takeTurn));
    const pageProduct = unsentProductId && this.#pageProduct;
    this.#renderIfChanged("pageProduct", pageProduct, () => renderPageProduct(pageProduct, this.#handlers));
    if (hasLogChanged || haveComplementsChanged) log.scrollTop = log.scrollHeight;
  }

  #renderResults() {
    const conversation = this.#conversation;
    const { history, wishes, reply, selections } = conversation;
    const parts = this.#parts;
    parts.caption.textContent = history.length ? translate("Looking for") : translate("Remembered from last time");
    parts.constraints.hidden = !wishes.length;
    parts.productList.hidden = !reply?.products.length;
    parts.more.hidden = Boolean(reply?.accepted);
    this.#renderIfChanged("wishes", wishes, () => renderConstraints(wishes, this.#handlers.takeTurn));
    this.#renderIfChanged("handoff", reply?.handoff, () => renderHandoff(reply.handoff, this.#handlers));
    this.#renderIfChanged("comparison", reply?.comparison, () => renderComparison(reply, this.#handlers));
    this.#renderIfChanged("panel", reply?.reasoning, () => renderPanel(conversation));
    this.#renderIfChanged("products", reply, () =>
      reply.products.map((product, position) => {
        const isSelected = selections.some(({ id }) => id === product.id);
        return renderProduct(product, { ...this.#handlers, position, isSelected, lang: conversation.shop.language });
      }),
    );
  }

  #renderSelections() {
    const checkout = this.#checkout;
    const { selections } = this.#conversation;
    const lines = selections.map((each) => ({ ...each, isInCart: checkout.getAddedQuantity(each) >= each.quantity }));
    const version = lines.length ? JSON.stringify(lines) : null;
    this.#parts.selections.hidden = !version;
    this.#parts.selections.setAttribute("aria-busy", checkout.isBusy);
    this.#renderIfChanged("selectionSummary", version, () => renderSelectionSummary(lines));
    this.#renderIfChanged("selectionList", version, () => renderSelections(lines, this.#handlers));
    this.#renderIfChanged("selectionActions", version, () => renderSelectionActions(lines, checkout));
    this.#renderIfChanged("cartOutcome", checkout.outcome, () => renderCartOutcome(checkout.outcome, this.#handlers));
  }

  /** Renders the part called `name` only if `source` has changed, which preserves focus and loaded images. */
  #renderIfChanged(name, source, render) {
    if ((this.#renderedSources[name] ?? null) === (source ?? null)) return false;
    this.#renderedSources[name] = source;
    setChildren(this.#parts[name], source && render());
    return true;
  }
}
