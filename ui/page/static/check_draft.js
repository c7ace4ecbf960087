// The Check tab's draft, which the browser keeps.
// One for each person and project, since its decisions may be that person's labels there.
const PROJECT = new URLSearchParams(location.search).get("project") || "default";
const DRAFT_KEY = `tsunagi-draft:${location.pathname}:${PROJECT}:${window.gradio_config?.username ?? ""}`;
const DRAFT_FORMAT = 2;

const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

function newDraft(known = {}) {
  const draft = {
    format: DRAFT_FORMAT,
    id: newId(), // another for each file that is opened
    text: "",
    name: "", // of the file that was opened
    outline: null, // a Word file's headings, cells and so on, as the server gave them
    changes: [], // to a Word file's text
    isEdited: false,
    marks: [], // as the server last gave them, so that they show while it is away
    decisions: [], // each a mark, with an `id` and the `word` that was accepted, or "" if it was dismissed
    labels: {}, // by the id of each decision that is to be one: what to save, and its `event` once it `isSaved`
    unsaving: [], // the events of labels that are to be taken back
    verdicts: {},
    genre: "", // to be judged from the wording
    isKoyobun: false,
    isSaving: false,
    ...known,
  };
  return { ...draft, history: draft.history ?? newHistory(draft) };
}

const labelOf = ({ pair, word, written, model, bars }) => ({ fields: { pair, word: word || written || "なし", model, bars } });

function loadDraft() {
  try {
    const stored = JSON.parse(localStorage.getItem(DRAFT_KEY)) ?? {};
    return newDraft(stored.format ? stored : fromFirstFormat(stored));
  } catch {
    return newDraft();
  }
}

// It had no history, kept each label in its decision, and outlined a Word file by the gaps in its prose.
function fromFirstFormat({ text = "", marks = [], decisions = [], outline = null, ...rest }) {
  const labels = {};
  decisions = decisions.map(({ toSave, isSaved, event, ...decision }, number) => {
    if (toSave || isSaved) labels[number] = { ...labelOf(decision), isSaved, event };
    return { ...decision, id: String(number) };
  });
  outline &&= outline.flatMap(([start, end, isBreak]) => {
    const lineStart = end < text.length ? text.lastIndexOf("\n", end - 1) + 1 : end;
    return isBreak ? [[start, Math.max(start, lineStart), "heading"], [end, end, "break"]] : [[start, end, "raised"]];
  });
  return { ...rest, text, marks: marks.map((mark) => ({ ...mark, id: newId() })), decisions, labels, outline };
}

// False if the browser has no room even for the text and the decisions.
function storeDraft(draft) {
  const lean = { ...draft, marks: [], verdicts: {} };
  for (const kept of [draft, lean, { ...lean, history: null }]) {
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
async function keepFile(content) {
  await withFiles((files) => files.delete(DRAFT_KEY)); // even if there is no room for the new one
  if (content !== null) await withFiles((files) => files.put(content, DRAFT_KEY));
}
const keptFile = () => withFiles((files) => files.get(DRAFT_KEY));
