// The Check tab's one history, of the text and the decisions together.
//
// A step is an edit. It may also make a decision (`decided`), take one back (`reopened`), or put
// another text in the place of all of this one (`isNewText`). Undo reverses the edit, and works the
// rest out again from the history's start, so nothing that an edit cut into is lost.
const MAX_STEPS = 500;
const MAX_REMEMBERED = 600_000; // characters, which the browser has to store at every keystroke

// What the steps change besides the text.
const NO_FILE = { name: "", outline: null, changes: [], decisions: [] };
const stateOf = ({ name, outline, changes, decisions }) => ({ name, outline, changes, decisions });
const newHistory = (draft) => ({ origin: stateOf(draft), done: [], undone: [] });

function afterStep(state, step) {
  if (step.isNewText) return NO_FILE;
  let { changes, decisions } = state;
  if (step.removed || step.inserted) {
    changes = state.outline ? followedChanges(changes, step) : changes;
    decisions = decisions.map((each) => (each.isAdrift ? each : (followed(each, step) ?? { ...each, isAdrift: true })));
  }
  decisions = [...decisions.filter(({ id }) => id !== step.reopened), ...(step.decided ? [step.decided] : [])];
  return { ...stateOf(state), changes, decisions };
}

function editText(draft, edit) {
  draft.text = edited(draft.text, edit);
  if (edit.removed || edit.inserted) draft.marks = followedMarks(draft.marks, edit);
}

function takeStep(draft, step) {
  const { history } = draft;
  const joined = !history.undone.length && joinedTyping(history.done.at(-1), step);
  if (joined) history.done.pop();
  history.done.push(joined || step);
  history.undone = [];
  editText(draft, step);
  Object.assign(draft, afterStep(draft, step));
  const remembered = () => history.done.reduce((sum, { removed, inserted }) => sum + removed.length + inserted.length, 0);
  while (history.done.length > MAX_STEPS || (history.done.length > 1 && remembered() > MAX_REMEMBERED)) {
    history.origin = afterStep(history.origin, history.done.shift());
  }
}

// Keys that follow on from each other are one step, up to the end of a sentence or a line.
function joinedTyping(last, step) {
  if (!step.keys || step.keys !== last?.keys || step.isNewText || last.isClosed) return null;
  if (step.keys === "typing") {
    const opensSentence = /[。．！？\n][\s」』）]*$/.test(last.inserted) && /[^\s」』）]/.test(step.inserted);
    const followsOn = !step.removed && step.start === last.start + last.inserted.length;
    return followsOn && !opensSentence ? { ...last, inserted: last.inserted + step.inserted } : null;
  }
  if (step.start === last.start) return { ...last, removed: last.removed + step.removed };
  return step.start + step.removed.length === last.start ? { ...last, start: step.start, removed: step.removed + last.removed } : null;
}

// These two return the step, if there was one.
function undoStep(draft) {
  const { origin, done, undone } = draft.history;
  const step = done.pop();
  if (!step) return null;
  undone.push({ ...step, isClosed: true });
  editText(draft, inverseOf(step));
  Object.assign(draft, done.reduce(afterStep, origin));
  return step;
}

function redoStep(draft) {
  const step = draft.history.undone.pop();
  if (!step) return null;
  draft.history.done.push(step);
  editText(draft, step);
  Object.assign(draft, afterStep(draft, step));
  return step;
}

// A revision that is pasted over a text is still that text: most of each one's sentences are in the other.
function isRevision(was, now) {
  const sentencesOf = (text) => text.match(/[^。．！？\n]+/g) ?? [];
  const isMostlyIn = (one, other) => {
    const known = new Set(other);
    return 2 * one.filter((sentence) => known.has(sentence)).join("").length > one.join("").length;
  };
  const [old, fresh] = [was, now].map(sentencesOf);
  return isMostlyIn(old, fresh) && isMostlyIn(fresh, old);
}
