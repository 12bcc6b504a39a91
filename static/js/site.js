// A copy button for every command. The clipboard is there only on HTTPS and loopback.
function addCopyButtons(root) {
  if (!navigator.clipboard) return;
  for (const command of root.querySelectorAll(".command:not(:has(button))")) {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(command.querySelector("pre").textContent);
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = "Copy"), 1500);
    });
    command.append(button);
  }
}

addCopyButtons(document);
document.addEventListener("htmx:afterSettle", (event) => addCopyButtons(event.target));
