// The marks in the picture of a token: their lines, the flags by which they are held, and errors.

import { drawCues } from "./cues.js";
import { between, clamp, clipped, line, shade, theme, write, xOf } from "./drawing.js";
import { errorOf } from "./heading.js";
import { isFricative, LANDMARKS, same, standing } from "./tokens.js";
import { votText } from "./wording.js";

// The flags of row 0 stand above the plot, and those of the others inside it.
const LOOKS = {
  burst: { label: "burst", colour: "burst", row: 0 },
  onset: { label: "voicing", colour: "voicing", row: 0 },
  closure: { label: "closure", colour: "closure", row: 1, pointsLeft: true },
  vowelEnd: { label: "vowel end", colour: "vowel", row: 1 },
  noiseStart: { label: "frication", colour: "noise", row: 2, pointsLeft: true },
  noiseEnd: { label: "its end", colour: "noise", row: 2 },
};

const colourOf = (name) => theme[LOOKS[name].colour];

function upright(context, colour, time, span, box, style) {
  const x = xOf(time, span, box);
  line(context, colour, [x, box.y, x, box.y + box.height], style);
}

/** Draw the landmarks as lines, with the VOT shaded. `box` is that of the edges if they differ. */
export function drawMarks(context, box, marks, span, { dash = [], edgeBox = box } = {}) {
  const { burst, onset, noiseStart, noiseEnd } = marks;
  if (burst === null && noiseStart !== null)
    shade(context, theme.noise, 0.1, between(noiseStart, noiseEnd, span, edgeBox));
  if (onset !== null) shade(context, theme.voicing, 0.1, between(burst, onset, span, box));
  for (const name of LANDMARKS.toReversed().filter((name) => marks[name] !== null)) {
    const own = LOOKS[name].row > 0 ? edgeBox : box;
    upright(context, colourOf(name), marks[name], span, own, { width: 1.5, dash });
  }
}

/** Draw a token with these marks, its neighbours, and where plosive had put its own. */
export function drawToken(context, { plot, whole, waveform }, token, marks, span, neighbours) {
  const { rem } = theme;
  const shown = standing(token, marks);
  clipped(context, whole, () => {
    for (const other of neighbours) {
      const box = between(other.burst, other.onset ?? other.burst, span, plot);
      const bar = { x: box.x - 1, y: plot.y, width: box.width + 2, height: 0.35 * rem };
      shade(context, theme[other.state], 1, bar);
      shade(context, theme[other.state], 0.13, { ...bar, height: plot.height });
    }
    for (const name of LANDMARKS) {
      const time = token.measured[name];
      const isVacated = time !== null && !same(time, marks[name]);
      if (isVacated) upright(context, theme.muted, time, span, plot, { dash: [2, 4] });
      const error = shown[name] !== null && errorOf(token, shown, name);
      if (error) drawError(context, name, time, error / 1000, span, waveform);
    }
    if (token.state && shown.burst === null && !isFricative(token))
      drawExpected(context, token, span, plot);

    const top = 0.6 * rem;
    const dash = marks.state === "excluded" ? [6, 5] : [];
    const tall = { ...plot, y: top, height: plot.y + plot.height - top };
    drawMarks(context, tall, shown, span, { dash, edgeBox: plot });
    drawCues(context, token, span, waveform);
    for (const { name, box, label } of flagsOf(shown, span, plot)) {
      shade(context, colourOf(name), 1, box);
      const style = { colour: theme.panel, weight: 600 };
      write(context, label, box.x + box.width / 2, box.y + box.height / 2, style);
    }
    const gap = between(
      ...[shown.burst, shown.onset].map((t) => clamp(t, span.from, span.to)),
      span,
      plot,
    );
    const isWhole = [shown.burst, shown.onset].every(
      (t) => t !== null && t > span.from && t < span.to,
    );
    if (isWhole && gap.width > 4.6 * rem) {
      const style = { colour: theme.ink, weight: 600 };
      write(context, votText(shown), gap.x + gap.width / 2, top + 0.7 * rem, style);
    }
  });
}

/** A band over the waveform, within which nine in ten people would put the mark. */
function drawError(context, name, time, seconds, span, waveform) {
  const band = between(time - seconds, time + seconds, span, waveform);
  const foot = 0.25 * theme.rem;
  shade(context, colourOf(name), 0.14, band);
  shade(context, colourOf(name), 0.7, { ...band, y: band.y + band.height - foot, height: foot });
}

/** A token with no burst shows as the stretch in which one was expected. */
function drawExpected(context, { window, time }, span, plot) {
  const [from, to] = window ?? [time, time];
  const top = 0.6 * theme.rem;
  const box = between(from, to, span, { ...plot, y: top, height: plot.y + plot.height - top });
  shade(context, theme.burst, 0.08, box);
  for (const end of [from, to]) {
    upright(
      context,
      theme.burst,
      end,
      span,
      { ...box, x: plot.x, width: plot.width },
      { dash: [3, 3] },
    );
  }
  const isWide = box.width > 5 * theme.rem;
  const x = isWide ? box.x + box.width / 2 : box.x + box.width + 0.4 * theme.rem;
  const style = { colour: theme.burst, weight: 600, align: isWide ? "center" : "left" };
  write(context, "no burst", x, top + 0.7 * theme.rem, style);
}

/**
 * The handles of the marks, as [{name, box, label, isInView}]. They point away from the VOT. That
 * of a mark out of view waits at the side where the mark is.
 */
export function flagsOf(marks, span, plot) {
  const { rem } = theme;
  const isPrevoiced = marks.onset !== null && marks.onset < marks.burst;
  const pointsLeft = { burst: !isPrevoiced, onset: isPrevoiced };
  const waiting = new Map();
  return LANDMARKS.filter((name) => marks[name] !== null).map((name) => {
    const { row } = LOOKS[name];
    const y = row > 0 ? plot.y + (1.7 * row - 1.2) * rem : 0.6 * rem;
    const side = Math.sign(marks[name] - clamp(marks[name], span.from, span.to));
    const label = [`‹ ${LOOKS[name].label}`, LOOKS[name].label, `${LOOKS[name].label} ›`][side + 1];
    const width = Math.max(0.55 * label.length + 0.5, 4) * rem;
    let x =
      xOf(marks[name], span, plot) - ((pointsLeft[name] ?? LOOKS[name].pointsLeft) ? width : 0);
    if (side !== 0) {
      const taken = waiting.get(`${side} ${y}`) ?? 0;
      waiting.set(`${side} ${y}`, taken + width + 2);
      x = side < 0 ? plot.x + taken : plot.x + plot.width - width - taken;
    }
    x = clamp(x, plot.x, plot.x + plot.width - width);
    return { name, label, isInView: side === 0, box: { x, y, width, height: 1.4 * rem } };
  });
}
