// Uploads each picked job in turn, with progress. Without this script the form still posts one archive.
import { UNREADABLE, isOnlyJson, onPicked, post } from "./pick-jobs.js";
import { csrfToken, signInLink, withCode } from "./requests.js";
import { pack } from "./tar.js";

const form = document.getElementById("upload");
const refusal = document.getElementById("refusal");
const list = document.getElementById("jobs");
const button = form.querySelector("[type=submit]");
// Every job in the list, and the reading of the latest drop.
const jobs = new Set();
let reading = Promise.resolve();

const SIGNED_OUT = "Your sign-in has ended.";
const LOST = "The connection was lost. Check it and press Upload again: a job that did arrive is not counted twice.";

function refuse(message) {
  refusal.replaceChildren(...withCode(message));
  if (message === SIGNED_OUT) refusal.append(" ", signInLink(), ", then press Upload here again.");
  refusal.hidden = !message;
  if (message) refusal.scrollIntoView({ block: "nearest" });
}

function askAboutAccount(name) {
  refuse(`You opened this page as ${form.dataset.account}, but have since signed in as ${name}. `);
  const agree = Object.assign(document.createElement("button"), { type: "button", className: "quiet", textContent: `Upload as ${name}` });
  agree.addEventListener("click", () => {
    form.dataset.account = name;
    form.requestSubmit();
  });
  refusal.append(agree);
  refusal.scrollIntoView({ block: "nearest" });
}

const filesOf = (job) => job.files?.map(({ file }) => file) ?? [job.archive];
const signature = (job) => filesOf(job).map(({ size, lastModified }) => `${size} ${lastModified}`).sort().join();

function remove(job) {
  jobs.delete(job);
  job.row.remove();
}

function add(job) {
  // The same job again, or one that was refused and has been repaired.
  for (const other of jobs) if (other.name === job.name && (other.refusal || signature(other) === signature(job))) remove(other);
  jobs.add(job);
  job.row = list.appendChild(document.getElementById("job").content.firstElementChild.cloneNode(true));
  job.row.querySelector("b").textContent = job.name;
  job.row.querySelector("button").ariaLabel = `Remove ${job.name}`;
  job.row.querySelector("button").addEventListener("click", () => button.disabled || remove(job));
  show(job, job.archive ? "An archive" : `A folder of ${job.files.length.toLocaleString("en")} files`);
}

function show(job, words, link) {
  const status = job.row.querySelector("span");
  // In a new tab, since Back would not bring this list back.
  status.replaceChildren(...(link ? [Object.assign(document.createElement("a"), { href: link, target: "_blank", textContent: words })] : withCode(words)));
}

function send(job, archive, options) {
  const progress = job.row.querySelector("progress");
  const body = new FormData();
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
      if ([401, 403].includes(request.status) && request.response?.code !== "not-a-member") resolve({ detail: SIGNED_OUT });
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
  if (page.ok && page.headers.get("X-Account") !== form.dataset.account) return { otherAccount: page.headers.get("X-Account") };
  // Now, since signing in renews it: a sign-in while the job is packed then stops the upload.
  const csrfmiddlewaretoken = csrfToken();
  if (!job.archive) show(job, "Packing");
  const archive = job.archive ?? (await pack(job.name, job.files).catch(() => null));
  if (!archive) return { detail: UNREADABLE };
  if (archive.size > Number(form.dataset.limit)) {
    return { detail: `The archive is past this site's limit of ${form.dataset.size}; leave out large artifacts.` };
  }
  return send(job, archive, { ...options, csrfmiddlewaretoken });
}

function outcome({ job, duplicate, joined_pool, entries, pooled }) {
  if (!job) return "Stored, and still being read";
  const where = (pooled.length ? pooled : entries).slice(0, 3).map(({ status, standing, dataset, pool, task_set, full_runs }) => {
    const state = { history: "an earlier run" }[standing] ?? standing ?? `would be ${status}`;
    const place = `${state} on ${dataset.label}${dataset.known ? "" : ", an unreviewed dataset"}`;
    if (pool) return `the pool ${pool} now has ${task_set.kind === "full" ? "all " : ""}${task_set.n_tasks.toLocaleString("en")} of the tasks, ${place}`;
    return full_runs ? `${full_runs.summary} ${full_runs.caveat} It ${standing ? "is " : ""}${place}` : place;
  });
  const isPublic = entries.some(({ standing }) => standing);
  const state = isPublic ? "" : { draft: " as a draft", withdrawn: ", but withdrawn", public: ", but hidden by a maintainer" }[job.state];
  const done = duplicate ? "Already here" : job.state === "draft" ? "Saved" : "Uploaded";
  return `${done}${job.team ? ` for ${job.team}` : ""}${state}${joined_pool ? `, and added to the pool ${job.pool}` : ""}: ${[...new Set(where)].join("; ")}`;
}

function take(found) {
  // A job's own JSON files hold no results, but they do tell where the job will go.
  if (found.length === 1 && isOnlyJson(found[0]) && !jobs.size) post(form.dataset.whichBoard, filesOf(found[0]));
  else if (found.length) found.forEach(add);
  else refuse("That folder holds no job. Choose a folder such as jobs/2026-01-01__12-00-00.");
  form.elements.file.value = "";
}

onPicked(form, (found) => {
  if (button.disabled) return refuse("Wait until this upload has finished.");
  refuse("");
  reading = reading.then(() => found).then(take, () => refuse(UNREADABLE));
});

form.elements.team?.addEventListener("change", ({ target }) => {
  const { draft } = form.elements;
  const wasTicked = draft.checked;
  draft.defaultChecked = "drafts" in target.selectedOptions[0].dataset;
  draft.checked = wasTicked || draft.defaultChecked;
});

async function uploadAll() {
  const waiting = [...jobs].filter((job) => !job.link);
  const { draft, pool, team } = form.elements;
  // A box that was never ticked leaves it to the job's owner, which may be the team that it was checked in for.
  const options = { ...((draft.checked || draft.defaultChecked) && { draft: draft.checked }), pool: pool.value, team: team?.value ?? "" };
  refuse(waiting.length ? "" : jobs.size ? "These are uploaded. Choose another job." : "Choose a job first.");
  for (const job of waiting) {
    const progress = job.row.querySelector("progress");
    progress.hidden = false;
    const response = await upload(job, options);
    progress.hidden = true;
    if (response.otherAccount) return askAboutAccount(response.otherAccount);
    const query = response.duplicate ? `?duplicate${response.joined_pool ? "=joined" : ""}` : "";
    job.link = response.page_url ?? (response.job && response.job.url + query);
    job.refusal = !job.link && response.detail;
    job.row.classList.toggle("refused", !job.link);
    job.row.querySelector("button").hidden = Boolean(job.link);
    show(job, job.link ? outcome(response) : jobs.size > 1 ? response.detail : "Not uploaded", job.link);
    if (jobs.size === 1) job.link ? location.assign(job.link) : refuse(response.detail);
  }
  const nRefused = waiting.filter((job) => !job.link).length;
  if (jobs.size > 1 && nRefused) refuse(`${nRefused} of ${jobs.size} jobs could not be uploaded. The list says why.`);
  if (waiting.some((job) => job.refusal === SIGNED_OUT)) refuse(SIGNED_OUT);
  else if (jobs.size > 1) list.querySelector(".refused")?.scrollIntoView({ block: "nearest" });
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  button.disabled = true;
  await reading;
  await uploadAll();
  button.disabled = false;
});
