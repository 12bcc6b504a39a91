// Drag and drop and a progress bar. Without this script the form still posts.
const form = document.getElementById("upload");
const refusal = document.getElementById("refusal");
const sending = document.getElementById("sending");
const progress = sending.querySelector("progress");
const status = sending.querySelector("span");
const button = form.querySelector("button");

function refuse(message) {
  refusal.textContent = message;
  refusal.hidden = false;
  sending.hidden = true;
  button.disabled = false;
}

function follow(answer) {
  if (answer.status_url) location.assign(answer.page_url);
  else if (answer.job) location.assign(answer.job.url + (answer.duplicate ? "?duplicate" : ""));
  else refuse(answer.detail);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (form.elements.file.files[0].size > Number(form.dataset.limit)) {
    return refuse(`The archive is past this site's limit of ${form.dataset.size}; leave out large artifacts.`);
  }
  const request = new XMLHttpRequest();
  request.open("POST", form.dataset.api);
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
  request.upload.onload = () => {
    status.textContent = "Checking and scoring";
    progress.removeAttribute("value");
  };
  request.onerror = () => refuse("The upload did not get through. Send an archive, not a folder, and try again.");
  request.onload = () => follow(request.response ?? { detail: `The site answered with HTTP ${request.status}.` });
  request.send(new FormData(form));
  status.textContent = "Sending";
  progress.value = 0;
  refusal.hidden = true;
  sending.hidden = false;
  button.disabled = true;
});

form.querySelector(".drop").addEventListener("dropped", ({ detail: files }) => (form.elements.file.files = files));
