// What a token is. Times are seconds.
//
// Its marks are its landmarks and a state. A null burst means "no burst", a null onset "no VOT",
// and a null state that the token is not in the TextGrid. `measured` has the landmarks as plosive
// gave them, and `errors` how far off each may be, in milliseconds.

export const STATES = ["unchecked", "accepted", "corrected", "excluded"];
export const EDGES = ["closure", "vowelEnd"];
export const NOISE = ["noiseStart", "noiseEnd"];
export const LANDMARKS = ["burst", "onset", ...EDGES, ...NOISE];

/** The parts of a token that are decided apart, each with its fields. */
export const ASPECTS = {
  marks: [...LANDMARKS, "state"],
  held: ["held"],
  word: ["word"],
  phone: ["phone"],
};

// The server takes times this close for the same, since some programs round them.
const SAME_TIME = 2e-5;
// Two bursts that are this near are of one stop.
const SAME_STOP = 0.025;

const zipped = (keys, values) => Object.fromEntries(keys.map((key, n) => [key, values[n] ?? null]));

export const valuesOf = (token, aspect) => ASPECTS[aspect].map((field) => token[field] ?? null);

export const fieldsOf = (aspect, values) => zipped(ASPECTS[aspect], values);

export const marksOf = (token) => fieldsOf("marks", valuesOf(token, "marks"));

/** The fields of a token, from what the server sends. */
export function fromServer({ recording, measured = [], errors = [], ...fields }) {
  return {
    ...fields,
    measured: zipped(LANDMARKS, measured),
    errors: zipped(["onset", ...EDGES], errors),
  };
}

export const votOf = ({ burst, onset }) => (onset === null ? null : 1000 * (onset - burst));

/** Where to look for a token, even if it has no burst. */
export const timeOf = (token) => token.burst ?? token.time;

/** The two times that a picture of the token must hold. */
export function extentOf(token) {
  const { noiseStart, noiseEnd } = standing(token, token);
  if (isFricative(token) && noiseStart !== null) return [noiseStart, noiseEnd];
  return [timeOf(token), token.onset ?? timeOf(token)];
}

export const isChecked = ({ state }) => state === "accepted" || state === "corrected";

/** The start and the end of its noise are all the marks that a fricative has. */
export const isFricative = ({ manner, burst }) => manner === "fricative" && burst === null;

export function kindOf(token) {
  const { burst, onset } = token;
  if (isFricative(token)) return "fricative";
  if (burst === null) return "no burst";
  if (onset === null) return "no VOT";
  return onset < burst ? "prevoiced" : "positive VOT";
}

export function same(one, other) {
  const areTimes = typeof one === "number" && typeof other === "number";
  return areTimes ? Math.abs(one - other) < SAME_TIME : one === other;
}

export const sameValues = (one, other) => one.every((value, n) => same(value, other[n]));

/** Whether `marks` are where plosive put those of the token. */
export function isAsMeasured(token, marks = token) {
  return !token.isAdded && LANDMARKS.every((name) => same(marks[name], token.measured[name]));
}

/** The marks of a token that a person has confirmed: corrected if they differ from plosive's. */
export function confirmed(token, changes = {}) {
  const marks = { ...marksOf(token), ...changes };
  return { ...marks, state: isAsMeasured(token, marks) ? "accepted" : "corrected" };
}

/**
 * The marks that the table takes as they are, by the rule of `MarkedStop.marked`. An edge that is
 * out of order, or was found for another burst, is null here, and the table measures it.
 */
export function standing({ measured }, marks) {
  const { burst, onset, state } = marks;
  const isElsewhere =
    measured.burst !== null && Math.abs((burst ?? Infinity) - measured.burst) > SAME_STOP;
  const [closure, end, ...noise] = [...EDGES, ...NOISE].map((name) =>
    isElsewhere && same(marks[name], measured[name]) ? null : marks[name],
  );
  return {
    burst,
    onset,
    closure:
      closure !== null && burst !== null && closure < burst
        ? Math.min(closure, onset ?? burst)
        : null,
    vowelEnd: end !== null && onset !== null && end > Math.max(burst, onset) ? end : null,
    ...zipped(NOISE, !noise.includes(null) && noise[0] < noise[1] ? noise : []),
    state,
  };
}

/** A token that is in no TextGrid yet. With number 0 it stands for a recording that has none. */
export function absentToken(recording, number, time) {
  const unknown = { speaker: recording.speaker, confidence: null, isAdded: true, held: false };
  return { ...fromServer(fieldsOf("marks", [])), ...unknown, recording, number, time };
}

/** The tokens of one recording. */
export const tokensOf = (recording) => [...recording.tokens.values()].filter((t) => t.state);

export const inTime = (tokens) => tokens.sort((one, other) => timeOf(one) - timeOf(other));

/** Every time that the token's word was said for one place in a word list, the token included. */
export function takesOf(token) {
  if (!token.take) return [token];
  const { word, speaker, recording } = token;
  const alike = tokensOf(recording).filter(
    (t) => t.take && t.word === word && t.speaker === speaker,
  );
  // A list may hold a word twice, and then its takes start again from 1.
  let takes = [];
  for (const other of inTime(alike)) {
    if (other.take === 1 && takes.includes(token)) break;
    takes = other.take === 1 ? [other] : [...takes, other];
  }
  return takes;
}

/** How many of `tokens` are in each state. */
export function tally(tokens) {
  const counts = Object.fromEntries(STATES.map((state) => [state, 0]));
  for (const { state } of tokens) if (state) counts[state] += 1;
  return counts;
}
