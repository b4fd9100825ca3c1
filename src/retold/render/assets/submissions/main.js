// Starts the report on a class.

model = loadClass(JSON.parse(byId("data").textContent));

/** Once something is unticked, shows how to take that to the students' pages. */
function offerToSave() {
  const count = ({ common, matches }) => common.length + matches.length;
  byId("set-aside").hidden = count(allSetAside()) === count(model.earlier);
}

addEventListener("setaside", offerToSave);
byId("set-aside").querySelector("button").addEventListener("click", () =>
  saveFile("set-aside.json", new Blob([JSON.stringify(allSetAside(), null, 1)], { type: "application/json" })));
route(async (place) => {
  offerToSave();
  if (await showSubmission(place, { href: "#overview", label: "← Class" })) return;
  await drawClass(byId("class-overview"));
  showHome("overview");
});
