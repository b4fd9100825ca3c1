// Checks a class's work against the index, and hands out its reports.

let checkedClass = null;
const classFiles = { file: [], ignore: [] };

async function classNamed(name) {
  if (checkedClass?.name === name) return checkedClass.model;
  say("class", "Checking the class…", "busy");
  const { data, notes } = await call("GET", `page/result?${new URLSearchParams({ name })}`).finally(() => say("class", ""));
  say("class", notes.length > 0 && bulleted(notes), "warning");
  checkedClass = { name, model: loadClass(data) };
  return checkedClass.model;
}

function chooseClassFiles(field, files) {
  classFiles[field] = files;
  byId(`class-${field}`).querySelector("bdi").textContent = files.length > 3 ? counted(files.length, "file") : files.map(({ name }) => name).join(", ");
}

const takeClassFiles = (files, target) => chooseClassFiles(byId("class-ignore").contains(target) ? "ignore" : "file", files);

for (const [field, label] of [["file", "Choose the submissions"], ["ignore", "Choose the assignment’s text"]]) {
  byId(`class-${field}`).prepend(filePicker(label, (files) => chooseClassFiles(field, files), true));
}

byId("class").addEventListener("submit", attempting("class", async () => {
  if (!classFiles.file.length) throw new Error("Choose the submissions, or drop them on this page.");
  const body = new FormData();
  for (const [field, files] of Object.entries(classFiles)) for (const file of files) body.append(field, await contentsOf(file));
  if (byId("class").elements.by_folder.checked) body.append("group_by", "folder");
  const name = await call("POST", "page/class", body);
  await classNamed(name);
  location.hash = hashOf({ view: "ranking" }, { result: name, form: "class" });
}, byId("class").querySelector(".primary")));

byId("class-reports").addEventListener("click", attempting("class", async () => {
  const encoded = await call("POST", `page/reports/${encodeURIComponent(checkedClass.name)}`, allSetAside());
  saveFile("reports.zip", blobOf(encoded));
}, byId("class-reports")));
