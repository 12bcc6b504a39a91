// Each dropped file goes to the field that it is named after. Without this script the form still posts.
const form = document.getElementById("identify");

form.querySelector(".drop").addEventListener("dropped", ({ detail: files }) => {
  for (const file of files) {
    const one = new DataTransfer();
    one.items.add(file);
    form.elements[file.name.toLowerCase().includes("config") ? "config" : "lock"].files = one.files;
  }
  if (form.elements.lock.files.length) form.requestSubmit();
});
