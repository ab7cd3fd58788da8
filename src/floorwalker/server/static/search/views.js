// The parts of the results page.

import { renderPlaceholder } from "../art/placeholder.js";
import { html, parseWebUrl, renderButton } from "../dom.js";
import { formatCount, formatMoney, toSentenceCase } from "../format.js";
import { translate } from "../i18n.js";

const VISIBLE_VALUE_COUNT = 6;
const SORT_LABELS = {
  relevance: "Best match",
  price_asc: "Lowest price",
  price_desc: "Highest price",
  rating: "Best rated",
  popularity: "Most popular",
};

/** Without a page of its own, a product links to `chatUrl`. */
export function renderCard(product, chatUrl) {
  const src = parseWebUrl(product.image);
  const error = ({ target }) => target.replaceWith(renderPlaceholder(product));
  return html(
    "li",
    { class: "card" },
    html(
      "div",
      { class: "picture" },
      src ? html("img", { src, alt: "", loading: "lazy", error }) : renderPlaceholder(product),
    ),
    product.brand && html("p", { class: "note" }, product.brand),
    html("h3", {}, html("a", { href: parseWebUrl(product.url) ?? chatUrl }, product.title)),
    product.price !== null &&
      html(
        "p",
        { class: "price" },
        formatMoney(product.price, product.currency),
        product.full_price !== null && html("s", {}, formatMoney(product.full_price, product.currency)),
      ),
    product.misses.length > 0 && html("p", { class: "note" }, toSentenceCase(product.misses.join("; "))),
  );
}

/** `selected` are the chosen labels, which stay in the list even when nothing has them. */
export function renderFacet(name, values, selected, toggleLabel) {
  const missing = selected.filter((label) => values.every((value) => value.label !== label));
  const items = [...missing.map((label) => ({ label, count: 0 })), ...values].map(({ label, count }) => {
    const attributes = { type: "checkbox", checked: selected.includes(label), "data-focus-key": `${name}:${label}` };
    const checkbox = html("input", { ...attributes, change: () => toggleLabel(name, label) });
    return html("label", {}, checkbox, html("span", {}, label), html("small", {}, formatCount(count)));
  });
  const rest = items.slice(VISIBLE_VALUE_COUNT);
  const open = rest.some((item) => item.firstChild.checked);
  return (
    (items.length > 1 || selected.length > 0) &&
    html(
      "fieldset",
      {},
      html("legend", {}, translate(toSentenceCase(name.replace("_", " ")))),
      items.slice(0, VISIBLE_VALUE_COUNT),
      rest.length > 0 &&
        html("details", { open }, html("summary", {}, translate("{count} more", { count: rest.length })), rest),
    )
  );
}

/** `bounds` are those of the results, and `parameters` has the chosen `min` and `max`. */
export function renderPriceRange(bounds, parameters, setParameter) {
  const renderInput = (name, label) =>
    html("input", {
      type: "number",
      min: 0,
      step: "any",
      value: parameters.get(name),
      placeholder: bounds?.[name],
      "aria-label": label,
      "data-focus-key": name,
      change: ({ target }) => setParameter(name, target.value),
    });
  const inputs = [
    renderInput("min", translate("Lowest price")),
    translate("to"),
    renderInput("max", translate("Highest price")),
  ];
  return (
    (bounds || parameters.has("min") || parameters.has("max")) &&
    html("fieldset", {}, html("legend", {}, translate("Price")), html("div", { class: "range" }, inputs))
  );
}

export function renderSortMenu(sort, setParameter) {
  const options = Object.entries(SORT_LABELS).map(([value, text]) =>
    html("option", { value, selected: value === sort }, translate(text)),
  );
  const change = ({ target }) => setParameter("sort", target.value);
  return html("select", { "aria-label": translate("Sort by"), "data-focus-key": "sort", change }, options);
}

export function renderPager(pageNumber, pageCount, setParameter) {
  const renderStep = (text, target) =>
    renderButton({ disabled: target < 1 || target > pageCount, click: () => setParameter("page", target) }, text);
  return (
    pageCount > 1 &&
    html(
      "nav",
      { "aria-label": translate("Pages") },
      renderStep(translate("Previous"), pageNumber - 1),
      translate("Page {number} of {count}", { number: formatCount(pageNumber), count: formatCount(pageCount) }),
      renderStep(translate("Next"), pageNumber + 1),
    )
  );
}
