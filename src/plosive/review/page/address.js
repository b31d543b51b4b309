// The view, the filters and the token are kept in the address, for Back and for a reload.

export const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

const spelled = (fields) => `${new URLSearchParams(Object.entries(fields).filter(([, v]) => v))}`;

/** Another view or filter is a step for Back. Another token is not. */
export function writeAddress(place, token) {
  const hash = `#${spelled({ ...place, token })}`;
  if (hash === location.hash) return;
  const old = readAddress();
  const isStep =
    old.view && Object.entries(place).some(([key, value]) => value !== (old[key] ?? ""));
  try {
    history[isStep ? "pushState" : "replaceState"](null, "", hash);
  } catch {
    // Safari refuses more than ten a second, as a held key gives. A later one will do.
  }
}
