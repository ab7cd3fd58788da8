// A search box with suggestions: the ARIA combobox pattern with a list box.

import { html, setChildren } from "../dom.js";
import { formatMoney } from "../format.js";
import { translate } from "../i18n.js";

const DEBOUNCE_MS = 80;
const KIND_LABELS = { product_type: "", words: "", category: "Category", brand: "Brand" };

/** Returns the form and its input. `search` and `ask` take a query; `ask` hands it to the chat. */
export function renderTypeAhead(api, { search, ask }) {
  let [actions, activeIndex, requestNumber, timer] = [[], -1, 0, undefined];
  const list = html("ul", { id: "suggestions", role: "listbox", "aria-label": "Suggestions", hidden: true });
  const input = html("input", {
    type: "search",
    role: "combobox",
    placeholder: "Search, or describe what you need",
    autocomplete: "off",
    maxlength: 200,
    "aria-label": "Search",
    "aria-controls": "suggestions",
    "aria-autocomplete": "list",
    "aria-expanded": "false",
    input: () => {
      clearTimeout(timer);
      setActiveIndex(-1);
      timer = setTimeout(loadSuggestions, DEBOUNCE_MS);
    },
    keydown: handleKey,
    blur: closeList,
  });

  async function loadSuggestions() {
    const [prefix, ownNumber] = [input.value.trim(), ++requestNumber];
    if (!prefix) return closeList();
    const { suggestions = [], products = [] } = (await api.suggestQueries(prefix).catch(console.warn)) ?? {};
    if (ownNumber !== requestNumber) return;
    showOptions([
      ...suggestions.map(({ text, kind }) => ["query", text, translate(KIND_LABELS[kind]), () => search(text)]),
      ...products.map(({ title, price, currency }) => [
        "item",
        title,
        price === null ? "" : formatMoney(price, currency),
        () => search(title),
      ]),
      ["ask", translate("Ask the assistant about “{query}”", { query: prefix }), "", () => ask(prefix)],
    ]);
  }

  function showOptions(options) {
    actions = options.map((option) => option.at(-1));
    const items = options.map(([kind, text, note], index) =>
      html(
        "li",
        {
          id: `suggestion-${index}`,
          role: "option",
          class: kind,
          mousedown: (event) => event.preventDefault(), // the input keeps the focus, so the list stays open
          click: () => runAction(actions[index]),
        },
        html("span", {}, text),
        note && html("small", {}, note),
      ),
    );
    setChildren(list, items).hidden = options.length === 0;
    input.setAttribute("aria-expanded", options.length > 0);
    setActiveIndex(-1);
  }

  function setActiveIndex(index) {
    activeIndex = index;
    [...list.children].forEach((item, position) => item.setAttribute("aria-selected", position === index));
    if (index < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", list.children[index].id);
  }

  function closeList() {
    clearTimeout(timer);
    requestNumber++;
    showOptions([]);
  }

  function runAction(action) {
    closeList();
    action();
  }

  function handleKey(event) {
    if (list.hidden || event.isComposing) return;
    if (event.key === "Escape") closeList();
    else if (event.key === "ArrowDown") setActiveIndex((activeIndex + 1) % actions.length);
    else if (event.key === "ArrowUp") setActiveIndex((activeIndex > 0 ? activeIndex : actions.length) - 1);
    else return;
    event.preventDefault();
  }

  function handleSubmit(event) {
    event.preventDefault();
    runAction(actions[activeIndex] ?? (() => search(input.value.trim())));
  }

  const form = html("form", { role: "search", submit: handleSubmit }, input, html("button", {}, "Search"), list);
  return { form, input };
}
