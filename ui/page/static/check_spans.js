// How the Check tab's marks, decisions and changes keep their places while the text is edited.
// An edit is { start, removed, inserted }: where it was made, and the old and the new text there.

const inverseOf = ({ start, removed, inserted }) => ({ start, removed: inserted, inserted: removed });
const edited = (text, { start, removed, inserted }) => text.slice(0, start) + inserted + text.slice(start + removed.length);

// How much two texts or lists share at each end. The caret tells which また went, where several stand in a row.
function sharedEnds(was, now, caret = 0) {
  const shortest = Math.min(was.length, now.length);
  let head = 0;
  let tail = 0;
  const sameTail = () => was[was.length - 1 - tail] === now[now.length - 1 - tail];
  while (tail < Math.min(shortest, now.length - caret) && sameTail()) tail++;
  while (head < shortest - tail && was[head] === now[head]) head++;
  while (tail < shortest - head && sameTail()) tail++;
  return [head, tail];
}

// What was selected was replaced whole, even where the new text begins or ends like it.
function editBetween(was, now, caret, [from, to] = [0, 0]) {
  const isOfSelection = from < to && now.length >= was.length - (to - from) && now.startsWith(was.slice(0, from)) && now.endsWith(was.slice(to));
  let [head, tail] = isOfSelection ? [from, was.length - to] : sharedEnds(was, now, caret);
  const isSecondHalf = (at) => /[\udc00-\udfff]/.test(was.charAt(at));
  if (head && isSecondHalf(head)) head--;
  if (isSecondHalf(was.length - tail)) tail--;
  return { start: head, removed: was.slice(head, was.length - tail), inserted: now.slice(head, now.length - tail) };
}

// The span after the edit, or null if the edit cut into it, so that it no longer stands for the same words.
function followed(span, { start, removed, inserted }) {
  if (start >= span.end && (start > span.start || removed)) return span;
  if (start + removed.length > span.start) return null;
  const by = inserted.length - removed.length;
  return { ...span, start: span.start + by, end: span.end + by };
}

function followedMarks(marks, edit) {
  return marks.flatMap((mark) => {
    const [moved, suggestions] = [followed(mark, edit), mark.suggestions.map((each) => followed(each, edit))];
    return moved && suggestions.every(Boolean) ? { ...moved, suggestions } : [];
  });
}

// Where the text differs from the opened file's, each as [start, end, what the file has there].
function followedChanges(changes, { start, removed, inserted }) {
  const [end, by] = [start + removed.length, inserted.length - removed.length];
  const touched = changes.filter(([from, to]) => from <= end && start <= to);
  let was = "";
  let at = start;
  for (const [from, to, old] of touched) {
    was += removed.slice(at - start, Math.max(from, at) - start) + old;
    at = to;
  }
  const merged = [Math.min(start, touched[0]?.[0] ?? start), Math.max(end, at) + by, was + removed.slice(at - start)];
  const later = changes.filter(([from]) => from > end).map(([from, to, old]) => [from + by, to + by, old]);
  return [...changes.filter(([, to]) => to < start), merged, ...later];
}

// A dismissal keeps to its place through edits, or else finds its sentence again.
// Returns the marks that are left, and the decisions in their new places.
function matchDismissals(marks, decisions) {
  const left = new Set(marks);
  const claimed = (decision, matches) => {
    const mark = !decision.word && [...left].find((mark) => mark.kind === decision.kind && mark.written === decision.written && matches(mark));
    if (!mark) return decision;
    left.delete(mark);
    return { ...decision, start: mark.start, end: mark.end, fingerprint: mark.fingerprint, isAdrift: false };
  };
  const placed = decisions
    .map((each) => (each.isAdrift ? each : claimed(each, (mark) => mark.start === each.start)))
    .map((each) => (each.isAdrift ? claimed(each, (mark) => mark.fingerprint === each.fingerprint) : each));
  return [[...left], placed];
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
