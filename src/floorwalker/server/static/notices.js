// What the shopper is told when something fails or may be lost. The launcher and the chat share and translate these.

export const SLOW_RESPONSE_MS = 3000;

export const NOTICES = {
  slow: { text: "The shop is taking longer than usual to answer." },
  unreachable: { text: "I can't reach the shop just now.", canRetry: true },
  unsent: { text: "I can't reach the shop just now. Your messages are saved, and I'll keep trying.", canRetry: true },
  rateLimited: { text: "That was a lot at once. I'll try again in a moment.", canRetry: true },
  expired: { text: "Your earlier conversation has expired, so we're starting afresh." },
  outdated: { text: "The conversation had moved on, so I skipped that step. This is the latest." },
  clearsChoices: { text: "Starting over also clears your choices." },
  clearsMessages: { text: "Starting over also clears your unsent messages." },
  unavailable: { text: "Sorry, the assistant isn't available on this page." },
};

export const reportAttributeError = (name, problem) => console.error(`Floorwalker: data-${name} is wrong. ${problem}`);
