// One visit, from the launcher to the cart. It posts the first error, or the texts that it saw, to /report.

const root = () => document.querySelector("floorwalker-widget")?.shadowRoot;

async function waitForElement(selector, text = "") {
  for (let attempt = 0; attempt < 600; attempt++) {
    const isIdle = !root()?.querySelector('[aria-busy="true"]');
    const elements = [...(root()?.querySelectorAll(selector) ?? [])];
    const element = elements.find((each) => each.checkVisibility() && each.textContent.includes(text));
    if (element && isIdle) return element;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  throw new Error(`No visible ${selector} has the text "${text}".`);
}

const clickElement = async (selector, text) => (await waitForElement(selector, text)).click();

async function sendMessage(text) {
  (await waitForElement(".input")).value = text;
  await clickElement(".send");
}

async function runVisit() {
  await clickElement(".launcher");
  await sendMessage("blue wool boots");
  await clickElement(".name", "Blue Wool Boots");
  await (await waitForElement(".gallery img")).decode();
  await clickElement("label.pill", "9");
  await clickElement(".purchase button", "Choose");
  await clickElement(".complements button", "Socks");
  await clickElement(".choose", "Trail Socks");
  await sendMessage("what is your return policy?");
  await waitForElement(".sources a", "Returns");
  await clickElement(".selection-actions button", "Add to cart");
  return {
    outcome: (await waitForElement(".cart-outcome p")).textContent,
    total: (await waitForElement(".total b")).textContent,
    layout: getComputedStyle(await waitForElement(".body")).display,
  };
}

const postReport = (report) => fetch("/report", { method: "POST", body: JSON.stringify(report) });
addEventListener("error", ({ message }) => postReport(message));
addEventListener("unhandledrejection", ({ reason }) => postReport(String(reason)));
runVisit().then(postReport);
