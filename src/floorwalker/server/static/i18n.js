// Translates the interface. As in gettext, the English text is the key, so an English page loads no translation.

const SOURCE_LANGUAGE = "en";
const LANGUAGES = [SOURCE_LANGUAGE, "de", "es", "fr"];

export let language = SOURCE_LANGUAGE;
let translations = new Map();
let failureCount = 0;

/** Returns the supported language of the tag `text`, such as "de" for "de-CH", or undefined. */
export const parseLanguage = (text) => LANGUAGES.find((each) => each === text?.toLowerCase().split(/[-_]/)[0]);

/** Switches to the supported language `code`. If its file cannot be loaded, the language stays as it is. */
export async function setLanguage(code) {
  if (code === language || !LANGUAGES.includes(code)) return;
  // A browser may remember that a module failed to load, so each attempt has its own URL.
  const url = `./translations/${code}.js${failureCount ? `?attempt=${failureCount}` : ""}`;
  try {
    translations = new Map(code === SOURCE_LANGUAGE ? [] : Object.entries((await import(url)).default));
    language = code;
  } catch {
    failureCount++;
  }
}

/** Returns `text` in the current language, or else as it is, with each `{name}` replaced by `fields[name]`. */
export const translate = (text, fields = {}) =>
  (translations.get(text) ?? text).replace(/\{(\w+)\}/g, (placeholder, name) => fields[name] ?? placeholder);

/** Returns a function that translates the texts and labels that `root` has now, which must be English. */
export function createTreeTranslator(root) {
  const nodes = [root, ...root.querySelectorAll("*")].flatMap((element) => [
    ...[...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE),
    ...["aria-label", "title", "placeholder"].flatMap((name) => element.getAttributeNode(name) ?? []),
  ]);
  const sources = nodes.map((node) => node.nodeValue);
  return () => nodes.forEach((node, index) => (node.nodeValue = translate(sources[index])));
}
