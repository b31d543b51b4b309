// The stretches that --cues measures, such as the murmur. They follow from the marks, so the server
// works them out again after each change, and they cannot be dragged.

import { between, line, theme, write } from "./drawing.js";
import { get } from "./server.js";
import { valuesOf } from "./tokens.js";

const ROWS = { preaspiration: 0, release: 0, silence: 1, murmur: 2 };

const versionOf = (token) => JSON.stringify(valuesOf(token, "marks"));

/** Give the token its `cues` if they are out of date. Resolves to whether they were. */
export async function fetchCues(store, token) {
  const version = versionOf(token);
  if (!store.hasCues || token.burst === null || token.cues?.version === version) return false;
  token.cues = { version, spans: [] };
  await store.saved();
  // The stage says why a sound cannot be had.
  const answer = await get(`cues/${token.recording.index}/${token.number}`).catch(() => null);
  if (answer && token.cues.version === version) token.cues.spans = answer.spans;
  return true;
}

/** Draw each stretch as a bracket at the foot of the waveform. */
export function drawCues(context, token, span, waveform) {
  const { rem, ink } = theme;
  for (const [name, from, to] of token.cues?.version === versionOf(token) ? token.cues.spans : []) {
    const { x, width } = between(from, to, span, waveform);
    const y = Math.round(waveform.y + waveform.height - (0.9 + 1.1 * ROWS[name]) * rem) + 0.5;
    line(context, ink, [x, y, x + width, y]);
    for (const end of [x, x + width]) line(context, ink, [end, y - 4, end, y + 4]);
    const text = `${name} ${Math.round(1000 * (to - from))} ms`;
    const [at, align] = name === "preaspiration" ? [x - 5, "right"] : [x + width + 5, "left"];
    write(context, text, at, y, { colour: ink, align, halo: theme.paper });
  }
}
