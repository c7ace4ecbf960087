// The Check tab's draft: what the browser keeps, and how its spans follow the text's edits.
// One for each person and project, since its decisions may be that person's labels there.
const PROJECT = new URLSearchParams(location.search).get("project") || "default";
const DRAFT_KEY = `tsunagi-draft:${location.pathname}:${PROJECT}:${window.gradio_config?.username ?? ""}`;

const newDraft = () => ({
  text: "",
  name: "", // of the file that was opened
  outline: null, // a Word file's headings and breaks
  isEdited: false,
  marks: [], // as the server last gave them, so that they show while it is away
  decisions: [], // each a mark, with the `word` that was accepted, or "" if it was dismissed
  verdicts: {},
  isKoyobun: false,
  isSaving: false,
  unsaving: [], // the events of labels that are to be taken back
});

function loadDraft() {
  try {
    return { ...newDraft(), ...JSON.parse(localStorage.getItem(DRAFT_KEY)) };
  } catch {
    return newDraft();
  }
}

// False if the browser has no room even for the text and the decisions.
function storeDraft(draft) {
  for (const kept of [draft, { ...draft, marks: [], verdicts: {} }]) {
    try {
      localStorage.setItem(DRAFT_KEY, JSON.stringify(kept));
      return true;
    } catch {}
  }
  return false;
}

// The opened file's own bytes, which may be too many for localStorage.
function withFiles(use) {
  return new Promise((resolve) => {
    const opening = indexedDB.open("tsunagi");
    opening.onupgradeneeded = () => opening.result.createObjectStore("files");
    opening.onerror = () => resolve();
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("files", "readwrite");
      const request = use(transaction.objectStore("files"));
      transaction.oncomplete = transaction.onabort = () => (opening.result.close(), resolve(request.result));
    };
  }).catch(() => {});
}
const keepFile = (content) => withFiles((files) => (content === null ? files.delete(DRAFT_KEY) : files.put(content, DRAFT_KEY)));
const keptFile = () => withFiles((files) => files.get(DRAFT_KEY));

// What one edit replaced. The caret tells which また went, where several stand in a row.
function changeBetween(was, now, caret = 0) {
  const shortest = Math.min(was.length, now.length);
  let head = 0;
  let tail = 0;
  const sameTail = () => was[was.length - 1 - tail] === now[now.length - 1 - tail];
  while (tail < Math.min(shortest, now.length - caret) && sameTail()) tail++;
  while (head < shortest - tail && was[head] === now[head]) head++;
  while (tail < shortest - head && sameTail()) tail++;
  return { start: head, end: was.length - tail, by: now.length - was.length };
}

// False if the change cut into the span, which then no longer stands for the same words.
function follow(span, { start, end, by }) {
  if (start >= span.end && (start > span.start || end > start)) return true;
  if (end > span.start) return false;
  span.start += by;
  span.end += by;
  return true;
}

function followEdit(draft, change) {
  draft.marks = draft.marks.filter((mark) => [mark, ...mark.suggestions].every((span) => follow(span, change)));
  for (const decision of draft.decisions) decision.isAdrift ||= !follow(decision, change);
  // A gap grows with what is typed inside it, and goes when it is typed over.
  const moved = (at) => (at <= change.start ? at : Math.max(at, change.end) + change.by);
  const survives = ([start, end]) => !(change.start < change.end && change.start <= start && end <= change.end);
  draft.outline &&= draft.outline.filter(survives).map(([start, end, isBreak]) => [moved(start), moved(end), isBreak]);
}

// A dismissal keeps to its place through edits, or else finds its sentence again.
function withoutDismissed(marks, decisions) {
  const left = new Set(marks);
  const dismissals = decisions.filter(({ word }) => !word);
  const claim = (decision, matches) => {
    const mark = [...left].find((mark) => mark.kind === decision.kind && mark.written === decision.written && matches(mark));
    if (!mark) return false;
    Object.assign(decision, { start: mark.start, end: mark.end, fingerprint: mark.fingerprint, isAdrift: false });
    return left.delete(mark);
  };
  const lost = dismissals.filter((d) => d.isAdrift || !claim(d, (mark) => mark.start === d.start));
  for (const d of lost.filter((d) => d.isAdrift)) claim(d, (mark) => mark.fingerprint === d.fingerprint);
  return [...left];
}

// The server counts code points, and JavaScript counts 𠮷 twice.
function offsetsIn(text) {
  const wide = [...text.matchAll(/[\u{10000}-\u{10ffff}]/gu)].map(({ index }) => index);
  const countWhile = (holds) => {
    let [low, high] = [0, wide.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      holds(middle) ? (low = middle + 1) : (high = middle);
    }
    return low;
  };
  return {
    fromServer: (at) => at + countWhile((n) => wide[n] - n < at),
    toServer: (at) => at - countWhile((n) => wide[n] < at),
  };
}
