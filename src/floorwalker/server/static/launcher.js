// The widget: a button, and the chat in a dialog. Both are in a shadow root, which isolates their styles.

import { renderIcon } from "./art/icons.js";
import { followHistory, recordClosing, recordOpening } from "./dialog-history.js";
import { html, renderButton, renderDialog, setChildren } from "./dom.js";
import { suppressDoubleClicks } from "./double-click.js";
import { language as currentLanguage, parseLanguage, setLanguage, translate } from "./i18n.js";
import { NOTICES, SLOW_RESPONSE_MS, reportAttributeError } from "./notices.js";

const TAG = "floorwalker-widget";
const POSITIONS = ["bottom-right", "bottom-left", "top-right", "top-left"];

/** `attributes` are the script tag's data attributes. An empty one counts as absent. */
export async function mountWidget(attributes) {
  if (document.querySelector(TAG)) return;
  const entries = Object.entries(attributes).map(([name, value]) => [name, value.trim() || undefined]);
  const {
    label,
    language: languageTag = document.documentElement.lang,
    position = POSITIONS[0],
    theme,
    launcher,
    ...options
  } = Object.fromEntries(entries);
  if (!POSITIONS.includes(position)) reportAttributeError("position", `Expected one of ${POSITIONS.join(", ")}.`);

  const host = html(TAG);
  const root = host.attachShadow({ mode: "open" });
  document.documentElement.append(host); // a transform on the body would also move a fixed-position button
  const language = parseLanguage(languageTag);
  await Promise.all([loadStyles(root, "widget"), setLanguage(language)]);
  const name = label ?? translate("Help me choose");
  const dialog = new ChatDialog(root, name, { ...options, language, filters: parseFilters(options.filters) });
  const button = renderButton(
    {
      class: "launcher",
      "data-position": position,
      lang: label && document.documentElement.lang,
      "aria-haspopup": "dialog",
      click: () => dialog.openChat(),
    },
    renderIcon("bag"),
    name,
  );
  root.append(
    html(
      "div",
      { class: "widget", "data-theme": theme, lang: currentLanguage },
      launcher !== "none" && button,
      dialog.element,
    ),
  );
  suppressDoubleClicks(root);
  followHistory({ open: () => dialog.openChat(), close: () => dialog.handleBack() });
  document.addEventListener("floorwalker:open", ({ detail }) => dialog.openChat(detail?.message));
  host.setAttribute("ready", "");
  document.dispatchEvent(new Event("floorwalker:ready"));
}

/** Returns the filters in `text`, undefined if there are none, or the error if they are malformed. */
function parseFilters(text = "{}") {
  try {
    const filters = JSON.parse(text);
    if (filters?.constructor !== Object) throw new TypeError("it is not an object");
    return Object.keys(filters).length ? filters : undefined;
  } catch (error) {
    reportAttributeError("filters", `Expected JSON such as {"brand": "Acme"}, but got ${text} (${error.message}).`);
    return error;
  }
}

class ChatDialog {
  element;
  #root;
  #options;
  #chat;
  #loading;
  #attemptCount = 0;
  #unsentMessage;

  constructor(root, label, options) {
    this.#root = root;
    this.#options = options;
    this.element = renderDialog({ "aria-label": label, close: () => this.#handleClose() });
    // Typing must not trigger the page's keyboard shortcuts, which cannot see the focused input.
    for (const type of ["keydown", "keypress", "keyup"])
      this.element.addEventListener(type, (event) => event.stopPropagation());
  }

  /** Opens the dialog at once, loads the chat if need be, and sends `message` if there is one. */
  async openChat(message) {
    this.#unsentMessage = message ?? this.#unsentMessage;
    if (!this.element.open) {
      this.element.classList.remove("resumed");
      this.element.showModal();
      recordOpening();
    }
    if (this.#chat) this.#chat.refreshState();
    else await (this.#loading ??= this.#loadChat().finally(() => (this.#loading = null)));
    if (!this.#chat) return;
    if (this.#unsentMessage) this.#chat.sendMessage(String(this.#unsentMessage));
    this.#unsentMessage = null;
    await this.#chat.ready;
    this.#chat.focusInput();
  }

  handleBack() {
    if (!this.element.open) return;
    if (this.#chat?.closeDetails()) recordOpening();
    else this.element.close();
  }

  async #loadChat() {
    // A wrong filter must never widen the results, so the chat does not start without it.
    if (this.#options.filters instanceof Error) return this.#showNotice(NOTICES.unavailable);
    this.#showNotice({ text: "Loading…" });
    const timer = setTimeout(() => this.#showNotice(NOTICES.slow), SLOW_RESPONSE_MS);
    // A browser may remember that a module failed to load, so each attempt has its own URL.
    const query = this.#attemptCount++ ? `?attempt=${this.#attemptCount}` : "";
    let Chat;
    try {
      [{ Chat }] = await Promise.all([import(`./chat.js${query}`), loadStyles(this.#root, "chat")]);
    } catch {
      return this.#showNotice(NOTICES.unreachable);
    } finally {
      clearTimeout(timer);
    }
    const close = () => this.element.close();
    const runWhileClosed = (callback) => this.#runWhileClosed(callback);
    this.#chat = new Chat(setChildren(this.element), { ...this.#options, close, runWhileClosed });
  }

  #showNotice({ text, canRetry }) {
    const closeButton = renderButton({ click: () => this.element.close() }, translate("Close"));
    const retryButton = canRetry && renderButton({ click: () => this.openChat() }, translate("Try again"));
    const notice = html("p", { role: "alert" }, translate(text));
    setChildren(this.element, html("div", { class: "placeholder" }, notice, retryButton, closeButton));
    (retryButton || closeButton).focus();
  }

  // The page is inert while a modal dialog is open, so its cart could not take the focus.
  #runWhileClosed(callback) {
    const focused = this.#root.activeElement;
    this.element.close();
    if (callback()) return recordClosing({ isPageNavigating: true });
    this.element.classList.add("resumed");
    this.element.showModal();
    focused?.focus({ preventScroll: true });
  }

  #handleClose() {
    if (this.element.open) return; // the event is asynchronous
    this.#chat?.closeDetails();
    recordClosing();
  }
}

const loadStyles = (root, name) =>
  new Promise((load, error) => {
    root.append(html("link", { rel: "stylesheet", href: new URL(`styles/${name}.css`, import.meta.url), load, error }));
  });
