// What a page says when a request that it makes in the background fails.
const trouble = document.getElementById("trouble");

// The token in the page is outdated once its reader has signed in again. The cookie never is.
export const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1] ?? "";

export function signInLink() {
  return Object.assign(document.createElement("a"), { href: trouble.dataset.signIn, target: "_blank", textContent: "Sign in in a new tab" });
}

function say(...words) {
  trouble.replaceChildren(...words);
  trouble.hidden = !words.length;
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb === "post") detail.parameters.csrfmiddlewaretoken = csrfToken();
});
document.addEventListener("htmx:sendError", () => say("The site cannot be reached, so this page is not up to date. Check your connection and try again."));
document.addEventListener("htmx:responseError", ({ detail: { xhr, requestConfig } }) => {
  if (xhr.status === 401 || (xhr.status === 403 && requestConfig.verb === "post")) {
    say("Your sign-in has ended. ", signInLink(), ", then go on here: nothing on this page is lost.");
  } else {
    say(`The site responded with HTTP ${xhr.status}, so this page is not up to date. `, xhr.status < 429 ? "Reload it." : "Try again in a minute.");
  }
});
document.addEventListener("htmx:afterRequest", ({ detail }) => detail.successful && say());

// Messages are written for a terminal too, where backticks mark a command.
export const withCode = (message) =>
  message.split(/`([^`]+)`/).map((part, i) => (i % 2 ? Object.assign(document.createElement("code"), { textContent: part }) : part));
