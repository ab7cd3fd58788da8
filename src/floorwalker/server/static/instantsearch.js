// A search client for InstantSearch: instantsearch({ indexName: "products", searchClient: createSearchClient() }).

import { createApiClient } from "./api.js";

const SORT_SUFFIX = /(?:price_asc|price_desc|rating|popularity)$/;
const NUMERIC_FILTER = /^(.+?)\s*(<=|>=|!=|<|>|=)\s*(-?[\d.]+(?:e[+-]?\d+)?)$/;
const PLACEHOLDER_TAG = "__ais-highlight__"; // InstantSearch escapes the text, and then replaces its own tags
const STRICT_MARGIN = 1e-6; // the server's bounds are inclusive
const MAX_FACET_LIMIT = 1000;
const MAX_DEPTH = 10_000;
const LOG_DELAY_MS = 1500;

/**
 * Returns the client. `url` is the server's, by default the one that this script came from. `filters` apply to every
 * search, in the format of POST /v1/products/search.
 */
export function createSearchClient({ url = new URL("..", import.meta.url), filters = {} } = {}) {
  const api = createApiClient(url);
  let logTimer, loggedQuery;

  // Each keystroke is a search, so only a query at which the shopper pauses is logged.
  function scheduleLog(body) {
    clearTimeout(logTimer);
    if (!body.query.trim() || body.query === loggedQuery) return;
    logTimer = setTimeout(() => {
      loggedQuery = body.query;
      api.findProducts({ ...body, facets: [], offset: 0, log: true }).catch(console.warn);
    }, LOG_DELAY_MS);
  }

  async function searchOnce({ indexName = "", params = {} }, position) {
    const [body, startTime] = [buildBody(indexName, params, filters), performance.now()];
    if (position === 0 && params.analytics !== false) scheduleLog(body);
    const result = buildResult(await api.findProducts(body), body, params);
    return { ...result, index: indexName, processingTimeMS: Math.round(performance.now() - startTime) };
  }

  async function searchFacetValues({ indexName = "", params }) {
    const { facetName, facetQuery, maxFacetHits = 10 } = params;
    const overrides = { facets: [facetName], page: 0, hitsPerPage: 0, maxValuesPerFacet: MAX_FACET_LIMIT };
    const page = await api.findProducts(buildBody(indexName, { ...params, ...overrides }, filters));
    const facetHits = (page.facets[facetName] ?? [])
      .filter(({ label }) => splitWords(facetQuery).every((word) => hasPrefix(splitWords(label), word)))
      .slice(0, maxFacetHits)
      .map(({ label, count }) => ({ value: label, count, highlighted: highlightText(label, facetQuery, params).value }));
    return { facetHits, exhaustiveFacetsCount: true, processingTimeMS: 0 };
  }

  return {
    search: async (requests) => ({ results: await Promise.all(requests.map(searchOnce)) }),
    searchForFacetValues: (requests) => Promise.all(requests.map(searchFacetValues)),
  };
}

function buildBody(indexName, params, fixedFilters) {
  for (const name of ["filters", "tagFilters", "aroundLatLng", "insideBoundingBox"])
    if (params[name]?.length) throw new Error(`Floorwalker does not support the search parameter "${name}".`);
  const filters = translateFilters(params);
  for (const name of Object.keys(fixedFilters))
    if (name in filters) throw new Error(`The field "${name}" is in the client's filters, so no widget may refine it.`);
  const limit = params.length ?? params.hitsPerPage ?? 20;
  return {
    query: params.query ?? "",
    filters: { ...filters, ...fixedFilters },
    facets: [...new Set([params.facets ?? []].flat())],
    sort: indexName.match(SORT_SUFFIX)?.[0] ?? "relevance",
    offset: params.offset ?? (params.page ?? 0) * limit,
    limit,
    facet_limit: Math.min(params.maxValuesPerFacet ?? 100, MAX_FACET_LIMIT),
    log: false,
  };
}

/** In `facetFilters`, the items of an inner array are alternatives, and "name:-label" is an exclusion. */
function translateFilters({ facetFilters = [], numericFilters = [] }) {
  const tests = new Map();
  const getTest = (name) => tests.get(name) ?? tests.set(name, { any: [], all: [], not: [] }).get(name);
  for (const group of [facetFilters].flat()) {
    const pairs = [group].flat().map((filter) => filter.match(/^(.*?):(.*)$/s)?.slice(1) ?? [filter, ""]);
    if (pairs.length === 0) continue;
    const [[name, first]] = pairs;
    const [test, labels] = [getTest(name), pairs.map(([, label]) => label.replace(/^\\-/, "-"))];
    if (pairs.length === 1 && first.startsWith("-")) test.not.push(first.slice(1));
    else if (pairs.length === 1) test.all.push(...labels);
    else if (test.any.length === 0 && pairs.every(([other, label]) => other === name && !label.startsWith("-")))
      test.any = labels;
    else throw new Error(`Floorwalker takes one list of alternatives for each field, not ${JSON.stringify(group)}.`);
  }
  for (const filter of [numericFilters].flat()) {
    const [, name, operator, text] = String(filter).match(NUMERIC_FILTER) ?? [];
    if (!name || (Array.isArray(filter) && filter.length > 1))
      throw new Error(`Floorwalker does not support the numeric filter ${JSON.stringify(filter)}.`);
    addComparison(getTest(name), operator, Number(text));
  }
  return Object.fromEntries(tests);
}

function addComparison(test, operator, number) {
  if (operator === "!=") return test.not.push(number);
  const margin = operator.endsWith("=") ? 0 : STRICT_MARGIN;
  if (!operator.startsWith("<")) test.min = Math.max(test.min ?? -Infinity, number + margin);
  if (!operator.startsWith(">")) test.max = Math.min(test.max ?? Infinity, number - margin);
}

function buildResult(page, { query, offset, limit }, params) {
  const facets = Object.fromEntries([
    ...Object.keys(page.ranges).map((name) => [name, {}]), // InstantSearch reads statistics only for listed facets
    ...Object.entries(page.facets).map(([name, values]) => [
      name,
      Object.fromEntries(values.map(({ label, count }) => [label, count])),
    ]),
  ]);
  const hits = page.products.map((product) => {
    const texts = ["title", "brand"].map((name) => [name, highlightText(product[name] ?? "", query, params)]);
    const [_highlightResult, _snippetResult] = [Object.fromEntries(texts), structuredClone(Object.fromEntries(texts))];
    return { ...product, objectID: product.id, _highlightResult, _snippetResult };
  });
  return {
    hits,
    nbHits: page.total,
    page: limit ? Math.floor(offset / limit) : 0,
    nbPages: limit ? Math.ceil(Math.min(page.total, MAX_DEPTH) / limit) : 0,
    hitsPerPage: limit,
    facets,
    facets_stats: { ...computeStatistics(page.facets), ...page.ranges },
    exhaustiveNbHits: true,
    exhaustiveFacetsCount: true,
    query,
    params: "",
    renderingContent: {
      facetOrdering: { facets: { order: Object.keys(facets) } },
      ...(page.redirect && { redirect: { url: page.redirect } }),
    },
    userData: [{ wishes: page.wishes, relaxed: page.relaxed, near_misses: page.near_misses }],
  };
}

/** Returns the least and greatest label of each facet that has numbers as labels. */
function computeStatistics(facets) {
  const entries = Object.entries(facets).map(([name, values]) => [
    name,
    values.map(({ label }) => parseFloat(label)).filter(Number.isFinite),
  ]);
  return Object.fromEntries(
    entries
      .filter(([, numbers]) => numbers.length > 0)
      .map(([name, numbers]) => [name, { min: Math.min(...numbers), max: Math.max(...numbers) }]),
  );
}

/** Marks the words of `text` that start with a word of `query`. Catalog text never becomes markup. */
function highlightText(text, query, { highlightPreTag = "<mark>", highlightPostTag = "</mark>" }) {
  const escapeText = (part) =>
    highlightPreTag === PLACEHOLDER_TAG ? part : part.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const [queryWords, matched] = [splitWords(query), new Set()];
  const parts = text.split(/([\p{L}\p{M}\p{N}]+)/u).map((part) => {
    const word = queryWords.find((prefix) => hasPrefix(splitWords(part), prefix));
    if (word) matched.add(word);
    return word ? highlightPreTag + escapeText(part) + highlightPostTag : escapeText(part);
  });
  const matchLevel = matched.size === 0 ? "none" : matched.size < new Set(queryWords).size ? "partial" : "full";
  return { value: parts.join(""), matchLevel, matchedWords: [...matched] };
}

const splitWords = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? [];

const hasPrefix = (words, prefix) => words.some((word) => word.startsWith(prefix));
