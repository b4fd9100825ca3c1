// Starts the report on a class.

model = loadClass(JSON.parse(byId("data").textContent));
route(async (place) => {
  if (await showSubmission(place, { href: "#overview", label: "← Class" })) return;
  await drawClass(byId("class-overview"));
  showHome("overview");
});
