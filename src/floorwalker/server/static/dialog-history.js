// Ties the widget's dialog to the tab's history: Back closes it on a phone, and returning to the page reopens it.

const FULL_SCREEN_QUERY = "(width <= 700px) or (height <= 500px)"; // as in styles/widget.css
const STORAGE_KEY = "floorwalker open";

const isOnDialogEntry = () => history.state?.floorwalker === true;

/** Adds a history entry for the dialog if it covers the page. */
export function recordOpening() {
  accessStorage((storage) => storage.setItem(STORAGE_KEY, location.href));
  if (matchMedia(FULL_SCREEN_QUERY).matches && !isOnDialogEntry())
    history.pushState({ ...history.state, floorwalker: true }, "");
}

/** Leaves the dialog's entry. With `isPageNavigating` it is only unmarked, as going back would cancel a navigation. */
export function recordClosing({ isPageNavigating = false } = {}) {
  accessStorage((storage) => storage.removeItem(STORAGE_KEY));
  if (!isOnDialogEntry()) return;
  if (isPageNavigating) history.replaceState({ ...history.state, floorwalker: false }, "");
  else history.back();
}

/** Calls `open` or `close` when the shopper moves onto or off the dialog's entry, and `open` now if it was open. */
export function followHistory({ open, close }) {
  addEventListener("popstate", () => (isOnDialogEntry() ? open() : close()));
  const isReturn = ["reload", "back_forward"].includes(performance.getEntriesByType("navigation")[0]?.type);
  if (isReturn && accessStorage((storage) => storage.getItem(STORAGE_KEY)) === location.href) open();
}

function accessStorage(callback) {
  try {
    return callback(sessionStorage);
  } catch {
    return null; // storage is blocked or full
  }
}
