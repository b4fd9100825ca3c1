// Starts the report.

model = loadModel(JSON.parse(byId("data").textContent));
addEventListener("hashchange", () => showResultOr("overview"));
drawOverview(model);
if (!location.hash && model.openingView) history.replaceState(null, "", model.openingView);
showResultOr("overview");
