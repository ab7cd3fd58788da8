// The chat's fixed elements, whose contents the other views render. The chat translates their English texts.

import { renderIcon } from "../art/icons.js";
import { renderButton, renderDisclosure, html } from "../dom.js";

export const MAX_MESSAGE_LENGTH = 2000;
const toClassName = (name) => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** Returns the parts by name. With `close`, the chat is inside another page, which has its own title and landmarks. */
export function renderLayout({ submit, saveDraft, startOver, takeTurn, close }) {
  const parts = {};
  const addPart = (name, tag, attributes, ...children) =>
    (parts[name] = html(tag, { class: toClassName(name), ...attributes }, ...children));
  const renderToolLabel = (name, label) => [renderIcon(name), html("span", {}, label)];

  const composer = html(
    "form",
    { class: "composer", submit },
    addPart("input", "input", {
      type: "text",
      name: "message",
      "aria-label": "Your message",
      autocomplete: "off",
      enterkeyhint: "send",
      maxlength: MAX_MESSAGE_LENGTH,
      dir: "auto",
      input: saveDraft,
    }),
    html("button", { class: "send round", "aria-label": "Send" }, renderIcon("send")),
  );
  addPart("panel", "section", { "aria-label": "How it decides" });
  parts.explain = renderDisclosure(
    parts.panel,
    { class: "tool", title: "How it decides" },
    renderToolLabel("chart", "How it decides"),
  );
  parts.restart = renderButton(
    { class: "tool", title: "Start over", click: startOver },
    renderToolLabel("restart", "Start over"),
  );
  parts.undo = renderButton(
    { class: "tool", title: "Undo", click: () => takeTurn("undo") },
    renderToolLabel("undo", "Undo"),
  );
  parts.more = renderButton({ class: "more pill", click: () => takeTurn("more") }, "Show more");
  parts.earlier = renderButton(
    { class: "earlier link", "aria-expanded": "false", click: toggleExpanded },
    "Earlier messages",
  );

  const header = html(
    close ? "div" : "header",
    { class: "header" },
    html("span", { class: "logo" }, renderIcon("bag")),
    addPart("title", close ? "h2" : "h1", {}, "Shop assistant"),
    parts.explain,
    parts.undo,
    parts.restart,
    close && renderButton({ class: "tool", "aria-label": "Close", click: close }, renderIcon("close")),
  );
  const dialogue = html(
    "div",
    { class: "dialogue" },
    addPart(
      "welcome",
      "div",
      {},
      html("h2", {}, "What are you looking for?"),
      html("p", {}, "Describe it in your own words. I'll ask a question or two and narrow it down."),
    ),
    parts.earlier,
    addPart("log", "ol", { "aria-label": "Conversation", tabindex: 0 }),
    addPart("sources", "div"),
    addPart("complements", "div"),
    html("div", { class: "input-area" }, addPart("question", "div"), addPart("pageProduct", "div"), composer),
    addPart("examples", "ul", { "aria-label": "Examples" }),
  );
  const results = addPart(
    "results",
    "div",
    {},
    addPart(
      "constraints",
      "div",
      {},
      addPart("caption", "h2", { id: "caption" }),
      addPart("wishes", "ul", { "aria-labelledby": "caption" }),
    ),
    addPart("handoff", "div"),
    addPart("comparison", "div"),
    parts.panel,
    addPart(
      "productList",
      "div",
      {},
      html("h2", { class: "visually-hidden" }, "Products"),
      addPart("products", "ol"),
      parts.more,
    ),
  );
  const selections = addPart(
    "selections",
    "section",
    { "aria-label": "Your choices" },
    addPart("selectionSummary", "button", { type: "button", "aria-expanded": "false", click: toggleExpanded }),
    addPart("selectionList", "ul"),
    addPart("selectionActions", "div"),
    addPart("cartOutcome", "div", { role: "status" }),
  );
  const body = addPart("body", close ? "div" : "main", {}, dialogue, results);
  addPart(
    "chat",
    "div",
    { lang: "en" },
    header,
    addPart("notice", "div", { role: "alert" }),
    selections,
    body,
    addPart("status", "p", { class: "visually-hidden", role: "status" }),
  );
  return parts;
}

function toggleExpanded({ currentTarget }) {
  currentTarget.setAttribute("aria-expanded", currentTarget.getAttribute("aria-expanded") === "false");
}
