// Opens all folded sections for printing.

addEventListener("beforeprint", () => {
  const closed = [...document.querySelectorAll("details:not([open], .stays-folded)")];
  for (const details of closed) details.open = true;
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
