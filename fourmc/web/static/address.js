// The page's state lives in its address, so that a reload, a link or Back brings it back.

import { byId } from "./drawing.js";

export const recalled = () => Object.fromEntries(new URLSearchParams(location.search));

// Each result is a step of the browser's history. Any other change only amends the step.
export function remember(changes) {
  const isNewResult = changes.result && changes.result !== recalled().result;
  const kept = Object.entries({ ...recalled(), ...changes }).filter(([, value]) => value);
  history[isNewResult ? "pushState" : "replaceState"](null, "", `?${new URLSearchParams(kept)}`);
  byId("api").search = location.search;
}

byId("api").search = location.search;
