// The one script tag that a shop adds. It is a classic script, because a module has no `document.currentScript`.
// The chat itself is fetched when it is first opened.

(async ({ src, dataset }) => {
  const [{ mountWidget }] = await Promise.all([
    import(new URL("static/launcher.js", src)),
    document.readyState === "loading" &&
      new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve)),
  ]);
  mountWidget(dataset);
})(document.currentScript);
