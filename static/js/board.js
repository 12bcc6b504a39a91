// Sorting and filtering replace a board's view. This keeps the reader's place, focus and ticks.
const view = document.getElementById("view");
const store = `ticked ${view.dataset.board}`;
const ticked = new Set(JSON.parse(sessionStorage.getItem(store)));
const boxes = () => [...view.querySelectorAll("input[form=compare]")];

function showTicks() {
  sessionStorage.setItem(store, JSON.stringify([...ticked]));
  for (const box of boxes()) box.checked = ticked.has(box.value);
  const summary = document.getElementById("ticked");
  if (!summary) return;
  summary.hidden = !ticked.size;
  summary.querySelector("span").textContent = `${ticked.size} ticked`;
  // An entry that a filter or the paging hides is still compared.
  const unseen = [...ticked].filter((id) => !boxes().some((box) => box.value === id));
  const inputs = unseen.map((value) => Object.assign(document.createElement("input"), { type: "hidden", name: "entry", value }));
  summary.querySelector("span").append(...inputs);
}

view.addEventListener("change", ({ target }) => {
  if (!target.matches("input[form=compare]")) return;
  ticked[target.checked ? "add" : "delete"](target.value);
  showTicks();
});

view.addEventListener("click", ({ target }) => {
  if (target.matches("#ticked button")) {
    ticked.clear();
    boxes().find((box) => box.checked)?.focus({ preventScroll: true });
    showTicks();
  }
  // A filter that is typed but not yet applied goes along to another tab.
  const filters = document.getElementById("filters");
  if (filters && target.matches(".tabs a")) {
    const query = new URLSearchParams(target.search);
    for (const { name, value } of filters.querySelectorAll("[name]:not([type=hidden])")) {
      value ? query.set(name, value) : query.delete(name);
    }
    target.search = query;
  }
});

// A folded panel lies over the ranking, so it closes as a menu does.
function closePanels(kept) {
  for (const fold of view.querySelectorAll(".folds > [open]")) fold.open = fold.contains(kept);
}
document.addEventListener("click", ({ target }) => closePanels(target));
view.addEventListener("keydown", ({ key, target }) => {
  if (key !== "Escape") return;
  target.closest(".folds > *")?.querySelector("summary").focus();
  closePanels(null);
});

let focused = null;
view.addEventListener("htmx:beforeSwap", () => {
  focused = view.contains(document.activeElement) ? document.activeElement : null;
  // A shorter view would pull the footer up to where the reader is.
  view.style.minHeight = `${Math.max(innerHeight - view.getBoundingClientRect().top, 0)}px`;
});
view.addEventListener("htmx:afterSwap", () => {
  showTicks();
  if (!focused || view.contains(document.activeElement)) return;
  const { sort } = focused.dataset;
  const same = [...view.querySelectorAll(sort ? `[data-sort="${sort}"]` : "nav a")].filter((link) => link.offsetParent);
  const fallback = document.getElementById("f-open");
  ((sort ? same[0] : same.find((link) => link.textContent === focused.textContent)) ?? fallback)?.focus({ preventScroll: true });
});
addEventListener("pageshow", showTicks);
