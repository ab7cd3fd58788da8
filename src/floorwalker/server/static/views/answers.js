// The sources of answers, a comparison, and the hand-over to a person.

import { html, parseWebUrl, renderButton, renderHiddenText, setChildren } from "../dom.js";
import { toSentenceCase } from "../format.js";
import { translate } from "../i18n.js";

const LISTING_SOURCE = "listing";

const renderExternalLink = (href, text, attributes = {}) =>
  html(
    "a",
    { href, target: "_blank", rel: "noopener", ...attributes },
    text,
    renderHiddenText(translate(" (opens in a new tab)")),
  );

/** A merchant's `redirect` is offered as a link, because leaving the page would hide the conversation. */
export function renderSources({ answers, redirect }) {
  const cited = answers.filter(({ source }) => source && source !== redirect);
  const answersBySource = new Map(cited.map((answer) => [answer.source, answer]));
  const sources = [...answersBySource.values()].map((answer) =>
    html("p", {}, translate("Source: "), renderSource(answer)),
  );
  const url = redirect && parseWebUrl(URL.parse(redirect, location)?.href);
  return [url && renderExternalLink(url, translate("Open the page"), { class: "pill primary" }), sources];
}

function renderSource({ source, product }) {
  const url = parseWebUrl(source);
  if (!url) return source === LISTING_SOURCE ? translate("the product's listing") : describePage(source);
  const { hostname, pathname } = new URL(url);
  const isProductPage = product && !/size/i.test(pathname);
  return renderExternalLink(url, isProductPage ? translate("the product's page") : describePage(pathname) || hostname);
}

/** "policies/refund-policy.html" gives "Refund policy". */
function describePage(path) {
  const fileName = path.split("/").findLast(Boolean) ?? "";
  return toSentenceCase(fileName.replace(/\.\w+$/, "").replace(/[-_]|%20/g, " "));
}

export function renderComparison({ comparison, products }, { openDetails }) {
  const { titles, rows, winner } = comparison;
  const renderHeader = (id, index) => {
    const product = products.find((each) => each.id === id) ?? { id, title: titles[index] };
    return html(
      "th",
      { scope: "col" },
      renderButton({ click: () => openDetails(product) }, titles[index]),
      id === winner && html("span", { class: "winner" }, translate("Best for your question")),
    );
  };
  const renderCell = (value) => html("td", { class: value === null && "missing" }, value ?? translate("Not stated"));
  const renderRow = ({ attribute, values }) =>
    html("tr", {}, html("th", { scope: "row" }, toSentenceCase(attribute)), values.map(renderCell));
  const cornerCell = html("th", { scope: "col" }, renderHiddenText(translate("Attribute")));
  const table = html(
    "table",
    {},
    html("caption", { class: "visually-hidden" }, translate("Comparison")),
    html("thead", {}, html("tr", {}, cornerCell, comparison.products.map(renderHeader))),
    html("tbody", {}, rows.map(renderRow)),
  );
  return html("div", { role: "region", "aria-label": translate("Comparison table"), tabindex: 0 }, table);
}

export function renderHandoff({ email, phone, url, hours, can_send_transcript }, { requestHandoff }) {
  const pageUrl = parseWebUrl(url);
  const contacts = [
    email && html("a", { href: `mailto:${encodeURIComponent(email).replace("%40", "@")}` }, email),
    phone && html("a", { href: `tel:${phone.replace(/\(0\)|[^\d+]/g, "")}` }, phone),
    pageUrl && renderExternalLink(pageUrl, translate("Contact page")),
  ].filter(Boolean);
  if (!contacts.length && !can_send_transcript) return null;
  return [
    html("h2", {}, translate("Talk to a person")),
    contacts.length > 0 && html("p", { class: "contacts" }, contacts),
    hours && html("p", {}, hours),
    can_send_transcript && renderHandoffForm(requestHandoff),
  ];
}

function renderHandoffForm(requestHandoff) {
  const status = html("p", { role: "status", tabindex: -1 });
  let isSending = false;

  async function submit(event) {
    event.preventDefault();
    if (isSending) return;
    const { email, note } = Object.fromEntries(new FormData(form));
    isSending = true;
    setChildren(status, translate("Sending…"));
    try {
      await requestHandoff({ consent: true, email, note: note.trim() || undefined });
      setChildren(
        status,
        translate("Sent. The shop has this conversation, and can reply to {email}.", { email }),
      ).focus();
      form.remove();
    } catch (error) {
      setChildren(status, error.isTransient ? translate("That wasn't sent. Please try again.") : error.message);
    }
    isSending = false;
  }

  const form = html(
    "form",
    { submit },
    html(
      "label",
      {},
      translate("Your email"),
      html("input", { type: "email", name: "email", autocomplete: "email", required: true }),
    ),
    html(
      "label",
      {},
      translate("Anything to add (optional)"),
      html("input", { type: "text", name: "note", maxlength: 500 }),
    ),
    html(
      "label",
      { class: "consent" },
      html("input", { type: "checkbox", required: true }),
      translate("Share this conversation and my email with the shop"),
    ),
    html("button", { class: "pill primary" }, translate("Send to the shop")),
  );
  return [form, status];
}
