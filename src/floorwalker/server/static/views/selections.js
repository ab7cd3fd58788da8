// The products that the shopper has chosen. A line is a selection of a reply, with `isInCart`.

import { renderIcon } from "../art/icons.js";
import { html, parseWebUrl, renderButton, renderHiddenText } from "../dom.js";
import { formatMoney, formatOptions } from "../format.js";
import { translate } from "../i18n.js";
import { renderImage } from "./product.js";

const MAX_LISTED_QUANTITY = 10;

/** One line of text, for where the list is collapsed. */
export function renderSelectionSummary(lines) {
  const describeLine = ({ title, options, quantity }) =>
    `${quantity > 1 ? `${quantity} × ` : ""}${options.Size ? `${translate("Size")} ${options.Size} ` : ""}${title}`;
  const itemCount = lines.reduce((sum, { quantity }) => sum + quantity, 0);
  return [
    html("b", {}, `${translate("Your choices")} (${itemCount})`, renderIcon("chevron")),
    html("span", {}, lines.map(describeLine).join(", ")),
  ];
}

export const renderSelections = (lines, handlers) => lines.map((line, index) => renderLine(line, index, handlers));

function renderLine(line, index, { takeTurn, openDetails }) {
  const { id, title, quantity, price, currency } = line;
  const changeQuantity = ({ target }) =>
    takeTurn("select", id, { said: title, quantity: Number(target.value), isEdit: true });
  const missingOption = line.options.Size ? translate("Choose options") : translate("Choose a size");
  const changeButton = renderButton(
    {
      class: line.is_complete ? "link" : "link caution",
      "data-focus-key": `change ${index}`,
      click: () => openDetails(line),
    },
    line.is_complete
      ? [renderHiddenText(translate("Change ")), formatOptions(line.options) || translate("details")]
      : missingOption,
    renderHiddenText(`: ${title}`),
  );
  const status = line.in_stock === false ? translate("Sold out") : line.isInCart && translate("In cart");
  return html(
    "li",
    { class: "selection" },
    html("div", { class: "picture thumbnail" }, renderImage(line)),
    html(
      "div",
      { class: "selection-text" },
      html("p", { title }, title),
      price !== null && html("span", { class: "price" }, formatMoney(price * quantity, currency)),
      changeButton,
      status && html("span", { class: "selection-status" }, status),
    ),
    renderQuantitySelect(quantity, {
      "aria-label": translate("Quantity of {title}", line),
      "data-focus-key": `quantity ${index}`,
      change: changeQuantity,
    }),
    renderButton(
      {
        class: "tool",
        "aria-label": translate("Remove {title} from your choices", line),
        "data-focus-key": `deselect ${index}`,
        click: () => takeTurn("deselect", id, { said: title }),
      },
      renderIcon("close"),
    ),
  );
}

export function renderQuantitySelect(quantity, attributes) {
  const values = new Set([...Array.from({ length: MAX_LISTED_QUANTITY }, (_, index) => index + 1), quantity]);
  const options = [...values].map((value) => html("option", { selected: value === quantity }, `${value}`));
  return html("select", { class: "quantity", ...attributes }, options);
}

export function renderSelectionActions(lines, checkout) {
  const isAllInCart = lines.every(({ isInCart }) => isInCart);
  const cartUrl = lines.some(({ isInCart }) => isInCart) && checkout.cart?.url;
  return [
    renderTotal(lines),
    renderButton(
      { class: isAllInCart ? "pill" : "pill primary", "data-focus-key": "cart", click: () => checkout.addSelections() },
      isAllInCart ? translate("Add again") : translate("Add to cart"),
    ),
    cartUrl && html("a", { class: isAllInCart ? "pill primary" : "pill", href: cartUrl }, translate("View cart")),
  ];
}

/** There is no total if a price is missing. An incomplete line has the price of its cheapest variant. */
function renderTotal(lines) {
  if (lines.some(({ price, currency }) => price === null || currency !== lines[0].currency)) return null;
  const total = lines.reduce((sum, { price, quantity }) => sum + price * quantity, 0);
  const caption = lines.every(({ is_complete }) => is_complete) ? translate("Total ") : translate("Total from ");
  return html("p", { class: "total" }, html("span", {}, caption), html("b", {}, formatMoney(total, lines[0].currency)));
}

export const renderCartOutcome = ({ texts, links }, { reportClick }) => [
  texts.map((text) => html("p", {}, text)),
  links.map(({ id, title, url }) => html("a", { href: parseWebUrl(url), click: () => reportClick(id) }, title)),
];
