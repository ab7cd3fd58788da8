// A product in full, in a dialog, with a picker for its variant and quantity.

import { renderIcon } from "../art/icons.js";
import { html, parseWebUrl, renderButton, renderDialog, setChildren } from "../dom.js";
import { toSentenceCase } from "../format.js";
import { translate } from "../i18n.js";
import { NOTICES, SLOW_RESPONSE_MS } from "../notices.js";
import { renderImage, renderPrice, renderRating } from "./product.js";
import { renderQuantitySelect } from "./selections.js";

const includesOptions = (options, subset) => Object.entries(subset).every(([name, value]) => options[name] === value);
const isAvailable = ({ in_stock }) => in_stock !== false;

export class DetailsDialog {
  element = renderDialog({ class: "details", "aria-labelledby": "details-title" });
  #conversation;

  constructor(conversation) {
    this.#conversation = conversation;
  }

  /** `summary` is a product or a selection of a reply, or any object with its `id` and `title`. */
  openProduct(summary) {
    const content = html("div", { class: "details-content" });
    const closeButton = renderButton(
      { class: "tool", "aria-label": translate("Close details"), click: () => this.element.close() },
      renderIcon("close"),
    );
    const lang = this.#conversation.shop?.language;
    const title = html("h2", { id: "details-title", class: "title", lang }, summary.title);
    setChildren(this.element, html("div", { class: "header" }, title, closeButton), content).showModal();
    this.#conversation.reportClick(summary.id);
    this.#loadContent(summary, content);
  }

  async #loadContent(summary, content) {
    const showNotice = ({ text, canRetry }) =>
      setChildren(
        content,
        html(
          "div",
          { class: "placeholder" },
          html("p", { role: "alert" }, translate(text)),
          canRetry && renderButton({ click: () => this.#loadContent(summary, content) }, translate("Try again")),
          renderShopLink(summary.url),
        ),
      );
    const timer = setTimeout(() => showNotice(NOTICES.slow), SLOW_RESPONSE_MS);
    let product;
    try {
      product = await this.#conversation.fetchProduct(summary.id);
    } catch (error) {
      return showNotice(error.isTransient ? NOTICES.unreachable : { text: "This product is no longer available." });
    } finally {
      clearTimeout(timer);
    }
    const selection = this.#conversation.selections.find(({ id }) => id === product.id);
    const select = (options, quantity) => {
      this.element.close();
      const details = { said: product.title, options, quantity, isEdit: Boolean(selection) };
      this.#conversation.takeTurn("select", product.id, details);
    };
    const options = getInitialOptions(product, selection?.options ?? getStatedOptions(summary));
    setChildren(
      content,
      renderDetails(product, { options, selection, select, lang: this.#conversation.shop?.language }),
    );
  }
}

/** A card's variant has a size even if the shopper gave none, and that one must not be preselected. */
function getStatedOptions({ variant, reasons = [] }) {
  const sizePrefix = translate("size {value}", { value: "" }).toLowerCase();
  const hasStatedSize = reasons.some((reason) => reason.toLowerCase().startsWith(sizePrefix));
  return Object.fromEntries(
    Object.entries(variant?.options ?? {}).filter(([name]) => name !== "Size" || hasStatedSize),
  );
}

function getInitialOptions(product, statedOptions) {
  const entries = Object.entries(product.options).map(([name, values]) => [
    name,
    values.length === 1 ? values[0] : values.find((value) => value === statedOptions[name]),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function renderDetails(product, { options, selection, select, lang }) {
  const gallery = createGallery(product);
  const offer = html("p", { class: "offer", role: "status" });
  const shopLink = html("p");
  const submitButton = html(
    "button",
    { class: "pill primary" },
    selection ? translate("Update choice") : translate("Choose"),
  );
  const quantity = renderQuantitySelect(selection?.quantity ?? 1, {});
  const pickers = Object.entries(product.options).map(([name, values]) => createPicker(name, values, options));
  const findVariants = (subset) => product.variants.filter((variant) => includesOptions(variant.options, subset));
  // Some variants lack an option that others have.
  const findChosenVariant = () => product.variants.find((variant) => includesOptions(options, variant.options));

  function updateForm() {
    const chosen = findChosenVariant();
    const candidates = chosen ? [chosen] : findVariants(options);
    const available = candidates.filter(isAvailable);
    const [cheapest] = (available.length ? available : candidates).toSorted((a, b) => a.price - b.price);
    const hasPriceRange = new Set(available.map(({ price }) => price)).size > 1;
    const stockText = available.length
      ? chosen?.in_stock && translate("In stock")
      : cheapest
        ? translate("Sold out")
        : translate("Not available");
    const price = cheapest && renderPrice({ ...cheapest, currency: product.currency });
    setChildren(
      offer,
      hasPriceRange && translate("From "),
      price,
      stockText && html("span", { class: "stock" }, stockText),
    );
    setChildren(shopLink, renderShopLink(chosen?.url ?? product.url));
    submitButton.disabled = !available.length;
    gallery.showImage(cheapest?.image, options.Color);
    for (const picker of pickers) picker.updateValues(findVariants);
  }

  function submit(event) {
    event.preventDefault();
    select(findChosenVariant().options, Number(quantity.value));
  }

  const form = html(
    "form",
    { change: updateForm, submit },
    pickers.map(({ element }) => element),
    html("div", { class: "purchase" }, html("label", {}, translate("Quantity "), quantity), submitButton),
  );
  updateForm();
  const byline = [product.brand, product.product_type && toSentenceCase(product.product_type)].filter(Boolean);
  const heading = html("p", { class: "price-and-rating byline" }, byline.join(" · "), renderRating(product));
  return [
    gallery.element,
    html("div", { class: "facts" }, heading, offer, form, shopLink, renderListing(product, lang)),
  ];
}

/** A radio group that writes its value to `options[name]`. A sold-out value can be selected, to reach other variants. */
function createPicker(name, values, options) {
  const choices = values.map((value) => {
    const change = () => (options[name] = value);
    const input = html("input", { type: "radio", name, required: true, checked: options[name] === value, change });
    const note = html("small");
    return { value, note, label: html("label", { class: "pill" }, input, html("span", {}, value), note) };
  });
  const labels = choices.map(({ label }) => label);
  return {
    element: html("fieldset", {}, html("legend", {}, translate(name)), html("div", { class: "options" }, labels)),
    updateValues(findVariants) {
      for (const { value, note, label } of choices) {
        const variants = findVariants({ ...options, [name]: value });
        const isUnavailable = !variants.some(isAvailable);
        label.classList.toggle("unavailable", isUnavailable);
        setChildren(note, isUnavailable && (variants.length ? translate(" sold out") : translate(" not available")));
      }
    },
  };
}

function createGallery({ title, images }) {
  const picture = html("div", { class: "picture" });
  const thumbnails = images.map((image, index) =>
    renderButton(
      {
        class: "picture thumbnail",
        "aria-label": translate("Image {number}", { number: index + 1 }),
        click: () => showImage(image),
      },
      renderImage({ title, image }),
    ),
  );
  function showImage(image, color) {
    image ??= images[0];
    setChildren(picture, renderImage({ title, image, colors: [color] }, title));
    thumbnails.forEach((thumbnail, index) => thumbnail.setAttribute("aria-pressed", images[index] === image));
  }
  const strip = thumbnails.length > 1 && html("div", { class: "thumbnails" }, thumbnails);
  return { element: html("div", { class: "gallery" }, picture, strip), showImage };
}

function renderShopLink(address) {
  const href = parseWebUrl(address);
  return href && html("a", { class: "link", href }, translate("View in the shop"));
}

function renderListing({ description, features, attributes }, lang) {
  const featureItems = features.map((text) => html("li", { dir: "auto" }, text));
  const rows = Object.entries(attributes).flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]);
  return [
    ...description.map((text) => html("p", { dir: "auto", lang }, text)),
    featureItems.length > 0 && html("ul", { lang }, featureItems),
    rows.length > 0 && html("dl", { lang }, rows),
  ];
}
