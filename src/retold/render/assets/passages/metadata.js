// Dates and chosen fields, as columns and as filters.

const MOST_CHOICES = 300;

/** `docOf(row)` is the document whose values are shown. */
const metadataColumns = (docOf, suffix = "") => [
  model.hasDates && { title: `Date${suffix}`, value: (row) => docOf(row).day, saved: (row) => docOf(row).date, cell: (row) => h("bdi", { class: "date" }, docOf(row).date) },
  ...model.fields.map((field, n) => ({ title: field + suffix, value: (row) => docOf(row).fields[n] })),
].filter(Boolean);

/** A year, a month or a day as the start of an ISO date. Null if it is none of these. */
function dayPrefix(typed) {
  const [, year, ...rest] = typed.trim().match(/^(\d{1,4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?$/) ?? [];
  return year ? [year.padStart(4, "0"), ...rest.filter(Boolean).map((part) => part.padStart(2, "0"))].join("-") : null;
}

/** Returns the controls, a function that sets them from the address, and one that makes a filter for documents. */
function metadataFilters(changed) {
  const dates = model.hasDates ? ["since", "until"].map((name) => h("input", { type: "text", name, size: 10, placeholder: "1850-03", "aria-label": `Dated ${name}` })) : [];
  const fields = model.fields.map((field, n) => {
    const values = [...new Set(model.documents.map((doc) => doc.fields[n]))].filter(Boolean).sort(collator.compare);
    return values.length > MOST_CHOICES
      ? h("input", { type: "text", name: `field.${field}`, size: 14 })
      : h("select", { name: `field.${field}` }, h("option", { value: "" }, "any"), values.map((value) => h("option", { value }, value)));
  });
  const setters = [...dates, ...fields].map((control) => bindControl(control, control.name, changed));

  function test() {
    const [since, until] = dates.map(({ value }) => dayPrefix(value));
    const isWrong = dates.some(({ value }) => value.trim() && !dayPrefix(value));
    for (const control of dates) control.ariaInvalid = Boolean(control.value.trim()) && !dayPrefix(control.value);
    say("dates", isWrong && "Give a date as a year, a month or a day: 1850, 1850-03 or 1850-03-24.", "warning");
    const has = (control, value) => (control.type === "text" ? folded(value).includes(folded(control.value.trim())) : !control.value || value === control.value);
    return (doc) => (!since || doc.day >= since) && (!until || (doc.day !== "" && doc.day.slice(0, until.length) <= until)) &&
      fields.every((control, n) => has(control, doc.fields[n]));
  }

  const controls = [
    dates.length > 0 && h("span", {}, "Dated from ", dates[0], " to ", dates[1]),
    ...fields.map((control, n) => h("label", {}, h("bdi", {}, model.fields[n]), " ", control)),
  ];
  return { controls: controls.filter(Boolean), restore: () => setters.forEach((set) => set()), test };
}
