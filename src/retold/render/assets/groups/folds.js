// Sections that a button expands and collapses. The address lists the open ones.

const openKeys = () => address().query.getAll("open");

/** A button, and the element that it opens. One that holds the chosen hit is open. */
function fold(key, label, content) {
  const isOpen = openKeys().includes(key) || Boolean(content.querySelector(".is-current"));
  const button = h("button", { type: "button", class: "fold", "data-key": key, "aria-expanded": String(isOpen), onclick: () => {
    const opens = button.ariaExpanded === "false";
    button.ariaExpanded = opens;
    amendAddress({ open: [...openKeys().filter((each) => each !== key), opens && key] });
  } }, label);
  return [button, content];
}

const lastOpened = () => [...document.querySelectorAll(".fold")].find(({ dataset }) => dataset.key === openKeys().at(-1));
