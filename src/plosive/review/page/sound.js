// Excerpts of the recordings: fetching them, keeping the recent ones, and playing them.

import { get, request } from "./server.js";

/** Samples are drawn at this rate, in hertz. They are played at a higher one. */
export const RATE = 16_000;

const PLAYBACK_RATE = 48_000;
const KEPT = 120;
// Seconds fetched on each side of what is asked for, so that a little panning needs no request.
const MARGIN = 0.5;
const FADE = 0.004;

let recent = [];
let output;
let playing;

const query = (recording, start, end) => `${recording.index}?start=${start}&end=${end}`;

async function samplesOf(recording, start, end, rate) {
  const response = await request(`samples/${query(recording, start, end)}&rate=${rate}`);
  return new Float32Array(await response.arrayBuffer());
}

/** The excerpt {start, samples, peak, tiers} of a recording that covers these seconds. */
export function excerptOf(recording, from, to) {
  const within = (time) => Math.min(Math.max(time, 0), recording.duration);
  const isOwn = (e) => e.recording === recording && e.edition === recording.edition;
  const covers = (e) => isOwn(e) && e.start <= within(from) && within(to) <= e.end;
  const entry = recent.find(covers) ?? fetchExcerpt(recording, within(from), within(to));
  recent = [entry, ...recent.filter((other) => other !== entry).slice(0, KEPT)];
  return entry.excerpt;
}

function fetchExcerpt(recording, from, to) {
  // Tenths of a second fall on whole samples at every usual rate.
  const start = Math.max(Math.floor(10 * (from - MARGIN)) / 10, 0);
  const end = to + MARGIN;
  const excerpt = Promise.all([
    samplesOf(recording, start, end, RATE),
    get(`tiers/${query(recording, start, end)}`),
  ]).then(([samples, { tiers }]) => withPeak({ start, samples: centred(samples), tiers }));
  excerpt.catch(() => {
    recent = recent.filter((entry) => entry.excerpt !== excerpt);
  });
  return { recording, edition: recording.edition, start, end, excerpt };
}

export const peakAmplitude = (samples) =>
  samples.reduce((most, s) => Math.max(most, Math.abs(s)), 0);

const withPeak = (excerpt) => ({ ...excerpt, peak: peakAmplitude(excerpt.samples) });

/** A constant offset would look like a voice bar. */
function centred(samples) {
  const mean = samples.reduce((sum, sample) => sum + sample, 0) / samples.length;
  return samples.map((sample) => sample - mean);
}

/** Play some seconds of a recording, in place of whatever is playing. */
export async function play(recording, from, to) {
  if (!output || output.state === "closed") output = new AudioContext();
  // Safari suspends the output after sleep, and resumes it only while a key or click is handled.
  if (output.state !== "running") output.resume().catch(() => {});
  stop();
  const turn = { start: Math.max(from, 0) };
  playing = turn;
  const samples = await samplesOf(recording, turn.start, to, PLAYBACK_RATE);
  if (playing !== turn || samples.length === 0) return;
  const buffer = new AudioBuffer({ length: samples.length, sampleRate: PLAYBACK_RATE });
  buffer.copyToChannel(faded(centred(samples)), 0);
  turn.source = new AudioBufferSourceNode(output, { buffer });
  turn.source.connect(output.destination);
  turn.source.onended = () => playing === turn && stop();
  turn.began = output.currentTime;
  turn.source.start();
}

export function stop() {
  playing?.source?.stop();
  playing = null;
}

/** The time in the recording that is being played, or null. */
export function playhead() {
  return playing?.source ? playing.start + output.currentTime - playing.began : null;
}

/** A sound that is cut off clicks, and a click sounds like a burst. */
function faded(samples) {
  const last = samples.length - 1;
  const length = FADE * PLAYBACK_RATE;
  return samples.map(
    (sample, index) => sample * Math.min(1, index / length, (last - index) / length),
  );
}
