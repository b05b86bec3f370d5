// The page's state lives in its address, so that a reload or a link brings it back.

export const recalled = () => Object.fromEntries(new URLSearchParams(location.search));

export function remember(changes) {
  const kept = Object.entries({ ...recalled(), ...changes }).filter(([, value]) => value);
  history.replaceState(null, "", `?${new URLSearchParams(kept)}`);
}
