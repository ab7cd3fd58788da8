// A results page. Its whole state is in the URL: q, sort, page, min, max, and f.NAME for each selected label.

import { createApiClient } from "../api.js";
import { html, parseWebUrl, setChildren } from "../dom.js";
import { formatCount, formatProductCount } from "../format.js";
import { createTreeTranslator, language, setLanguage, translate } from "../i18n.js";
import { renderTypeAhead } from "./type-ahead.js";
import { renderCard, renderFacet, renderPager, renderPriceRange, renderSortMenu } from "./views.js";

const PAGE_SIZE = 24;
const MAX_DEPTH = 10_000;
const FACET_PREFIX = "f.";

const baseUrl = new URL("../..", import.meta.url);
const api = createApiClient(baseUrl);
const getChatUrl = (parameters) => new URL(`?${new URLSearchParams(parameters)}`, baseUrl).href;
const readParameters = () => new URLSearchParams(location.search);
let requestNumber = 0;

const { form, input } = renderTypeAhead(api, {
  search: (query) => navigateTo(new URLSearchParams(query ? { q: query } : {}), true),
  ask: (message) => location.assign(getChatUrl({ message })),
});
const [heading, main] = [html("h1"), html("main")];
const status = html("p", { role: "status", class: "total" });
document.body.append(html("header", {}, html("a", { href: location.pathname }, heading), form), main);
const shopLoading = loadShop().catch(console.warn);

/** The page is in the language of the catalog. */
async function loadShop() {
  const translateForm = createTreeTranslator(form);
  const shop = await api.getShop();
  await setLanguage(shop.language);
  translateForm();
  heading.textContent = translate(shop.name);
  document.title = `${translate("Search")} · ${heading.textContent}`;
  document.documentElement.lang = language;
}

function navigateTo(parameters, isNewQuery = false) {
  history.pushState(null, "", `?${parameters}`);
  loadResults(isNewQuery);
}

function setParameter(name, value) {
  const parameters = readParameters();
  parameters.delete("page");
  if (value === "") parameters.delete(name);
  else parameters.set(name, value);
  if (name === "page") scrollTo(0, 0);
  navigateTo(parameters);
}

function toggleLabel(name, label) {
  const [parameters, key] = [readParameters(), FACET_PREFIX + name];
  parameters.delete("page");
  if (parameters.has(key, label)) parameters.delete(key, label);
  else parameters.append(key, label);
  navigateTo(parameters);
}

function buildRequest(parameters) {
  const keys = [...new Set(parameters.keys())].filter((key) => key.startsWith(FACET_PREFIX));
  const filters = Object.fromEntries(keys.map((key) => [key.slice(FACET_PREFIX.length), parameters.getAll(key)]));
  const bounds = ["min", "max"].filter((name) => parameters.has(name)).map((name) => [name, +parameters.get(name)]);
  return {
    query: parameters.get("q") ?? "",
    filters: { ...filters, price: Object.fromEntries(bounds) },
    facets: ["*"],
    sort: parameters.get("sort") ?? "relevance",
    offset: (Math.max(parseInt(parameters.get("page")) || 1, 1) - 1) * PAGE_SIZE,
    limit: PAGE_SIZE,
    facet_limit: 40,
  };
}

/** Only a new query is logged and may redirect, so that refining it or going back does neither. */
async function loadResults(isNewQuery) {
  const [parameters, ownNumber] = [readParameters(), ++requestNumber];
  const request = buildRequest(parameters);
  input.value = request.query;
  main.setAttribute("aria-busy", "true");
  const page = await api.findProducts({ ...request, log: isNewQuery }).catch((error) => error);
  await shopLoading;
  if (ownNumber !== requestNumber) return;
  if (isNewQuery && page.redirect && parseWebUrl(new URL(page.redirect, location).href))
    return location.replace(page.redirect);
  const focusKey = document.activeElement?.dataset.focusKey;
  setChildren(main, page instanceof Error ? html("p", { role: "alert" }, page.message) : renderPage(page, request));
  [...main.querySelectorAll("[data-focus-key]")].find((node) => node.dataset.focusKey === focusKey)?.focus();
  main.setAttribute("aria-busy", "false");
}

function describeTotal({ total, query, relaxed }) {
  if (total > 0 && relaxed.length > 0) {
    const fields = { count: formatCount(total) };
    const close = translate(total === 1 ? "{count} product comes close." : "{count} products come close.", fields);
    return `${translate("No exact match for “{query}”.", { query })} ${close}`;
  }
  const count = total ? formatProductCount(total) : translate("No products");
  return query ? translate("{count} for “{query}”", { count, query }) : count;
}

function renderPage(page, { query, filters, sort, offset }) {
  const facets = Object.entries(page.facets).map(([name, values]) =>
    renderFacet(name, values, filters[name] ?? [], toggleLabel),
  );
  status.textContent = describeTotal(page);
  const wishes = page.wishes.map(({ label }) =>
    html("li", {}, page.relaxed.includes(label) ? html("s", {}, label) : label),
  );
  const renderCards = (products) =>
    html(
      "ul",
      { class: "cards" },
      products.map((each) => renderCard(each, getChatUrl({ product: each.id }))),
    );
  const isWide = matchMedia("(min-width: 720px)").matches;
  return [
    html(
      "details",
      { class: "filters", open: isWide || main.querySelector(".filters")?.open },
      html("summary", {}, translate("Filters")),
      renderPriceRange(page.ranges.price, readParameters(), setParameter),
      facets,
    ),
    html(
      "section",
      { "aria-label": translate("Results") },
      html(
        "div",
        { class: "toolbar" },
        status,
        html("a", { class: "ask", href: getChatUrl(query ? { message: query } : {}) }, translate("Help me choose")),
        page.total > 1 && renderSortMenu(sort, setParameter),
      ),
      wishes.length > 1 && html("ul", { class: "wishes", "aria-label": translate("Understood") }, wishes),
      page.total === 0 &&
        html(
          "p",
          { class: "empty" },
          translate("Try other words, or "),
          html("a", { href: location.pathname }, translate("browse all products")),
          ".",
        ),
      page.products.length > 0 && [
        html("h2", { class: "visually-hidden" }, translate("Products")),
        renderCards(page.products),
      ],
      page.near_misses.length > 0 && [html("h2", {}, translate("Close matches")), renderCards(page.near_misses)],
      renderPager(offset / PAGE_SIZE + 1, Math.ceil(Math.min(page.total, MAX_DEPTH) / PAGE_SIZE), setParameter),
    ),
  ];
}

addEventListener("popstate", () => loadResults(false));
loadResults(performance.getEntriesByType("navigation")[0]?.type === "navigate");
