// A product card.

import { parseColor } from "../art/colors.js";
import { renderIcon } from "../art/icons.js";
import { renderPlaceholder } from "../art/placeholder.js";
import { renderButton, renderDisclosure, html, renderHiddenText, setStyleProperty, parseWebUrl } from "../dom.js";
import { formatMoney, formatOptions, formatRating, toSentenceCase } from "../format.js";
import { translate } from "../i18n.js";

const MAX_SWATCH_COUNT = 4;

/** `lang` is the language of the catalog. */
export function renderProduct(product, { position, isSelected, lang, takeTurn, openDetails, reportClick }) {
  const { id, title, variant } = product;
  const byline = [product.brand, getUnnamedType(product)].filter(Boolean).join(" · ");
  const hasSelectAction = !isSelected && product.in_stock !== false;
  const chooseButton = renderButton(
    {
      class: "choose pill",
      click: () => (hasSelectAction ? takeTurn("accept", id, { said: title }) : openDetails(product)),
    },
    hasSelectAction ? translate("Choose") : isSelected ? translate("Change") : translate("See details"),
    renderHiddenText(` ${title}`),
  );
  const reasons = renderReasons(product);
  const reject = {
    class: "reject round",
    "aria-label": translate("Not this: {said}", { said: title }),
    title: translate("Not this"),
    "data-focus-key": `reject ${position}`,
  };
  return html(
    "li",
    { class: "product" },
    html(
      "div",
      { class: "summary" },
      html("h3", { lang }, renderTitle(product, openDetails, reportClick)),
      html("div", { class: "picture" }, renderImage(product), renderBadge(product, isSelected)),
      byline && html("p", { class: "brand" }, byline),
      html("p", { class: "price-and-rating" }, renderPrice(product), renderRating(product)),
      html(
        "p",
        { class: "variant" },
        renderSwatches(product.colors),
        html("span", {}, formatOptions(variant?.options ?? {})),
      ),
    ),
    product.misses.length > 0 && renderList("misses", "minus", product.misses, translate("What it misses")),
    chooseButton,
    html(
      "div",
      { class: "actions" },
      renderDisclosure(reasons, { class: "link" }, translate("Why this?"), renderHiddenText(` ${title}`)),
      renderButton(
        { class: "link", click: () => takeTurn("like", id, { said: title }) },
        translate("More like this"),
        renderHiddenText(`: ${title}`),
      ),
    ),
    reasons,
    renderButton({ ...reject, click: () => takeTurn("reject", id, { said: title }) }, renderIcon("close")),
  );
}

/** The product of the page that the shopper is on, from its details. */
export function renderPageProduct(product, { openDetails }) {
  const { title, images, options } = product;
  return renderButton(
    { click: () => openDetails(product) },
    html("span", { class: "picture thumbnail" }, renderImage({ title, image: images[0], colors: options.Color })),
    html("span", {}, html("small", {}, translate("Ask me about ")), title),
  );
}

/** A click opens the details. It is also a link, which the shopper can open in a new tab. */
function renderTitle(product, openDetails, reportClick) {
  const href = parseWebUrl(product.url);
  const handleClick = (event) => {
    if (event.button > 1) return;
    if (href && (event.button || event.ctrlKey || event.metaKey || event.shiftKey)) return reportClick(product.id);
    event.preventDefault();
    openDetails(product);
  };
  const attributes = { class: "name", title: product.title, "aria-haspopup": "dialog", click: handleClick };
  const label = html("span", {}, product.title);
  return href ? html("a", { ...attributes, href, auxclick: handleClick }, label) : renderButton(attributes, label);
}

/** Returns the name of the product's type, unless the title has its last word. */
function getUnnamedType({ title, product_type }) {
  const stem = product_type
    ?.toLowerCase()
    .split(" ")
    .at(-1)
    .replace(/(ie|e)?s$/, "");
  return stem && !title.toLowerCase().includes(stem) ? toSentenceCase(product_type) : null;
}

export function renderImage(product, alt = "") {
  const src = parseWebUrl(product.image);
  const error = ({ target }) => target.replaceWith(renderPlaceholder(product));
  return src
    ? html("img", { loading: "lazy", referrerpolicy: "no-referrer", alt, error, src })
    : renderPlaceholder(product);
}

const isOnSale = ({ price, full_price }) => price !== null && full_price > price;

// `in_stock` is null when the catalog does not say, which is neither in stock nor sold out.
function renderBadge(product, isSelected) {
  const [className, text] =
    [
      ["chosen", isSelected && translate("Your choice")],
      ["near", product.in_stock === false && translate("Sold out")],
      ["near", !product.exact && translate("Near miss")],
      ["sale", isOnSale(product) && translate("Sale")],
    ].find(([, text]) => text) ?? [];
  return text && html("span", { class: `badge ${className}` }, text);
}

export function renderPrice(product) {
  if (product.price === null) return null;
  const priceText = formatMoney(product.price, product.currency);
  if (!isOnSale(product)) return html("span", { class: "price" }, priceText);
  const fullPriceText = formatMoney(product.full_price, product.currency);
  return [
    html("span", { class: "price sale" }, priceText),
    renderHiddenText(translate(" reduced from ")),
    html("s", {}, fullPriceText),
  ];
}

export const renderRating = ({ rating }) =>
  rating &&
  html("span", { class: "rating" }, renderIcon("star"), renderHiddenText(translate("Rated ")), formatRating(rating));

function renderSwatches(names) {
  const swatches = names
    .map(parseColor)
    .filter(Boolean)
    .slice(0, MAX_SWATCH_COUNT)
    .map((color) => setStyleProperty(html("span", { class: "swatch" }), "--product-color", color));
  const label = translate("Comes in {colors}", { colors: names.join(", ") });
  return (
    swatches.length > 0 && html("span", { class: "swatches", role: "img", "aria-label": label, title: label }, swatches)
  );
}

function renderReasons({ reasons }) {
  const defaultText = html("p", {}, translate("It's the shop's suggestion. Tell me more and I'll narrow things down."));
  return html(
    "div",
    { class: "why" },
    reasons.length ? renderList("reasons", "check", reasons, translate("What it meets")) : defaultText,
  );
}

const renderList = (className, iconName, texts, label) =>
  html(
    "ul",
    { class: `points ${className}`, "aria-label": label },
    texts.map((text) => html("li", {}, renderIcon(iconName), toSentenceCase(text))),
  );
