// How numbers and tokens are written on the page.

import { isFricative, votOf } from "./tokens.js";

export const number = (value) => value.toLocaleString("en");

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

/** With a plus or a true minus sign, unless it rounds to zero. */
export function signed(value, decimals = 0) {
  const digits = Math.abs(value).toFixed(decimals);
  if (Number(digits) === 0) return digits;
  return (value < 0 ? "−" : "+") + digits;
}

export function votText(marks, decimals = 1) {
  if (marks.burst === null) return "no burst";
  return marks.onset === null ? "no VOT" : `${signed(votOf(marks), decimals)} ms`;
}

/** The main measure of a token with these marks: its VOT, or the length of a fricative. */
export function measureText(token, marks = token, decimals = 1) {
  if (!isFricative(token)) return votText(marks, decimals);
  const { noiseStart, noiseEnd } = marks;
  if (noiseStart === null || noiseEnd === null) return "no marks";
  return `${(1000 * (noiseEnd - noiseStart)).toFixed(decimals)} ms`;
}

/** The word, or else the file's name, which in a word list usually says as much. */
export function nameOf(token) {
  return token.word || token.recording.name.replace(/^.*\/|\.[^.]*$/g, "");
}

const RIGHT_TO_LEFT =
  /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+(?: [\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+)*/g;

/** A message in which names that run from right to left keep their places, as in a path. */
export const isolated = (text) => text.replace(RIGHT_TO_LEFT, "\u2068$&\u2069");
