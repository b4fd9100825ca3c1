// Starts the report.

model = await loadModel(JSON.parse(byId("data").textContent));
const drawOverview = overview();
if (!location.hash && model.openingView.length) history.replaceState(null, "", hrefOf(model.openingView[0], model.openingView.slice(1)));
route(async (place) => {
  if (await showResult(place, { href: "#overview", label: "← Overview" })) return;
  await drawOverview();
  showHome("overview");
});
