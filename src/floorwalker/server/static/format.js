// Formats numbers in the locale of the shopper's browser, unless the interface is translated to another language.

import { language, translate } from "./i18n.js";

const MAX_PRICE_DIGITS = 4; // the largest ISO 4217 exponent

const getLocale = () => (language === "en" || navigator.language.startsWith(language) ? undefined : language);

export const formatCount = (number) => number.toLocaleString(getLocale());

export const formatProductCount = (count) =>
  translate(count === 1 ? "{count} product" : "{count} products", { count: formatCount(count) });

export const formatRating = (rating) =>
  rating.toLocaleString(language, { minimumFractionDigits: 1, maximumFractionDigits: 1 });

/** A whole `amount` has no fraction. Any other has at least the usual digits of `currency`, and is never rounded. */
export function formatMoney(amount, currency) {
  const style = /^[A-Z]{3}$/i.test(currency ?? "") ? { style: "currency", currency } : {};
  const usualDigits = Math.max(2, new Intl.NumberFormat(undefined, style).resolvedOptions().minimumFractionDigits);
  const isWhole = Number.isInteger(Number(amount.toFixed(MAX_PRICE_DIGITS))); // a sum has rounding errors
  const minimumFractionDigits = isWhole ? 0 : usualDigits;
  return amount.toLocaleString(getLocale(), {
    ...style,
    minimumFractionDigits,
    maximumFractionDigits: MAX_PRICE_DIGITS,
  });
}

export const formatOptions = (options) => Object.values(options).join(" · ");

export const formatPercent = (share) => (share > 0 && share < 0.01 ? "<1%" : `${Math.round(share * 100)}%`);

export const toSentenceCase = (text) => text.charAt(0).toUpperCase() + text.slice(1);
