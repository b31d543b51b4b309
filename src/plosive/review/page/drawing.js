// What every canvas shares: the style sheet's colours, scales, and pictures of sound.
//
// A box is {x, y, width, height} in CSS pixels, and a span is {from, to} in seconds.

import { element } from "./elements.js";
import { peakAmplitude, RATE } from "./sound.js";
import { BINS, spectrogram } from "./spectrogram.js";
import { STATES } from "./tokens.js";

const MARK_COLOURS = ["burst", "voicing", "closure", "vowel", "noise"];
const COLOURS = ["panel", "paper", "ink", "muted", "rule", "hover", ...MARK_COLOURS, ...STATES];
// Spectra closer than this, in seconds, add no detail under a window of 5 ms.
const FINEST_STEP = 0.0004;
const FEWEST_COLUMNS = 200;
// The view fills its scale, but the noise in a pause must not look like the speech near it.
const MOST_MAGNIFIED = 6;
// Digital silence is not magnified into a black picture.
const LOWEST_PEAK_DB = -70;
const LOWEST_PEAK = 1e-4;
const HIGHEST_PEAK_DB = 150;
// The share of a spectrogram that is drawn in full ink.
const SATURATED = 0.001;

/** The colours by name, `rem` in pixels, and the `font`. Call `readTheme` when they change. */
export const theme = {};

export function readTheme() {
  const probe = document.body.appendChild(element("span"));
  for (const name of COLOURS) {
    probe.style.color = `var(--${name})`;
    theme[name] = getComputedStyle(probe).color;
  }
  theme.rem = Number.parseFloat(getComputedStyle(probe).fontSize);
  theme.font = getComputedStyle(probe).fontFamily;
  probe.remove();
}

/** Clear a canvas and give it the screen's resolution. Its context then draws in CSS pixels. */
export function prepare(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  canvas.width = Math.max(Math.round(width * devicePixelRatio), 1);
  canvas.height = Math.max(Math.round(height * devicePixelRatio), 1);
  const context = canvas.getContext("2d");
  context.scale(canvas.width / width, canvas.height / height);
  return { context, width, height };
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const xOf = (time, span, box) =>
  box.x + (box.width * (time - span.from)) / (span.to - span.from);

/** The part of `box` between two times. */
export function between(from, to, span, box) {
  const [left, right] = [from, to].map((time) => xOf(time, span, box));
  return { ...box, x: Math.min(left, right), width: Math.abs(right - left) };
}

/** At most `most` round values from `low` to `high`, and the decimals that they need. */
export function ticks(low, high, most) {
  const least = (high - low) / Math.max(most, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return {
    values: Array.from({ length }, (_, index) => (first + index) * step),
    decimals: Math.max(-Math.floor(Math.log10(step) + 1e-9), 0),
  };
}

export function line(context, colour, [x1, y1, x2, y2], { width = 1, dash = [] } = {}) {
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.setLineDash(dash);
  context.beginPath();
  context.moveTo(x1, y1);
  context.lineTo(x2, y2);
  context.stroke();
  context.setLineDash([]);
}

/** Write one line, centred on `y`. Text wider than `room` pixels loses its middle. */
export function write(context, text, x, y, options = {}) {
  const { colour = theme.muted, align = "center", room, halo } = options;
  context.fillStyle = colour;
  context.textAlign = align;
  context.textBaseline = "middle";
  // Names often differ only at their ends, as in participant_001.
  const letters = text.length > 200 ? [...text.slice(0, 100), ...text.slice(-100)] : [...text];
  let shown = letters.join("");
  while (widthOf(context, shown, options) > room && shown) {
    letters.splice((letters.length - 1) >> 1, 1);
    shown = letters.length > 0 ? letters.toSpliced(letters.length >> 1, 0, "…").join("") : "";
  }
  if (halo) {
    Object.assign(context, { strokeStyle: halo, lineWidth: 4, lineJoin: "round" });
    context.strokeText(shown, x, y);
  }
  context.fillText(shown, x, y);
}

/** The width of a text in pixels. The context keeps the font. */
export function widthOf(context, text, { size = 0.85, weight = 400 }) {
  context.font = `${weight} ${size * theme.rem}px ${theme.font}`;
  return context.measureText(text).width;
}

export function shade(context, colour, opacity, { x, y, width, height }) {
  context.globalAlpha = opacity;
  context.fillStyle = colour;
  context.fillRect(x, y, width, height);
  context.globalAlpha = 1;
}

/** Run `draw`, which may paint only inside `box`. */
export function clipped(context, box, draw) {
  context.save();
  context.beginPath();
  context.rect(box.x, box.y, box.width, box.height);
  context.clip();
  draw();
  context.restore();
}

/** Draw the waveform so that its peak times `gain` fills the box. Returns the amplitude there. */
export function drawWaveform(context, box, excerpt, span, gain = 1) {
  const first = Math.max(Math.floor((span.from - excerpt.start) * RATE), 0);
  const last = Math.max(Math.ceil((span.to - excerpt.start) * RATE) + 1, 0);
  const samples = excerpt.samples.subarray(first, last);
  const peak = Math.max(peakAmplitude(samples), excerpt.peak / MOST_MAGNIFIED, LOWEST_PEAK);
  const limit = (1.05 * peak) / gain;
  const middle = box.y + box.height / 2;
  // Of the samples in one pixel, only the lowest and the highest show.
  const step = Math.max(
    Math.floor(((span.to - span.from) * RATE) / box.width / devicePixelRatio),
    1,
  );
  clipped(context, box, () => {
    line(context, theme.rule, [box.x, middle, box.x + box.width, middle]);
    context.beginPath();
    for (let index = 0; index < samples.length; index += step) {
      for (const at of extremes(samples, index, Math.min(index + step, samples.length))) {
        const x = xOf(excerpt.start + (first + at) / RATE, span, box);
        context.lineTo(x, middle - (samples[at] / limit) * (box.height / 2));
      }
    }
    context.strokeStyle = theme.ink;
    context.lineWidth = 1 / devicePixelRatio;
    context.stroke();
  });
  return limit;
}

/** Where the lowest and the highest of some samples are, in order of time. */
function extremes(samples, first, last) {
  let [low, high] = [first, first];
  for (let index = first + 1; index < last; index++) {
    if (samples[index] < samples[low]) low = index;
    if (samples[index] > samples[high]) high = index;
  }
  return low === high ? [low] : [Math.min(low, high), Math.max(low, high)];
}

/** The level in dB that few others exceed. By the very highest, one click would pale the picture. */
function peakOf(levels) {
  const counts = new Uint32Array(HIGHEST_PEAK_DB - LOWEST_PEAK_DB + 1);
  for (let index = 0; index < levels.length; index++) {
    const step = Math.floor(Math.min(levels[index], HIGHEST_PEAK_DB) - LOWEST_PEAK_DB);
    if (step >= 0) counts[step]++;
  }
  let [step, above] = [counts.length, 0];
  while (step > 0 && above < SATURATED * levels.length) above += counts[--step];
  return LOWEST_PEAK_DB + step + 1;
}

/** Draw the top `range` decibels of the spectrogram, in ink on paper. */
export function drawSpectrogram(context, box, excerpt, span, range = 50) {
  const useful = Math.max((span.to - span.from) / FINEST_STEP, FEWEST_COLUMNS);
  const columns = Math.max(Math.round(Math.min(box.width, useful)), 1);
  const levels = spectrogram(excerpt, span.from, span.to, columns);
  // The spectrum of speech peaks at about eight times its amplitude.
  const peak = Math.max(peakOf(levels), 20 * Math.log10((8 * excerpt.peak) / MOST_MAGNIFIED));
  const [paper, ink] = [theme.paper, theme.ink].map((colour) => colour.match(/\d+/g).map(Number));
  const image = new ImageData(columns, BINS);
  const pixels = image.data.fill(255);
  for (let column = 0; column < columns; column++) {
    for (let bin = 0; bin < BINS; bin++) {
      const level = clamp(1 - (peak - levels[column * BINS + bin]) / range, 0, 1);
      // A slight curve lets formants stand out, and still shows a weak burst.
      const strength = level * (0.55 + 0.45 * level);
      const pixel = 4 * ((BINS - 1 - bin) * columns + column);
      for (let channel = 0; channel < 3; channel++) {
        pixels[pixel + channel] = paper[channel] + strength * (ink[channel] - paper[channel]);
      }
    }
  }
  const picture = new OffscreenCanvas(columns, BINS);
  picture.getContext("2d").putImageData(image, 0, 0);
  context.drawImage(picture, box.x, box.y, box.width, box.height);
}
