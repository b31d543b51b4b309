// A small picture of a token, for the sheet and for the overview's preview.

import { drawSpectrogram, drawWaveform, prepare, shade, theme } from "./drawing.js";
import { bdi, element } from "./elements.js";
import { drawMarks } from "./landmarks.js";
import { excerptOf } from "./sound.js";
import { extentOf, standing } from "./tokens.js";
import { isolated, measureText, nameOf } from "./wording.js";

// Tiles share one scale in seconds, unless a VOT needs more.
const USUAL_SPAN = 0.18;

/** Fill `tile`, an element on the page. Rejects if the token's sound cannot be had. */
export async function drawTile(tile, token) {
  const canvas = element("canvas");
  // A long name is cut short before the number at its end, which may be all that tells it apart.
  const [, stem, end] = nameOf(token).match(/^(.*?)(\d{0,6})$/s);
  const phone = token.phone ? [bdi(token.phone, { class: "whole" }), "\u00a0·\u00a0"] : [];
  tile.title = isolated(`${nameOf(token)}, speaker ${token.speaker}`);
  tile.replaceChildren(
    canvas,
    element("span", { class: "name" }, ...phone, bdi(stem), end),
    element("span", { class: "vot" }, measureText(token, token, 0)),
  );
  const [first, last] = extentOf(token);
  const seconds = Math.min(Math.max(USUAL_SPAN, 1.4 * Math.abs(last - first)), 2);
  const span = { from: (first + last - seconds) / 2, to: (first + last + seconds) / 2 };
  const excerpt = await excerptOf(token.recording, span.from, span.to);
  if (canvas.clientWidth === 0) return;
  const { context, width, height } = prepare(canvas);
  const box = { x: 0, y: 0, width, height };
  const split = Math.round(0.42 * height);
  shade(context, theme.paper, 1, box);
  drawWaveform(context, { ...box, height: split }, excerpt, span);
  drawSpectrogram(context, { ...box, y: split, height: height - split }, excerpt, span);
  drawMarks(context, box, standing(token, token), span);
}
