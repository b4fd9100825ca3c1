// The position strip: each document as a bar, and a ribbon between the two sides of each passage.

const STRIP_WIDTH = 1000;
const STRIP_HEIGHT = 64;
const BAR_HEIGHT = 12;
const NARROWEST_RIBBON = 1.5;

function positionStrip(pair, passages, choose) {
  const [top, bottom] = [BAR_HEIGHT, STRIP_HEIGHT - BAR_HEIGHT];
  const bar = (left, right, y, attributes = {}) =>
    svg("rect", { x: left, y, width: right - left, height: BAR_HEIGHT, ...attributes });

  function ribbon(passage) {
    const [[a0, a1], [b0, b1]] = ["a", "b"].map((side) => {
      const [start, end] = ["Start", "End"].map((edge) => (STRIP_WIDTH * passage[side + edge]) / pair[side].length);
      return [start, Math.max(end, start + NARROWEST_RIBBON)];
    });
    const middle = STRIP_HEIGHT / 2;
    const outline = `M${a0} ${top} C${a0} ${middle} ${b0} ${middle} ${b0} ${bottom} H${b1} C${b1} ${middle} ${a1} ${middle} ${a1} ${top} Z`;
    return svg("g", { ...passageStyle(passage), onclick: () => choose(passage) },
      svg("title", {}, counted(passage.words, model.tokenName)),
      svg("path", { d: outline }), bar(a0, a1, 0), bar(b0, b1, bottom));
  }

  const ribbons = new Map(passages.map((passage) => [passage, ribbon(passage)]));
  const picture = svg("svg",
    { viewBox: `0 0 ${STRIP_WIDTH} ${STRIP_HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": "Where the passages lie in each document" },
    [0, bottom].map((y) => bar(0, STRIP_WIDTH, y, { class: "track" })), [...ribbons.values()]);
  return {
    element: h("div", { class: "strip" }, h("div", {}, h("span", {}, "A"), h("span", {}, "B")), picture),
    select(passage) {
      picture.querySelector(".selected")?.classList.remove("selected");
      ribbons.get(passage).classList.add("selected");
      picture.append(ribbons.get(passage)); // drawn last, so on top
    },
  };
}
