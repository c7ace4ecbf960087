// The browser's half of tabs/check.py. Gradio provides element, props and watch.
const PAUSE_MS = 150;
const RETRY_MS = 2000;
const GIVE_UP_MS = 60_000;
const MAX_FILE_BYTES = 50 << 20;

const root = element.querySelector(".tsunagi");
const editor = createEditor();
const { box } = editor;
const part = (id) => root.querySelector(`#${id}`);
const make = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });

let draft = loadDraft();
let file; // the opened file, in base64
let answer = null; // the server's last
let current = null; // the mark or the decision that the side panel shows
let trouble = {}; // by what ran into it, each a function that gives the words
let isComposing = false;
let isOffering = false;
let turn = 0; // counts the changes that make an answer out of date
let checked = -1; // the turn that `answer` is for
let editedAt = 0; // where the writer is, whose joints are judged first
let isUnread = false; // a whole text has just come, so it may be scrolled to its first mark
let timer;

const said = (message) => message[root.querySelector("[data-language=ja]") ? 1 : 0];
function phrase(name, ...values) {
  const { textContent } = root.querySelector("template").content.querySelector(`[data-phrase=${name}]`);
  return textContent.replace(/\{\}/g, () => values.shift().toLocaleString("en"));
}
const causeOf = (result) => (result.isOffline ? phrase("offline") : said(result.error));

async function ask(step, fields) {
  try {
    const response = await fetch(`gradio_api/run/check_step${location.search}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ data: [step, fields] }),
      signal: AbortSignal.timeout(GIVE_UP_MS),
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

const check = looping(async () => {
  if (isComposing || timer || !draft.text || (checked === turn && !answer?.pending)) return false;
  const [asked, offsets] = [turn, offsetsIn(draft.text)];
  const result = await ask("mark", {
    draft: {
      text: draft.text.toWellFormed(),
      name: draft.name,
      outline: draft.outline?.map(([start, end, isBreak]) => [offsets.toServer(start), offsets.toServer(end), isBreak]),
      settings: draft.isKoyobun ? { style: { preset: "公用文" } } : {},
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
  for (const mark of result.marks ?? []) mark.model = mark.bars.length ? result.model : "";
  draft.marks = withoutDismissed(result.marks ?? [], draft.decisions);
  draft.verdicts = result.verdicts ?? draft.verdicts;
  if (!current?.state) {
    const same = draft.marks.find(({ start, kind }) => start === current?.start && kind === current.kind);
    current = same ?? markAfter(editedAt - 1);
  }
  keep();
  if (isUnread && current) (isUnread = false), editor.reveal();
  return true;
});

function checkSoon() {
  turn++;
  clearTimeout(timer);
  timer = setTimeout(() => ((timer = null), check()), PAUSE_MS);
}

// Labels are saved and taken back in order, and wait out a dropped connection.
const syncLabels = looping(async () => {
  const { unsaving, decisions } = draft;
  const decision = decisions.find(({ toSave }) => toSave);
  if (!unsaving.length && !decision) return false;
  const { pair, word, written, model, bars } = decision ?? {};
  const isUndo = unsaving.length > 0;
  const result = await (isUndo ? ask("undo", { event: unsaving[0] }) : ask("save", { pair, word: word || written || "なし", model, bars }));
  trouble.labels = result.error && (() => (isUndo || result.isOffline ? causeOf(result) : phrase("unsaved", causeOf(result))));
  if (result.isOffline) return show(), afterAWhile();
  if (isUndo) {
    unsaving.shift();
  } else if (result.error) {
    draft.isSaving = false;
    for (const waiting of decisions) waiting.toSave = false;
  } else {
    // A label that was there before isn't this decision's to take back.
    const isOurs = !result.is_repeat || decisions.some(({ event }) => event === result.event);
    Object.assign(decision, { toSave: false, isSaved: true, event: isOurs ? result.event : null });
    if (!decisions.includes(decision)) unsave(decision); // it was undone meanwhile
  }
  keep();
  return true;
});

// A text may hold the same pair twice. Its label then stays until both are undone.
function unsave({ event }) {
  if (event && !draft.decisions.some((other) => other.event === event)) draft.unsaving.push(event);
}
const unsaved = () => draft.decisions.filter(({ pair, isSaved, toSave }) => pair && !isSaved && !toSave);
const markAfter = (at) => draft.marks.find(({ start }) => start > at) ?? draft.marks[0] ?? null;
const shownMarks = () => [...draft.marks, ...draft.decisions.filter(({ isAdrift }) => !isAdrift)].sort((a, b) => a.start - b.start);

function keep() {
  trouble.storage = !storeDraft(draft) && (() => phrase("not-kept"));
  show();
}

function show() {
  const marks = shownMarks();
  if (!marks.includes(current)) current = null;
  editor.draw(marks, current);
  part("file-name").textContent = draft.name;
  for (const id of ["copy", "download", "clear"]) part(id).disabled = !draft.text && !draft.name;
  part("koyobun").ariaChecked = draft.isKoyobun;
  part("saving").ariaChecked = draft.isSaving;
  part("trouble").textContent = [...new Set(Object.values(trouble).filter(Boolean).map((words) => words()))].join(" ");
  part("trouble").hidden = !part("trouble").textContent;
  part("offer").hidden = !(isOffering && draft.isSaving && unsaved().length);
  part("offer").firstElementChild.textContent = phrase("offer", unsaved().length);
  showTally();
  showCurrent();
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

let inPanel; // redrawing a button between its press and its release would lose the click
function showCurrent() {
  part("finding").hidden = !draft.marks.length && !draft.decisions.length;
  part("stepping").hidden = !draft.marks.length;
  part("position").textContent = `${draft.marks.indexOf(current) + 1 || "–"} / ${draft.marks.length}`;
  part("reopen").hidden = !toUndo();
  part("opened").hidden = !current;
  const shown = JSON.stringify(current && [current.why, current.state, current.bars, current.suggestions.map(({ word }) => word)]);
  if (!current || shown === inPanel) return;
  inPanel = shown;
  const titles = [current.kind, current.state].filter(Boolean);
  part("opened").firstElementChild.replaceChildren(...titles.map((kind) => part("colours").querySelector(`[data-kind=${kind}]`).cloneNode(true)));
  part("reason").textContent = said(current.why);
  part("dismiss").hidden = Boolean(current.state);
  part("choices").replaceChildren(...(current.state ? [] : current.suggestions).map(choiceOf));
  part("shares").replaceChildren(...current.bars.map(barOf));
}

function choiceOf({ word, meaning }, number) {
  const button = make("button", `button accept${number ? "" : " primary"}`, "");
  const key = number ? String(number + 1) : "A";
  const isRemoval = word === "なし";
  button.append(make("b", "", isRemoval ? phrase("remove") : word), make("span", "", isRemoval ? "" : said(meaning)), make("kbd", "", key));
  button.ariaKeyShortcuts = number ? key : "a 1";
  Object.assign(button.dataset, { word, number });
  return button;
}

function barOf([word, share]) {
  const [row, bar] = [make("div", "meter", ""), make("i", "", "")];
  bar.style.width = `${share * 50}%`;
  row.append(make("span", "", word), bar, make("small", "", `${Math.round(share * 100)}%`));
  return row;
}

function open(mark) {
  current = mark;
  if (mark && document.activeElement === box) box.setSelectionRange(mark.start, mark.start);
  show();
  editor.reveal();
}

function step(by) {
  const { marks } = draft;
  const at = current?.start ?? box.selectionStart;
  if (marks.includes(current)) open(marks.at((marks.indexOf(current) + by) % marks.length));
  else open(by > 0 ? markAfter(at - 1) : (marks.findLast(({ start }) => start < at) ?? marks.at(-1)));
}

function decide(suggestion) {
  if (!current || current.state) return;
  const decision = { ...current, suggestions: [], word: suggestion?.word ?? "", state: suggestion ? "accepted" : "dismissed" };
  decision.toSave = draft.isSaving && Boolean(decision.pair);
  draft.marks = draft.marks.filter((mark) => mark !== current);
  if (suggestion) {
    const { start, end, text } = suggestion;
    Object.assign(decision, { start, end: start + text.length, was: draft.text.slice(start, end) });
    editor.replace(start, end, text);
  }
  draft.decisions.push(decision);
  editedAt = decision.start;
  open(markAfter(decision.start - 1));
  keep();
  syncLabels();
}

const toUndo = () => (current?.state ? current : draft.decisions.findLast(({ isAdrift }) => !isAdrift));

function undo(decision, restores = true) {
  draft.decisions.splice(draft.decisions.indexOf(decision), 1);
  if (decision.word && restores) editor.replace(decision.start, decision.end, decision.was);
  unsave(decision);
  [current, editedAt] = [null, decision.start];
  checkSoon();
  keep();
  syncLabels();
}

function onInput(event) {
  const change = changeBetween(draft.text, box.value, box.selectionEnd);
  const intact = draft.decisions.filter(({ word, isAdrift }) => word && !isAdrift);
  // Ctrl+Z on an accepted fix takes its label back, as Undo does.
  const restored = ({ start, end, was }) => change.by === was.length - (end - start) && change.start <= start + was.length && change.end >= start && box.value.startsWith(was, start);
  const undone = event.inputType === "historyUndo" && intact.findLast(restored);
  isUnread = change.end - change.start === draft.text.length && event.inputType === "insertFromPaste";
  followEdit(draft, change);
  Object.assign(draft, { text: box.value, isEdited: true });
  editedAt = change.start;
  if (!draft.text) Object.assign(draft, { verdicts: {}, marks: [] }), (answer = trouble.check = null);
  trouble.file = null;
  if (undone) return undo(undone, false);
  checkSoon();
  keep();
}

async function start(fresh, content = null) {
  const { isKoyobun, isSaving, unsaving } = draft;
  draft = { ...newDraft(), isKoyobun, isSaving, unsaving, ...fresh };
  [file, answer, current, trouble, editedAt, box.value] = [content, null, null, {}, 0, draft.text];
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
  const { fromServer } = offsetsIn(result.text);
  const outline = result.outline?.map(([start, end, isBreak]) => [fromServer(start), fromServer(end), isBreak]) ?? null;
  if (mayDiscard()) await start({ text: result.text, name: chosen.name, outline }, content);
}

// Whatever goes wrong with the file's own format, the writer still gets their text.
async function download() {
  let [name, content] = [draft.name || answer?.name || "text.txt", draft.text];
  if (draft.name) {
    const original = file ?? (await keptFile());
    const result = original == null ? null : await ask("export", { name, content: original, text: draft.text.toWellFormed() });
    const hasFailed = !result || result.error;
    complain(hasFailed && (() => phrase("as-text", result ? causeOf(result) : phrase("file-gone"))));
    if (hasFailed) name = name.replace(/\.docx$/i, ".txt");
    else content = Uint8Array.from(atob(result.content), (byte) => byte.charCodeAt(0));
  }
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
  copy,
  download,
  clear: () => mayDiscard() && start({}),
  previous: () => step(-1),
  next: () => step(1),
  dismiss: () => decide(null),
  reopen: () => undo(toUndo()),
  koyobun: () => ((draft.isKoyobun = !draft.isKoyobun), checkSoon(), keep()),
  saving() {
    isOffering = draft.isSaving = !draft.isSaving;
    trouble.labels = null;
    for (const decision of draft.decisions) decision.toSave = false;
    keep();
    part("offer").scrollIntoView({ block: "nearest" });
  },
  "save-earlier"() {
    for (const decision of unsaved()) decision.toSave = true;
    keep();
    syncLabels();
  },
  "leave-earlier": () => ((isOffering = false), show()),
};

root.addEventListener("click", ({ target, detail }) => {
  const button = target.closest("button");
  if (!button || (detail > 1 && button.closest("#opened"))) return; // the second click would decide the next mark
  if (button.dataset.number) decide(current.suggestions[button.dataset.number]);
  else BUTTONS[button.id](button);
});
root.addEventListener("change", ({ target }) => {
  if (target.files?.length) openFile(target.files[0]).finally(() => (target.value = ""));
});
box.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
box.addEventListener("drop", (event) => {
  if (event.dataTransfer.files.length) event.preventDefault(), openFile(event.dataTransfer.files[0]);
});
box.addEventListener("input", onInput);
for (const type of ["wheel", "pointerdown"]) editor.frame.addEventListener(type, () => (isUnread = false), { passive: true });
box.addEventListener("compositionstart", () => (isComposing = true));
box.addEventListener("compositionend", () => ((isComposing = false), checkSoon()));
box.addEventListener("click", () => {
  const at = box.selectionStart;
  const under = shownMarks().find(({ start, end }) => start <= at && at <= end);
  if (under && at === box.selectionEnd) (current = under), show();
});

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("textarea, select, input");
  const isTheInputMethods = event.isComposing || (event.keyCode === 229 && !event.altKey);
  if (isTheInputMethods || event.ctrlKey || event.metaKey || event.shiftKey || !root.offsetParent) return;
  if (event.key === "Escape") return box.blur();
  if (event.repeat || (isTyping && !event.altKey)) return;
  // With Alt, a Mac gives another character, so the key goes by its position.
  const key = /^[a-z]$/.test(event.key) ? event.key : /^(?:Key|Digit|Numpad)(.)$/.exec(event.code)?.[1].toLowerCase();
  const button = key && root.querySelector(`[aria-keyshortcuts~="${CSS.escape(key)}"]`);
  if (!button?.offsetParent) return;
  event.preventDefault();
  button.click();
});

// Two windows share one draft, so that neither writes over what was typed in the other.
window.addEventListener("storage", ({ key }) => {
  if (key !== DRAFT_KEY) return;
  const theirs = loadDraft();
  if (theirs.text !== draft.text) (box.value = theirs.text), (checked = ++turn), (answer = file = null);
  draft = theirs;
  show();
});

window.addEventListener("pagehide", () => root.offsetParent && sessionStorage.setItem("tsunagi-checking", "yes"));

function paint() {
  const hadFocus = document.activeElement === box;
  root.innerHTML = props.value;
  const place = part("editor-place");
  Object.assign(box, { placeholder: place.dataset.placeholder, ariaLabel: place.dataset.label });
  place.append(editor.frame);
  if (hadFocus) box.focus();
  inPanel = null;
  show();
}

box.value = draft.text;
watch("value", paint);
paint();
check();
syncLabels();
