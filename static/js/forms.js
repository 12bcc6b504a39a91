// A second click would make the browser drop the first response, which may show a new token.
const PAUSE_MS = 5000;
const sentAt = new Map();

document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.getAttribute("method") !== "post") return;
  if (Date.now() - sentAt.get(event.target) < PAUSE_MS) event.preventDefault();
  else sentAt.set(event.target, Date.now());
});
addEventListener("pageshow", () => sentAt.clear());
