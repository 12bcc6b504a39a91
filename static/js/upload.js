// Uploads each picked job in turn, with progress. Without this script the form still posts one archive.
import { UNREADABLE, isOnlyJson, onPicked, post } from "./pick-jobs.js";
import { csrfToken, signInLink } from "./requests.js";
import { pack } from "./tar.js";

const form = document.getElementById("upload");
const refusal = document.getElementById("refusal");
const list = document.getElementById("jobs");
const button = form.querySelector("[type=submit]");
let picked = Promise.resolve([]);

const SIGNED_OUT = "Your sign-in has ended.";
const LOST = "The connection was lost. Check it and press Upload again: a job that did arrive is not counted twice.";

function refuse(message) {
  refusal.textContent = message;
  if (message === SIGNED_OUT) refusal.append(" ", signInLink(), ", then press Upload here again.");
  refusal.hidden = !message;
}

function addRow(job) {
  job.row = list.appendChild(document.getElementById("job").content.firstElementChild.cloneNode(true));
  job.row.querySelector("b").textContent = job.name;
  show(job, job.archive ? "An archive" : `A folder of ${job.files.length.toLocaleString("en")} files`);
}

function show(job, words, link) {
  const status = job.row.querySelector("span");
  // In a new tab, since Back would not bring this list back.
  status.replaceChildren(link ? Object.assign(document.createElement("a"), { href: link, target: "_blank", textContent: words }) : words);
}

function send(job, archive, options) {
  const progress = job.row.querySelector("progress");
  const body = new FormData();
  body.set("csrfmiddlewaretoken", csrfToken());
  for (const [name, value] of Object.entries(options)) body.set(name, value);
  body.set("file", archive);
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("POST", form.dataset.api);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
    request.upload.onload = () => {
      show(job, "Checking and scoring");
      progress.removeAttribute("value");
    };
    request.onerror = () => resolve({ detail: LOST });
    request.onload = () => {
      if ([401, 403].includes(request.status)) resolve({ detail: SIGNED_OUT });
      resolve(request.response ?? { detail: `The site responded with HTTP ${request.status}. Wait a minute and press Upload again.` });
    };
    show(job, "Sending");
    request.send(body);
  });
}

async function upload(job, options) {
  // Asked first, so that no large archive is sent in vain. It also renews the CSRF cookie.
  const page = await fetch(form.action, { method: "HEAD", redirect: "manual", cache: "no-store" }).catch(() => null);
  if (!page || page.type === "opaqueredirect") return { detail: page ? SIGNED_OUT : LOST };
  if (!job.archive) show(job, "Packing");
  const archive = job.archive ?? (await pack(job.name, job.files).catch(() => null));
  if (!archive) return { detail: UNREADABLE };
  if (archive.size > Number(form.dataset.limit)) {
    return { detail: `The archive is past this site's limit of ${form.dataset.size}; leave out large artifacts.` };
  }
  return send(job, archive, options);
}

function outcome({ job, duplicate, entries, pooled }) {
  if (!job) return "Stored, and still being read";
  const where = (pooled.length ? pooled : entries).slice(0, 3).map(({ status, dataset, pool, task_set }) => {
    const place = `${status} on ${dataset.label}${dataset.known ? "" : ", an unreviewed dataset"}`;
    return pool ? `the pool ${pool} now has ${task_set.kind === "full" ? "all " : ""}${task_set.n_tasks.toLocaleString("en")} of the tasks, ${place}` : place;
  });
  return `${duplicate ? "Already here" : job.state === "draft" ? "Saved as a draft" : "Uploaded"}: ${[...new Set(where)].join("; ")}`;
}

onPicked(form, (found) => {
  if (button.disabled) return refuse("Wait until this upload has finished.");
  list.replaceChildren();
  refuse("");
  const latest = (picked = found.then(
    (jobs) => {
      if (picked !== latest) return [];
      // A job's own JSON files hold no results, but they do tell where the job will go.
      if (jobs.length === 1 && isOnlyJson(jobs[0])) post(form.dataset.whichBoard, jobs[0].files.map(({ file }) => file));
      else if (jobs.length) jobs.forEach(addRow);
      else refuse("That folder holds no job. Choose a folder such as jobs/2026-01-01__12-00-00.");
      form.elements.file.value = "";
      return jobs.filter((job) => job.row);
    },
    () => (refuse(UNREADABLE), []),
  ));
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  button.disabled = true;
  const jobs = await picked;
  const waiting = jobs.filter((job) => !job.link);
  const options = { draft: form.elements.draft.checked, pool: form.elements.pool.value };
  refuse(waiting.length ? "" : jobs.length ? "These are uploaded. Choose another job." : "Choose a job first.");
  for (const job of waiting) {
    const progress = job.row.querySelector("progress");
    progress.hidden = false;
    const response = await upload(job, options);
    progress.hidden = true;
    job.refusal = response.detail;
    job.link = response.page_url ?? (response.job && response.job.url + (response.duplicate ? "?duplicate" : ""));
    job.row.classList.toggle("refused", !job.link);
    show(job, job.link ? outcome(response) : jobs.length > 1 ? response.detail : "Not uploaded", job.link);
    if (jobs.length === 1) job.link ? location.assign(job.link) : refuse(response.detail);
  }
  const nRefused = jobs.filter((job) => !job.link).length;
  if (jobs.length > 1 && nRefused) refuse(`${nRefused} of ${jobs.length} jobs could not be uploaded. The list says why.`);
  if (waiting.some((job) => job.refusal === SIGNED_OUT)) refuse(SIGNED_OUT);
  button.disabled = false;
});
