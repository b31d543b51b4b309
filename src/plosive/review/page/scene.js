// The large picture of one token's sound: waveform, spectrogram, the user's tiers and scales.

import {
  between,
  clipped,
  drawSpectrogram,
  drawWaveform,
  line,
  shade,
  theme,
  ticks,
  write,
  xOf,
} from "./drawing.js";
import { RATE } from "./sound.js";
import { signed } from "./wording.js";

const MOST_TIERS = 4;
const BOOSTED = { gain: 8, range: 70 };

/** The boxes of the picture. `plot` holds the waveform and the spectrogram. */
export function layOut(width, height, tierCount) {
  const { rem } = theme;
  const row = (y, rows) => ({
    x: Math.round(4.4 * rem),
    y,
    width: Math.round(width - 5.6 * rem),
    height: rows,
  });
  const tierHeight = Math.round(1.8 * rem);
  const shown = Math.min(tierCount, MOST_TIERS);
  const top = Math.round(2.3 * rem);
  const bottom = Math.round(height - 2.1 * rem);
  const plot = row(top, bottom - shown * tierHeight - top);
  const split = Math.round(0.4 * plot.height);
  return {
    plot,
    whole: row(0, bottom),
    waveform: row(top, split),
    spectrogram: row(top + split, plot.height - split),
    tiers: Array.from({ length: shown }, (_, n) =>
      row(top + plot.height + n * tierHeight, tierHeight),
    ),
  };
}

/** Draw all that stays the same while a mark is dragged. */
export function drawSound(context, boxes, excerpt, span, { duration, isBoosted }) {
  const { gain, range } = isBoosted ? BOOSTED : {};
  const { plot } = boxes;
  shade(context, theme.paper, 1, plot);
  const limit = drawWaveform(context, boxes.waveform, excerpt, span, gain);
  drawSpectrogram(context, boxes.spectrogram, excerpt, span, range);
  clipped(context, plot, () => {
    for (const [from, to] of [
      [span.from, 0],
      [duration, span.to],
    ]) {
      if (from < to) shade(context, theme.hover, 1, between(from, to, span, plot));
    }
  });
  for (const [index, box] of boxes.tiers.entries())
    drawTier(context, box, excerpt.tiers[index], span);
  context.strokeStyle = theme.rule;
  context.lineWidth = 1;
  for (const box of [boxes.waveform, boxes.spectrogram, ...boxes.tiers]) {
    context.strokeRect(box.x - 0.5, box.y - 0.5, box.width + 1, box.height);
  }
  drawScales(context, boxes, span, limit, duration);
}

function drawScales(context, { waveform, spectrogram, whole }, span, limit, duration) {
  const { rem } = theme;
  const label = (text, y) => write(context, text, whole.x - 0.6 * rem, y, { align: "right" });
  const decimals = Math.max(1 - Math.floor(Math.log10(limit)), 1);
  label(signed(limit, decimals), waveform.y + 0.5 * rem);
  label("0", waveform.y + waveform.height / 2);
  label(signed(-limit, decimals), waveform.y + waveform.height - 0.9 * rem);
  const highest = RATE / 2000;
  for (const kilohertz of ticks(0, highest, spectrogram.height / (2.2 * rem)).values) {
    const y = Math.round(spectrogram.y + spectrogram.height * (1 - kilohertz / highest)) - 0.5;
    const inset = { 0: -0.4 * rem, [highest]: 0.4 * rem }[kilohertz] ?? 0;
    line(context, theme.muted, [whole.x - 4, y, whole.x, y]);
    label(`${kilohertz} kHz`, y + inset);
  }
  const times = ticks(span.from, span.to, whole.width / (6 * rem));
  for (const time of times.values.filter((value) => value >= 0 && value <= duration)) {
    const x = xOf(time, span, whole);
    const align = x > whole.x + whole.width - 2 * rem ? "right" : "center";
    line(context, theme.muted, [x, whole.height, x, whole.height + 4]);
    write(context, `${time.toFixed(times.decimals)} s`, x, whole.height + 1.1 * rem, { align });
  }
}

function drawTier(context, box, { name, marks }, span) {
  const middle = box.y + box.height / 2;
  write(context, name, box.x - 0.6 * theme.rem, middle, {
    align: "right",
    room: box.x - theme.rem,
  });
  clipped(context, box, () => {
    for (const [start, end, text] of marks) {
      for (const x of [start, end].map((time) => Math.floor(xOf(time, span, box)) + 0.5)) {
        line(context, theme.muted, [x, box.y, x, box.y + box.height]);
      }
      if (end < span.from || start > span.to) continue;
      const { x, width } = between(Math.max(start, span.from), Math.min(end, span.to), span, box);
      const style = { colour: theme.ink, size: 1 };
      if (start === end) write(context, text, x + 4, middle, { ...style, align: "left" });
      else write(context, text, x + width / 2, middle, { ...style, room: width - 4 });
    }
  });
}
