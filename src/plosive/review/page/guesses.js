// First positions for marks that a person asks for, so that few nudges are left to do.

import { BINS, spectrogram } from "./spectrogram.js";

const STEP = 0.001;
const CLEARANCE = 0.02;
// Shares of the spectrum, which reaches 8 kHz.
const [VOICE_BAND, BURST_BAND] = [
  [0, 0.06],
  [0.15, 1],
];
// Milliseconds. One glottal pulse or more falls within this many.
const LONGEST_PERIOD = 12;
const [LONGEST_LAG, LONGEST_LEAD, SHORTEST_LEAD, USUAL_LEAD] = [200, 400, 20, 60];
const AUDIBLE_DB = 35;
const VOICED_WITHIN_DB = 10;

/** The mean level of a band in dB, for each millisecond from `from` on. */
function contour(excerpt, from, length, band) {
  const levels = spectrogram(excerpt, from - STEP / 2, from + (length - 0.5) * STEP, length);
  const [low, high] = band.map((share) => Math.round(share * BINS));
  return Array.from({ length }, (_, column) => {
    const spectrum = levels.subarray(column * BINS + low, column * BINS + high);
    return spectrum.reduce((sum, level) => sum + level, 0) / spectrum.length;
  });
}

/**
 * Where the high frequencies rise most above all that came just before, away from `taken` marks.
 * Null if there is no such place.
 */
export function guessBurst(excerpt, from, to, taken) {
  const isTaken = (time) =>
    taken.some(
      ({ burst, onset }) => time > burst - CLEARANCE && time < Math.max(burst, onset) + CLEARANCE,
    );
  const length = Math.max(Math.round((to - from) / STEP), 1);
  const around = LONGEST_PERIOD + length + LONGEST_LAG;
  const levels = contour(excerpt, from - LONGEST_PERIOD * STEP, around, BURST_BAND);
  // Out of digital silence any noise is a great rise, so what is far below the speech is flattened.
  const floor = Math.max(...levels) - AUDIBLE_DB;
  const rises = Array.from({ length }, (_, ms) => {
    if (isTaken(from + ms * STEP)) return -Infinity;
    const before = Math.max(floor, ...levels.slice(ms, ms + LONGEST_PERIOD - 2));
    return levels[ms + LONGEST_PERIOD + 1] - before;
  });
  const most = Math.max(...rises);
  return most === -Infinity ? null : from + rises.indexOf(most) * STEP;
}

/** Where the low frequencies come near the level of the vowel after a burst. */
export function guessVoicing(excerpt, burst) {
  const from = burst + 5 * STEP;
  const levels = contour(excerpt, from, LONGEST_LAG, VOICE_BAND);
  const voiced = Math.max(...levels) - VOICED_WITHIN_DB;
  return from + levels.findIndex((level) => level >= voiced) * STEP;
}

/** Where the voice bar before a burst starts. */
export function guessPrevoicing(excerpt, burst) {
  const backwards = contour(
    excerpt,
    burst - LONGEST_LEAD * STEP,
    LONGEST_LEAD,
    VOICE_BAND,
  ).reverse();
  const bar = backwards.slice(5, USUAL_LEAD);
  const loudest = 5 + bar.indexOf(Math.max(...bar));
  const isQuiet = (level) => level < backwards[loudest] - VOICED_WITHIN_DB;
  const lead = backwards.findIndex((_, ms) => {
    return ms > loudest && backwards.slice(ms, ms + LONGEST_PERIOD).every(isQuiet);
  });
  return burst - (lead < SHORTEST_LEAD ? USUAL_LEAD : lead) * STEP;
}
