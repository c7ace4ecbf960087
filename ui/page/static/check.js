// The browser's half of tabs/check.py. Gradio provides props and watch.
const PAUSE_MS = 150;
const RETRY_MS = 2000;
const GIVE_UP_MS = 60_000;
const WORKSHEET_MS = 600_000;
const MAX_FILE_BYTES = 50 << 20;

const editor = createEditor();
const { box } = editor;

let draft = loadDraft();
let file; // the opened file, in base64
let answer = null; // the server's last
let current = null; // the id of the mark or the decision that the panel shows
let trouble = {}; // by what ran into it, each a function that gives the words
let selection; // what the coming input will replace
let isComposing = false;
let isOffering = false;
let turn = 0; // counts the changes that make an answer out of date
let checked = -1; // the turn that `answer` is for
let editedAt = 0; // where the writer is, whose joints are judged first
let isUnread = false; // a whole text has just come, so it may be scrolled to its first mark
let timer;
const worksheet = { level: "", furigana: false, isBusy: false, status: null }; // `status` gives the words

const causeOf = (result) => (result.isOffline ? phrase("offline") : said(result.error));

async function ask(step, fields, patience = GIVE_UP_MS) {
  try {
    const response = await fetch(`gradio_api/run/check_step${location.search}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ data: [step, fields] }),
      signal: AbortSignal.timeout(patience),
    });
    return (await response.json()).data[0];
  } catch {
    return { error: true, isOffline: true };
  }
}

// Runs `work` again while it returns true, and never twice at once.
function looping(work) {
  let isRunning = false;
  return async () => {
    if (isRunning) return;
    isRunning = true;
    try {
      while (await work());
    } finally {
      isRunning = false;
    }
  };
}
const afterAWhile = () => new Promise((resolve) => setTimeout(resolve, RETRY_MS, true));

function changesForServer() {
  const { toServer } = offsetsIn(draft.text);
  return draft.changes.map(([start, end, was]) => [toServer(start), toServer(end), was.toWellFormed()]);
}

const textForServer = () => ({ text: draft.text.toWellFormed(), name: draft.name, outline: draft.outline, changes: changesForServer() });

const check = looping(async () => {
  if (isComposing || timer || !draft.text || (checked === turn && !answer?.pending)) return false;
  const [asked, offsets] = [turn, offsetsIn(draft.text)];
  const result = await ask("mark", {
    draft: {
      ...textForServer(),
      settings: { genre: draft.genre || null, style: draft.isKoyobun ? { preset: "公用文" } : {} },
      verdicts: draft.verdicts,
      near: offsets.toServer(editedAt),
      is_edit: checked !== turn,
    },
  });
  trouble.check = result.error && (() => causeOf(result));
  if (result.isOffline) return show(), afterAWhile();
  if (asked !== turn) {
    if (draft.text) Object.assign(draft.verdicts, result.verdicts);
    return true;
  }
  [checked, answer] = [turn, result.error ? null : result];
  for (const span of result.marks?.flatMap((mark) => [mark, ...mark.suggestions]) ?? []) {
    [span.start, span.end] = [span.start, span.end].map(offsets.fromServer);
  }
  const shown = currentMark();
  const marks = (result.marks ?? []).map((mark) => ({ ...mark, id: newId(), model: mark.bars.length ? result.model : "" }));
  [draft.marks, draft.decisions] = matchDismissals(marks, draft.decisions);
  draft.verdicts = result.verdicts ?? draft.verdicts;
  sayCaveats(result.caveats);
  if (!shown?.state) {
    const same = draft.marks.find(({ start, kind }) => start === shown?.start && kind === shown.kind);
    current = (same ?? markAfter(editedAt - 1))?.id;
  }
  keep();
  if (isUnread && current) (isUnread = false), editor.reveal();
  return true;
});
const sayCaveats = (caveats) => (trouble.caveats = caveats?.length && (() => caveats.map(said).join(" ")));

function checkSoon() {
  turn++;
  if (!worksheet.isBusy) worksheet.status = null; // it was about the text as it stood
  clearTimeout(timer);
  timer = setTimeout(() => ((timer = null), check()), PAUSE_MS);
}

// Labels are saved and taken back in order, and wait out a dropped connection.
const syncLabels = looping(async () => {
  const [event] = draft.unsaving;
  const [id, label] = Object.entries(draft.labels).find(([, label]) => !label.isSaved && !label.isWithdrawn) ?? [];
  if (!event && !label) return false;
  const result = await (event ? ask("undo", { event }) : ask("save", label.fields));
  trouble.labels = result.error && (() => (event || result.isOffline ? causeOf(result) : phrase("unsaved", causeOf(result))));
  if (result.isOffline) return show(), afterAWhile();
  if (event) {
    draft.unsaving = draft.unsaving.filter((other) => other !== event);
  } else if (result.error) {
    stopSaving();
  } else {
    // A label that was there before isn't this decision's to take back.
    const isOurs = !result.is_repeat || isHeld(result.event);
    const { isWithdrawn } = draft.labels[id] ?? {};
    draft.labels[id] = { ...label, isSaved: true, event: isOurs ? result.event : null };
    if (isWithdrawn) withdrawLabel(id); // it was undone meanwhile
  }
  keep();
  return true;
});
const isHeld = (event) => Object.values(draft.labels).some((label) => label.event === event);

// A text may hold the same pair twice. Its label then stays until both are undone.
function withdrawLabel(id) {
  if (!draft.labels[id]) return;
  const { fields, event } = draft.labels[id];
  draft.labels[id] = { fields, isWithdrawn: true };
  if (event && !isHeld(event)) draft.unsaving.push(event);
}

function restoreLabel(id) {
  if (!draft.labels[id]?.isWithdrawn) return;
  if (draft.isSaving) draft.labels[id] = { fields: draft.labels[id].fields };
  else delete draft.labels[id];
}

function stopSaving() {
  draft.isSaving = false;
  draft.labels = Object.fromEntries(Object.entries(draft.labels).filter(([, label]) => label.isSaved || label.isWithdrawn));
}

const unsaved = () => draft.decisions.filter(({ id, pair }) => pair && !draft.labels[id]);
const markAfter = (at) => draft.marks.find(({ start }) => start > at) ?? draft.marks[0];
const shownMarks = () => [...draft.marks, ...draft.decisions.filter(({ isAdrift }) => !isAdrift)].sort((a, b) => a.start - b.start);
const currentMark = (marks = shownMarks()) => marks.find(({ id }) => id === current);

function keep() {
  trouble.storage = !storeDraft(draft) && (() => phrase("not-kept"));
  show();
}

function show() {
  // What the input method is still composing is in the box, but not yet in the draft.
  const marks = isComposing && box.value !== draft.text ? followedMarks(shownMarks(), editInBox()) : shownMarks();
  editor.draw(marks, currentMark(marks));
  keepingFocus(() => {
    showToolbars();
    showNotices();
    showTally();
    showRates(draft.text && answer);
    part("finding").hidden = !draft.marks.length && !currentMark();
    part("stepping").hidden = !draft.marks.length;
    part("position").textContent = `${draft.marks.findIndex(({ id }) => id === current) + 1 || "–"} / ${draft.marks.length}`;
    showInPanel(currentMark());
  });
}

function showToolbars() {
  const { text, name, history } = draft;
  part("file-name").textContent = name;
  part("undo").disabled = !history.done.length;
  part("redo").disabled = !history.undone.length;
  for (const id of ["copy", "download"]) part(id).disabled = !text && !name;
  part("clear").disabled = !text && !name && !history.done.length && !history.undone.length;
  part("genre").value = draft.genre;
  part("koyobun").ariaChecked = draft.isKoyobun;
  part("saving").ariaChecked = draft.isSaving;
  part("worksheet").disabled = !text || worksheet.isBusy;
  part("level").value = worksheet.level;
  part("furigana").ariaChecked = worksheet.furigana;
  const status = worksheet.status?.() ?? "";
  if (part("worksheet-status").textContent !== status) part("worksheet-status").textContent = status;
}

function showNotices() {
  const troubles = [...new Set(Object.values(trouble).filter(Boolean).map((words) => words()))].join(" ");
  const words = part("trouble").firstElementChild;
  if (words.textContent !== troubles) words.textContent = troubles; // or a screen reader would repeat it
  part("trouble").hidden = !troubles;
  part("download-text").hidden = !trouble.download;
  const { origin } = draft.history;
  part("replaced").hidden = !origin.name || Boolean(draft.name);
  part("replaced").textContent = phrase("replaced", origin.name);
  part("offer").hidden = !(isOffering && draft.isSaving && unsaved().length);
  part("offer").firstElementChild.textContent = phrase("offer", unsaved().length);
}

function showTally() {
  const { text, marks, decisions } = draft;
  const tally = part("tally");
  tally.ariaBusy = Boolean(text) && (checked !== turn || answer?.pending > 0);
  if (!text || (checked === turn && !answer?.sentences)) tally.textContent = "";
  else if (!answer?.sentences) tally.textContent = phrase("waiting");
  else if (answer.pending) tally.textContent = phrase("working", answer.pending, marks.length);
  else tally.textContent = phrase("tally", answer.joints, marks.length) + (decisions.length ? ` ${phrase("decided", decisions.length)}` : "");
  part("not-checked").replaceChildren(...((text && answer?.notes) || []).map((note) => make("p", "", said(note))));
}

function open(mark) {
  current = mark?.id;
  if (mark && document.activeElement === box) box.setSelectionRange(mark.start, mark.start);
  show();
  editor.reveal();
}

function step(by) {
  const [{ marks }, shown] = [draft, currentMark()];
  const at = shown?.start ?? box.selectionStart;
  if (marks.includes(shown)) open(marks.at((marks.indexOf(shown) + by) % marks.length));
  else open(by > 0 ? markAfter(at - 1) : (marks.findLast(({ start }) => start < at) ?? marks.at(-1)));
}

function decide(suggestion) {
  const mark = currentMark();
  if (!mark || mark.state) return;
  const decided = { ...mark, id: newId(), suggestions: [], advice: [], word: suggestion?.word ?? "", state: suggestion ? "accepted" : "dismissed" };
  let edit = { start: mark.start, removed: "", inserted: "" };
  if (suggestion) {
    const { start, end, text } = suggestion;
    edit = { start, removed: draft.text.slice(start, end), inserted: text };
    Object.assign(decided, { start, end: start + text.length, was: edit.removed });
  }
  if (draft.isSaving && decided.pair) draft.labels[decided.id] = labelOf(decided);
  draft.marks = draft.marks.filter((other) => other !== mark);
  takeStep(draft, { ...edit, decided });
  editor.apply(edit);
  open(markAfter(mark.start - 1));
  changed(edit);
}

// Takes back the decision in the panel, however long ago it was made. That is a step too.
function reopen() {
  const { id, word, start, end, was } = currentMark();
  const edit = { start, removed: word ? draft.text.slice(start, end) : "", inserted: word ? was : "" };
  takeStep(draft, { ...edit, reopened: id });
  withdrawLabel(id);
  editor.apply(edit);
  changed(edit);
}

function undo() {
  const step = undoStep(draft);
  if (step) travelled(inverseOf(step), step.decided?.id, step.reopened);
}

function redo() {
  const step = redoStep(draft);
  if (step) travelled(step, step.reopened, step.decided?.id);
}

function travelled(edit, gone, back) {
  withdrawLabel(gone);
  restoreLabel(back);
  const decision = draft.decisions.find(({ id }) => id === back);
  draft.marks = draft.marks.filter(({ start, kind }) => start !== decision?.start || kind !== decision.kind);
  current = null;
  editor.apply(edit);
  changed(edit);
  editor.revealCaret();
}

function changed({ start, removed, inserted }) {
  draft.isEdited ||= Boolean(removed || inserted);
  editedAt = start;
  if (!draft.text) Object.assign(draft, { verdicts: {}, marks: [] }), (answer = trouble.check = trouble.caveats = null);
  trouble.file = trouble.download = null;
  checkSoon();
  keep();
  syncLabels();
}

const editInBox = () => editBetween(draft.text, box.value, box.selectionEnd, selection);
const KEYS = { insertText: "typing", insertLineBreak: "typing", deleteContentBackward: "deleting", deleteContentForward: "deleting" };

// Makes a step of what the writer has done in the box.
function takeInput(inputType) {
  const [edit, wasSelected] = [editInBox(), selection?.[0] < selection?.[1]];
  selection = undefined;
  if (box.value === draft.text) return show();
  const isWhole = edit.removed === draft.text;
  const keys = wasSelected && !edit.inserted ? undefined : KEYS[inputType];
  isUnread = isWhole && inputType === "insertFromPaste";
  const isNewText = isWhole && Boolean(edit.removed) && !isRevision(edit.removed, edit.inserted);
  takeStep(draft, { ...edit, keys, isNewText });
  changed(edit);
}

// All that the input method composes is one step, and none if it is cancelled.
function endComposition() {
  if (!isComposing) return;
  isComposing = false;
  takeInput();
  checkSoon();
}

// Another text has nothing of the last one, not even its history.
async function start(fresh, content = null) {
  const { genre, isKoyobun, isSaving, unsaving } = draft;
  const labels = Object.fromEntries(Object.entries(draft.labels).filter(([, label]) => !label.isSaved && !label.isWithdrawn));
  draft = newDraft({ genre, isKoyobun, isSaving, unsaving, labels, ...fresh });
  [file, answer, current, trouble, editedAt, isComposing, box.value] = [content, null, null, {}, 0, false, draft.text];
  [editor.frame.scrollTop, isUnread] = [0, true];
  checkSoon();
  keep();
  await keepFile(content);
}
const mayDiscard = () => !(draft.isEdited && draft.text) || confirm(phrase("replace"));

function complain(words) {
  trouble.file = words;
  show();
}

async function openFile(chosen) {
  if (chosen.size > MAX_FILE_BYTES) return complain(() => phrase("too-large", chosen.name));
  const content = await new Promise((resolve) => {
    const reader = new FileReader();
    reader.onloadend = () => resolve(reader.result?.split(",")[1] ?? "");
    reader.readAsDataURL(chosen);
  });
  const result = await ask("open", { name: chosen.name, content });
  if (result.error) return complain(() => causeOf(result));
  if (mayDiscard()) await start({ text: result.text, name: chosen.name, outline: result.outline }, content);
}

// If the file can't be had in its own format, the writer is told why, and offered plain text.
async function download() {
  if (!draft.name) return downloadText();
  const fields = { name: draft.name, text: draft.text.toWellFormed(), changes: changesForServer() };
  const content = file ?? (await keptFile());
  const result = content == null ? null : await ask("export", { ...fields, content });
  const hasFailed = !result || result.error;
  trouble.download = hasFailed && (() => phrase("not-downloaded", result ? causeOf(result) : phrase("file-gone")));
  if (!hasFailed) {
    sayCaveats(result.caveats);
    save(fields.name, Uint8Array.from(atob(result.content), (byte) => byte.charCodeAt(0)));
  }
  show();
}
const downloadText = () => save(draft.name.replace(/\.docx$/i, ".txt") || answer?.name || "text.txt", draft.text);

async function makeWorksheet() {
  Object.assign(worksheet, { isBusy: true, status: () => phrase("making") });
  show();
  const fields = { draft: textForServer(), level: worksheet.level || null, furigana: worksheet.furigana };
  const result = await ask("worksheet", fields, WORKSHEET_MS);
  if (!result.error) save("worksheet.html", result.content);
  const failure = () => (result.isOffline ? phrase("no-answer") : said(result.error));
  Object.assign(worksheet, { isBusy: false, status: result.error ? failure : () => phrase("made", result.questions) });
  show();
}

function save(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(URL.revokeObjectURL, GIVE_UP_MS, href);
}

function copy(button) {
  // This way works too on a page that another machine serves over plain HTTP.
  const write = (event) => (event.clipboardData.setData("text/plain", draft.text), event.preventDefault());
  document.addEventListener("copy", write, { once: true });
  document.execCommand("copy");
  button.dataset.label ??= button.textContent;
  button.textContent = phrase("copied");
  setTimeout(() => (button.textContent = button.dataset.label), RETRY_MS);
}

const BUTTONS = {
  open: () => part("chosen-file").click(),
  undo,
  redo,
  copy,
  download,
  "download-text": downloadText,
  worksheet: makeWorksheet,
  furigana: () => ((worksheet.furigana = !worksheet.furigana), show()),
  clear: () => mayDiscard() && start({}),
  previous: () => step(-1),
  next: () => step(1),
  dismiss: () => decide(null),
  reopen,
  koyobun: () => ((draft.isKoyobun = !draft.isKoyobun), checkSoon(), keep()),
  saving() {
    isOffering = draft.isSaving = !draft.isSaving;
    trouble.labels = null;
    if (!draft.isSaving) stopSaving();
    keep();
    part("offer").scrollIntoView({ block: "nearest" });
  },
  "save-earlier"() {
    for (const decision of unsaved()) draft.labels[decision.id] = labelOf(decision);
    keep();
    syncLabels();
  },
  "leave-earlier": () => ((isOffering = false), show()),
};

root.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  if (isComposing) box.blur(), endComposition();
  if (button.dataset.number) decide(currentMark()?.suggestions[button.dataset.number]);
  else BUTTONS[button.id](button);
});
root.addEventListener("change", ({ target }) => {
  if (target.id === "genre") (draft.genre = target.value), checkSoon(), keep();
  if (target.id === "level") worksheet.level = target.value;
  if (target.files?.length) openFile(target.files[0]).finally(() => (target.value = ""));
});
box.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
box.addEventListener("drop", (event) => {
  if (event.dataTransfer.files.length) event.preventDefault(), openFile(event.dataTransfer.files[0]);
});

// The browser's own history knows nothing of decisions, or of which text is in the box. Its menus reach ours.
const HISTORY = { historyUndo: undo, historyRedo: redo };
const travelBy = (inputType) => root.offsetParent && !isComposing && HISTORY[inputType]();
box.addEventListener("beforeinput", (event) => {
  if (event.inputType in HISTORY && event.cancelable) event.preventDefault(), travelBy(event.inputType);
  else if (!isComposing) selection = [box.selectionStart, box.selectionEnd];
});
box.addEventListener("input", ({ inputType }) => {
  if (isComposing) show();
  else if (inputType in HISTORY) (box.value = draft.text), travelBy(inputType);
  else takeInput(inputType);
});
box.addEventListener("compositionstart", () => ([isComposing, selection] = [true, [box.selectionStart, box.selectionEnd]]));
for (const type of ["compositionend", "blur"]) box.addEventListener(type, endComposition);
for (const type of ["wheel", "pointerdown"]) editor.frame.addEventListener(type, () => (isUnread = false), { passive: true });
box.addEventListener("click", () => {
  const at = box.selectionStart;
  const under = shownMarks().find(({ start, end }) => start <= at && at <= end);
  if (under && at === box.selectionEnd) (current = under.id), show();
});

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("textarea, select, input:not([type=radio])");
  const isTheInputMethods = event.isComposing || (event.keyCode === 229 && !event.altKey);
  if (isTheInputMethods || !root.offsetParent) return;
  // With Alt, a Mac gives another character, so the key goes by its position.
  const key = (/^[a-z]$/i.test(event.key) ? event.key : /^(?:Key|Digit|Numpad)(.)$/.exec(event.code)?.[1])?.toLowerCase();
  if (event.ctrlKey || event.metaKey) {
    const travel = { z: event.shiftKey ? "historyRedo" : "historyUndo", y: event.ctrlKey && "historyRedo" }[key];
    if (travel && !event.altKey && (!isTyping || event.target === box)) event.preventDefault(), travelBy(travel);
    return;
  }
  if (event.key === "Escape") return box.blur();
  if (event.shiftKey || event.repeat || (isTyping && !event.altKey)) return;
  // The panel comes last, and its keys come first.
  const button = key && [...root.querySelectorAll(`[aria-keyshortcuts~="${CSS.escape(key)}"]`)].findLast(({ offsetParent }) => offsetParent);
  if (!button) return;
  event.preventDefault();
  button.click();
});

// Two windows share one draft and its history, so that neither writes over what was typed in the other.
window.addEventListener("storage", ({ key }) => {
  if (key !== DRAFT_KEY) return;
  const theirs = loadDraft();
  if (theirs.id !== draft.id) [file, trouble] = [null, {}];
  if (theirs.text !== draft.text) [box.value, isComposing, answer] = [theirs.text, false, null];
  if (theirs.text !== draft.text || theirs.id !== draft.id) checked = ++turn; // the other window checks it
  draft = theirs;
  show();
});

window.addEventListener("pagehide", () => root.offsetParent && sessionStorage.setItem("tsunagi-checking", "yes"));

function paint() {
  const [hadFocus, scrolled] = [document.activeElement === box, editor.frame.scrollTop];
  endComposition();
  root.innerHTML = props.value;
  const place = part("editor-place");
  Object.assign(box, { placeholder: place.dataset.placeholder, ariaLabel: place.dataset.label });
  place.append(editor.frame);
  editor.frame.scrollTop = scrolled;
  if (hadFocus) box.focus();
  inPanel = null;
  show();
}

box.value = draft.text;
watch("value", paint);
paint();
check();
syncLabels();
