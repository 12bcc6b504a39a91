// Submits as soon as something is picked. From a folder, only the files that decide the board are sent.
import { UNREADABLE, isOnlyJson, onPicked, post } from "./pick-jobs.js";
import { withCode } from "./requests.js";
import { pack } from "./tar.js";

const DECIDES = /^(job\.log|([^/]+\/)?(lock|config|result)\.json)$/;
const form = document.getElementById("identify");
const refusal = document.getElementById("refusal");
const reading = document.getElementById("reading");

function refuse(message) {
  refusal.replaceChildren(...withCode(message));
  refusal.hidden = false;
  refusal.scrollIntoView({ block: "nearest" });
}

async function filesToSend(job) {
  if (job.archive) return [job.archive];
  if (isOnlyJson(job) && job.files.length <= 2) return job.files.map(({ file }) => file);
  return [await pack(job.name, job.files.filter(({ path }) => DECIDES.test(path)))];
}

onPicked(form, async (picked) => {
  reading.hidden = false;
  for (const forecast of document.querySelectorAll(".forecast")) forecast.remove();
  try {
    const jobs = await picked;
    if (jobs.length !== 1) return refuse(jobs.length ? `That is ${jobs.length} jobs. Choose one of them.` : "That folder holds no job.");
    const files = await filesToSend(jobs[0]);
    if (files.reduce((sum, { size }) => sum + size, 0) <= Number(form.dataset.limit)) return post(form.action, files);
    refuse(`That is more than ${form.dataset.size}. Choose the job's folder, or only its lock.json and config.json.`);
  } catch {
    refuse(UNREADABLE);
  } finally {
    reading.hidden = true;
    form.reset();
  }
});
form.querySelector("[type=submit]").hidden = true;
