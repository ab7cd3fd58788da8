// Creates every element. Strings become text nodes, so nothing is parsed as markup.

function initializeNode(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  return setChildren(node, ...children);
}

/** Replaces the children of `node`. Falsy ones are skipped, so that `condition && child` can be passed. */
export function setChildren(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** An attribute whose value is a function is a listener for the event of that name. */
export const html = (tag, attributes = {}, ...children) =>
  initializeNode(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  initializeNode(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const renderButton = (attributes, ...children) => html("button", { type: "button", ...attributes }, ...children);

/** Text that only screen readers present. */
export const renderHiddenText = (text) => html("span", { class: "visually-hidden" }, text);

/** Sets a custom property through the CSSOM, which a content security policy allows, unlike a style attribute. */
export function setStyleProperty(node, property, value) {
  node.style.setProperty(property, value);
  return node;
}

/** Returns a button that shows and hides `region`. */
export function renderDisclosure(region, attributes, ...children) {
  const setExpanded = (isExpanded) => {
    region.hidden = !isExpanded;
    if (isExpanded) region.scrollIntoView({ block: "nearest" });
    toggle.setAttribute("aria-expanded", isExpanded);
  };
  const toggle = renderButton({ ...attributes, click: () => setExpanded(region.hidden) }, ...children);
  setExpanded(false);
  return toggle;
}

/** Returns a dialog that a press on its backdrop closes. Unlike with `closedby`, that press can be suppressed. */
export function renderDialog(attributes) {
  const mousedown = (event) => {
    if (event.target !== dialog) return;
    event.preventDefault(); // or the focus would not return to the opener
    dialog.close();
  };
  const dialog = html("dialog", { ...attributes, mousedown });
  return dialog;
}

/** Returns `address` if it is an absolute HTTP or HTTPS URL, or else null. */
export function parseWebUrl(address) {
  const url = address && URL.canParse(address) ? new URL(address) : null;
  return url && ["http:", "https:"].includes(url.protocol) ? url.href : null;
}
