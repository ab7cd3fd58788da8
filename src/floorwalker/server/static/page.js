// The chat as a page. `?product=ID` starts it about a product, and `?message=TEXT` sends a first message.

import { Chat } from "./chat.js";
import { suppressDoubleClicks } from "./double-click.js";
import { language } from "./i18n.js";

const url = new URL(location.href);
const chat = new Chat(document.body, {
  product: url.searchParams.get("product"),
  onRender(name) {
    document.title = name;
    document.documentElement.lang = language;
  },
});
suppressDoubleClicks(document.body);
if (url.searchParams.has("message")) {
  chat.sendMessage(url.searchParams.get("message"));
  url.searchParams.delete("message"); // or a reload would send it again
  history.replaceState(null, "", url);
}
await chat.ready;
if (matchMedia("(pointer: fine)").matches) chat.focusInput();
