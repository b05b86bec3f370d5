// Everything reaches the page as a text node or an attribute, so no name can become markup.

export const byId = (id) => document.getElementById(id);
export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

// A button that is `disabled` drops the keyboard's focus, so ours are only marked.
export const setEnabled = (button, enabled) => button.setAttribute("aria-disabled", !enabled);
export const isEnabled = (button) => button.getAttribute("aria-disabled") !== "true";

export function element(tag, attributes = {}, ...children) {
  const isShape = ["line", "rect", "text"].includes(tag);
  const node = isShape ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export function table(header, rows) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const lines = [line("th", header), ...rows.map((cells) => line("td", cells))];
  return element("div", { class: "scroll", tabindex: 0 }, element("table", {}, ...lines));
}

// Returns the count in the fullest bin.
export function drawTrack(svg, track) {
  const tallest = Math.max(...track.plus, ...track.minus);
  const width = 1000 / track.plus.length;
  const bars = ["plus", "minus"].flatMap((strand) =>
    track[strand].flatMap((count, bin) => {
      const height = (48 * count) / tallest;
      const y = strand === "plus" ? 50 - height : 50;
      return count ? [element("rect", { class: strand, x: bin * width, y, width, height })] : [];
    }),
  );
  svg.replaceChildren(...bars, element("line", { x1: 0, x2: 1000, y1: 50, y2: 50 }));
  return tallest;
}

// A letter's height is the change in log-odds if it replaced the window's own base.
export function drawLogo(svg, preferences, window) {
  const [margin, room, step, letterHeight] = [4, 124, 20, 20.5];
  const effects = preferences.map((bases, at) => bases.map((each) => each - bases["ACGT".indexOf(window[at])]));
  const stacked = (bases, sign) => bases.reduce((sum, each) => sum + Math.max(sign * each, 0), 0);
  const [above, below] = [1, -1].map((sign) => Math.max(1e-9, ...effects.map((bases) => stacked(bases, sign))));
  const scale = room / (above + below);
  const middle = margin + above * scale;
  const shapes = effects.flatMap((bases, position) => {
    const x = step * (position + 0.5);
    let [top, bottom] = [middle, middle];
    const letters = [..."ACGT"]
      .map((base, index) => ({ base, height: bases[index] * scale }))
      .filter(({ height }) => height !== 0)
      .sort((a, b) => Math.abs(a.height) - Math.abs(b.height))
      .map(({ base, height }) => {
        const foot = height > 0 ? top : bottom - height;
        if (height > 0) top -= height;
        else bottom = foot;
        const transform = `translate(${x} ${foot}) scale(1.1 ${Math.abs(height) / letterHeight})`;
        return element("text", { class: base, transform }, base);
      });
    const label = (y, text) => element("text", { class: "tick", x, y }, text);
    return [...letters, label(143, window[position]), label(157, position % 5 ? "" : position - 20)];
  });
  svg.replaceChildren(...shapes, element("line", { x1: 0, x2: 820, y1: middle, y2: middle }));
}
