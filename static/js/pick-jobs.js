// Finds the jobs among what was dropped or chosen. A job is {name, archive}, or {name, files} with each {path, file}.
const JOB_FILES = ["lock.json", "config.json", "result.json"];
const ARCHIVE = /\.(zip|tar|tgz|txz|tbz2|tzst|tar\.\w+)$/i;

export const UNREADABLE = "The browser could not read those files, perhaps because a run is still writing to them. Choose them again.";

export const isOnlyJson = ({ files }) => files?.every(({ path }) => /^[^/]+\.json$/i.test(path));

// Calls `take` with a promise of the jobs, whenever something is dropped anywhere on the page or chosen in the form.
export function onPicked(form, take) {
  const zone = form.querySelector(".drop");
  const chosen = ({ target }) => target.files.length && take(jobsAmong([...target.files].map(withPath)));
  form.elements.file.multiple = true;
  form.elements.file.required = false;
  form.elements.file.addEventListener("change", chosen);
  const button = zone.querySelector(".choose-folder");
  button.hidden = false;
  button.addEventListener("click", () => {
    Object.assign(document.createElement("input"), { type: "file", webkitdirectory: true, onchange: chosen }).click();
  });
  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      event.preventDefault();
      zone.classList.toggle("over", name === "dragover");
      if (name !== "drop") return;
      // The items are gone once this handler returns.
      const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
      const found = items.map((item) => (item.webkitGetAsEntry() ? filesIn(item.webkitGetAsEntry()) : [withPath(item.getAsFile())]));
      if (found.length) take(Promise.all(found).then((lists) => jobsAmong(lists.flat())));
    });
  }
}

const withPath = (file) => ({ path: file.webkitRelativePath || file.name, file });

async function filesIn(entry) {
  if (entry.isFile) return [{ path: entry.fullPath.slice(1), file: await new Promise((...ends) => entry.file(...ends)) }];
  const reader = entry.createReader();
  const children = [];
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) children.push(...batch);
  return (await Promise.all(children.map(filesIn))).flat();
}

async function jobsAmong(files) {
  return isOnlyJson({ files }) && files.length ? [{ name: "job", files }] : jobsIn("", files);
}

async function jobsIn(name, files) {
  const own = files.filter(({ path }) => !path.includes("/"));
  if (own.some(({ path }) => JOB_FILES.includes(path)) || (await hasATrial(files))) return [{ name: name || "job", files }];
  // A file that was picked by itself is meant as an archive, whatever it is called.
  const jobs = own.filter(({ path }) => !name || (ARCHIVE.test(path) && !path.startsWith("."))).map(({ path, file }) => ({ name: path, archive: file }));
  const folders = new Map();
  for (const { path, file } of files) {
    const [folder, ...rest] = path.split("/");
    if (!rest.length || folder.startsWith(".") && name || folder === "__MACOSX") continue;
    if (!folders.has(folder)) folders.set(folder, []);
    folders.get(folder).push({ path: rest.join("/"), file });
  }
  for (const folder of [...folders.keys()].sort()) jobs.push(...(await jobsIn(folder, folders.get(folder))));
  return jobs;
}

// A job has a result.json too, so only its content tells a trial's folder from a job's.
async function hasATrial(files) {
  for (const { file } of files.filter(({ path }) => /^[^/]+\/result\.json$/.test(path))) {
    if (await new Response(file).json().then((result) => result?.task_name, () => false)) return true;
  }
  return false;
}

// Sends the files to a page as an ordinary form would, so that the browser shows the response.
export function post(address, files) {
  const form = Object.assign(document.createElement("form"), { method: "post", action: address, enctype: "multipart/form-data", hidden: true });
  const list = new DataTransfer();
  for (const file of files) list.items.add(file);
  form.append(Object.assign(document.createElement("input"), { type: "file", name: "file", multiple: true, files: list.files }));
  document.body.append(form);
  form.submit();
  form.remove();
}
